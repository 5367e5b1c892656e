//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"aforesaid/rpc"
)

func TestAnUnreadableFolderDeletesNoNote(t *testing.T) {
	u, command := unprivileged(t)
	run := func(args ...string) string {
		out, _ := command(args...).CombinedOutput() // what it says is checked
		return string(out)
	}
	note := u.write(u.vaultPath("Inbox", "a.md"), "The walrus sleeps.")
	daemon := command("serve")
	if err := daemon.Start(); err != nil {
		t.Skipf("cannot run a program as an unprivileged user: %v", err)
	}
	defer func() {
		u.must(daemon.Process.Signal(syscall.SIGTERM))
		u.must(daemon.Wait())
	}()
	u.eventually("the daemon runs", func() bool { return rpc.Running(u.Home) })
	run("sync")
	u.must(os.Chmod(filepath.Dir(note), 0))
	run("sync")
	u.wantIn(run("search", "walrus"), "The walrus sleeps.")
	u.wantIn(run("doctor"), "Inbox", "permission")
	u.must(os.Chmod(filepath.Dir(note), 0o700))
	if run("sync"); strings.Contains(run("status"), "Inbox") {
		t.Error("the warning outlasts its cause")
	}
}
