package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

func TestDaemonPollsWhenWatchesAndDescriptorsRunOut(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	// The limit on watches is that of a user namespace made for this one process.
	limited := func(args ...string) *exec.Cmd {
		const script = `echo 0 > /proc/sys/user/max_inotify_watches && ulimit -n 256 && exec "$@"`
		cmd := exec.Command("/bin/sh", append([]string{"-c", script, "sh", u.CLI}, args...)...)
		cmd.Env, cmd.Dir = u.Env, u.Dir
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
		}
		return cmd
	}
	if output, err := limited("--version").CombinedOutput(); err != nil {
		t.Skipf("cannot limit watches in a user namespace: %v: %s", err, output)
	}
	tr := u.claude("live")
	u.must(tr.Append(exchanges(tr, 1, 1)))
	for n := range 3000 {
		u.must(os.Mkdir(filepath.Join(tr.Path, "..", "..", fmt.Sprint("-project-", n)), 0o700))
	}
	daemon := limited("serve")
	u.must(daemon.Start())
	defer func() { _, _ = daemon.Process.Kill(), daemon.Wait() }()

	u.eventually("status tells of polling", func() bool {
		status, _ := world.Call(u.World, rpc.Status, rpc.Empty{})
		return strings.Contains(strings.Join(status.Warnings, "\n"), "polling for changes")
	})
	for n := 2; n <= 3; n++ {
		u.must(tr.Append(exchanges(tr, n, n)))
		u.eventually("polling finds the append", func() bool { return len(u.search(marker(n))) > 0 })
	}
}
