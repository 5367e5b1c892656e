//go:build unix

package launch

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// TestMain stands in for a daemon that describes itself and dies.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "serve" {
		dir, _ := os.Getwd()
		session, _ := unix.Getsid(0)
		_, err := unix.FcntlInt(strayDescriptor, unix.F_GETFD, 0)
		fmt.Fprintf(os.Stderr, "%s in %s, leader %t, stray %t", os.Args[1:], dir, session == os.Getpid(), err == nil)
		os.Exit(1)
	}
	os.Exit(m.Run())
}

const strayDescriptor = 99

func TestStartDetachesAndReportsOnlyThisRun(t *testing.T) {
	if err := unix.Dup2(1, strayDescriptor); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Close(strayDescriptor) })
	exe, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	home := filepath.Join(t.TempDir(), "new home")
	for range 2 {
		p, err := Start(exe, home)
		if err != nil {
			t.Fatal(err)
		}
		want := "[serve --home " + home + "] in /, leader true, stray false"
		if got := p.Reason(); got != want || !p.Exited() {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if info, err := os.Stat(Log(home)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("log: %v, %v", info, err)
	}
}

func TestEnvironmentDropsHookSettingsAndAnchorsPaths(t *testing.T) {
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	got := environment(strings.Fields("A=b AFORESAID_SAVE_MODE=off AFORESAID_AUTO_RECALL=false AFORESAID_EMBEDDER=none CODEX_HOME=rel CLAUDE_CONFIG_DIR="))
	want := []string{"A=b", "AFORESAID_EMBEDDER=none", "CODEX_HOME=" + filepath.Join(dir, "rel"), "CLAUDE_CONFIG_DIR="}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAlive(t *testing.T) {
	if !Alive(os.Getpid()) || Alive(0) {
		t.Error("only this process should be alive")
	}
}
