//go:build unix

package e2e

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

// unprivileged returns a user whom file modes bind, and a maker of their
// commands. Under root, all that their home holds is handed to nobody.
func unprivileged(t *testing.T) (*user, func(args ...string) *exec.Cmd) {
	t.Helper()
	const nobody = 65534
	u := newUser(t)
	dir, err := os.MkdirTemp("", "guarded")
	u.must(err)
	t.Cleanup(func() { u.must(os.RemoveAll(dir)) })
	program, err := os.ReadFile(u.CLI)
	u.must(err)
	u.World, err = world.New(world.Binaries{CLI: filepath.Join(dir, "aforesaid")}, dir)
	u.must(err)
	u.must(os.WriteFile(u.CLI, program, 0o700))
	return u, func(args ...string) *exec.Cmd {
		cmd := exec.Command(u.CLI, args...)
		cmd.Dir, cmd.Env = u.UserHome, u.Env
		if os.Geteuid() != 0 {
			return cmd
		}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		if err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
			if err := os.Lchown(path, nobody, nobody); !os.IsNotExist(err) {
				return err
			}
			return nil
		}); err != nil {
			t.Skipf("root cannot act as another user here: %v", err)
		}
		return cmd
	}
}

func TestAFolderThatMayNotBeReadWaitsAndIsNotTriedAgainUnasked(t *testing.T) {
	u, command := unprivileged(t)
	run := func(args ...string) string {
		out, _ := command(args...).CombinedOutput() // what it says is checked
		return string(out)
	}
	guarded, open := u.folder("Documents", false), u.folder("shop", true)
	dir := u.folder("Documents/ledger", true)
	u.write("Documents/ledger/.aforesaid.toml", "[capture]\nignore_paths = ['private/**']\n")
	tr, other := u.Transcript(world.Claude, "guarded", dir), u.Transcript(world.Claude, "other", open)
	u.must(tr.Append(tr.Prompt("Discuss zqwaiting"), tr.Command("cat private/a.txt", "zqignored"), tr.Reply("Done.")))
	u.say(other, "Discuss zqother")
	daemon := command("serve")
	u.must(os.Chmod(guarded, 0))
	defer func() { u.must(os.Chmod(guarded, 0o700)) }()
	if err := daemon.Start(); err != nil {
		t.Skipf("cannot run a program as an unprivileged user: %v", err)
	}
	defer func() {
		u.must(daemon.Process.Signal(syscall.SIGTERM))
		u.must(daemon.Wait())
	}()
	u.eventually("the daemon runs", func() bool { return rpc.Running(u.Home) })
	u.wantIn(run("search", "zqother"), "Discuss zqother")
	u.wantIn(run("status"), "capture is held", guarded, "permission denied")
	u.wantIn(run("doctor"), "capture is held", guarded, "Give the daemon access")

	// With the way open, any further try would succeed, and so would show.
	u.must(os.Chmod(guarded, 0o700))
	for n, end := 0, time.Now().Add(6*time.Second); time.Now().Before(end); n++ {
		u.say(other, "Discuss "+marker(n))
		u.eventually("other work is captured", func() bool { return strings.Contains(run("search", "--no-wait", marker(n)), "Discuss") })
		time.Sleep(500 * time.Millisecond)
	}
	if paths, err := u.FilesContaining("zqwaiting"); err != nil || len(paths) > 0 {
		t.Errorf("the folder was tried again: %v, %v", paths, err)
	}
	run("sync")
	u.wantIn(run("search", "zqwaiting"), "Discuss zqwaiting")
	if paths, err := u.FilesContaining("zqignored"); err != nil || len(paths) > 0 || strings.Contains(run("status"), "held") {
		t.Errorf("it is still held, or the rules were skipped: %v, %v", paths, err)
	}
}
