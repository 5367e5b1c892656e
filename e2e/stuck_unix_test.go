//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"aforesaid/rpc"
)

func TestASuspendedDaemonIsEnded(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run(0, "remember", "The zqwalrus is kept.")
	pid := call(u, rpc.Status, rpc.Empty{}).PID
	u.must(syscall.Kill(pid, syscall.SIGSTOP))
	defer func() { _ = syscall.Kill(pid, syscall.SIGCONT) }() // so that a failed test can clean up
	u.run(0, "service", "stop")
	if rpc.Running(u.Home) {
		t.Fatal("it still runs")
	}
	u.wantIn(u.run(0, "search", "zqwalrus"), "is kept")
}

func TestAPipeInTheVaultStopsNothing(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.claude("a")
	u.say(tr, "Discuss zqdoomed")
	u.tell(rpc.Event{Name: rpc.EventSessionEnd, Cwd: tr.Cwd}, tr)
	u.sync()
	folders, err := filepath.Glob(filepath.Join(u.Home, "vault", "*", "*", "sessions"))
	if len(folders) != 1 {
		t.Fatalf("the folders of pages are %v (%v)", folders, err)
	}
	u.must(syscall.Mkfifo(filepath.Join(folders[0], "pipe.md"), 0o600))
	indexes, _ := filepath.Glob(filepath.Join(u.Home, "vault", "*.md"))
	for _, path := range indexes {
		u.must(os.Remove(path))
		u.must(syscall.Mkfifo(path, 0o600))
	}
	u.run(0, "forget", "--query", "zqdoomed", "--yes")
	u.wantNoTrace("zqdoomed")
	u.must(u.Stop())
}
