//go:build unix

package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"aforesaid/internal/launch"
	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

func TestEverythingInTheHomeIsPrivate(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	tr := u.claude("a")
	u.must(tr.Append(exchanges(tr, 1, 3)))
	for _, command := range []string{"sync", "reindex"} {
		if result := u.Run(command); result.Code != 0 {
			t.Fatalf("%s: %s", command, result)
		}
	}
	u.must(filepath.Walk(u.Home, func(path string, info fs.FileInfo, err error) error {
		if os.IsNotExist(err) && path != u.Home {
			return nil // the old index is on its way out
		}
		if err != nil {
			return err
		}
		if want := map[bool]fs.FileMode{true: 0o700, false: 0o600}[info.IsDir()]; info.Mode().Perm() != want {
			t.Errorf("%s is %v, want %v", path, info.Mode().Perm(), want)
		}
		return nil
	}))
}

func TestDaemonOpensOnlyUnixSockets(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs /proc")
	}
	t.Parallel()
	u := withDaemon(t)
	proc := fmt.Sprint("/proc/", u.sync().PID)
	descriptors, err := filepath.Glob(proc + "/fd/*")
	u.must(err)
	sockets := 0
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(descriptor)
		inode, ok := strings.CutPrefix(strings.TrimSuffix(target, "]"), "socket:[")
		if !ok {
			continue
		}
		sockets++
		for _, family := range []string{"tcp", "tcp6", "udp", "udp6"} {
			table, _ := os.ReadFile(proc + "/net/" + family)
			for row := range strings.Lines(string(table)) {
				if fields := strings.Fields(row); len(fields) > 9 && fields[9] == inode {
					t.Errorf("the daemon has a %s socket: %s", family, row)
				}
			}
		}
	}
	if sockets == 0 {
		t.Error("not even the daemon's own socket was seen")
	}
}

func TestHooksOutliveAFrozenDaemon(t *testing.T) {
	u := withDaemon(t)
	u.plant(factPrompt, factReply)
	pid := u.sync().PID
	u.must(syscall.Kill(pid, syscall.SIGSTOP))
	defer func() { u.must(syscall.Kill(pid, syscall.SIGCONT)) }()
	tr := u.claude("planted")
	for _, event := range []string{"PreCompact", "Stop", "UserPromptSubmit"} {
		if a := u.hook("claude", tr.Payload(event, object{"prompt": factAgain})); a != (answer{}) {
			t.Errorf("%s printed %+v", event, a)
		}
	}
}

func TestServeEndsCleanlyOnASignal(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for _, signal := range []os.Signal{syscall.SIGTERM, syscall.SIGINT} {
		serve := u.Spawn("serve")
		u.eventually("the daemon answers", func() bool {
			_, err := world.Call(u.World, rpc.Status, rpc.Empty{})
			return err == nil
		})
		u.must(serve.Signal(signal))
		if result := serve.Wait(); result.Code != 0 {
			t.Errorf("after %v: %s", signal, result)
		}
	}
}

func TestBackgroundDaemonOutlivesItsProgramAndStopsOnRequest(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	// Like go run, which deletes what it built.
	installed, temporary := u.CLI, filepath.Join(u.UserHome, "temporary")
	u.must(os.Link(installed, temporary))
	u.CLI = temporary
	result := u.Run("status")
	u.CLI = installed
	u.must(os.Remove(temporary))
	if result.Code != 0 {
		t.Fatalf("status: %s", result)
	}
	pid := u.sync().PID
	if result := u.Run("service", "stop"); result.Code != 0 || rpc.Running(u.Home) || runtime.GOOS == "linux" && launch.Alive(pid) {
		t.Errorf("service stop returned before the daemon ended: %s", result)
	}
}
