//go:build unix

package service

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// standInLaunchctl behaves as the real one is reported to: after a bootout the job
// stays listed for a while, and then its name is refused for a while.
const standInLaunchctl = `#!/bin/sh
read -r state <"$0.state"
become() { echo "$1" >"$0.state"; }
[ "$1" = print ] || echo "$*" >>"$0.log"
case $1:$state in
print:running) printf '%s = {\n\tstate = running\n\tpid = 412\n}\n' "$2" ;;
print:exited) printf '%s = {\n\tstate = not running\n\tlast exit code = 0\n}\n' "$2" ;;
print:exiting) become releasing ;;
print:*) exit 113 ;;
bootout:running | bootout:exited) become exiting; exit 36 ;;
bootstrap:absent | kickstart:exited | kickstart:running) become running ;;
bootstrap:releasing) become absent; exit 5 ;;
*) exit 5 ;;
esac
`

func TestLaunchdIsDrivenInTheLoginDomain(t *testing.T) {
	u, m := unitUnder(t.TempDir(), "jo"), launchd{}
	launchctl := filepath.Join(t.TempDir(), "launchctl")
	t.Setenv("PATH", filepath.Dir(launchctl))
	become := func(state string) error { return os.WriteFile(launchctl+".state", []byte(state+"\n"), 0o600) }
	step := func(wantRunning bool, errs ...error) {
		t.Helper()
		if running, err := m.running(u); errors.Join(append(errs, err)...) != nil || running != wantRunning {
			t.Fatalf("running is %v after %v", running, errs)
		}
	}
	step(false, os.WriteFile(launchctl, []byte(standInLaunchctl), 0o700), become("absent"), m.register(u, defined(t, m, u)), m.stop(u))
	step(true, m.start(u))
	step(true, m.stop(u), m.start(u))
	step(false, become("exited"))
	step(true, m.start(u))
	step(false, m.unregister(u, true))

	log, _ := os.ReadFile(launchctl + ".log")
	bootstrap, bootout := "bootstrap "+loginDomain()+" "+m.path(u), "bootout "+loginDomain()+"/aforesaid"
	wantWords(t, strings.Split(strings.TrimSpace(string(log)), "\n"), bootstrap, bootout, bootstrap, bootstrap, "kickstart "+loginDomain()+"/aforesaid", bootout)
	wantEmpty(t, u.userHome)
}

func TestOnlyItsOwnerCanWriteTheLaunchdAgent(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0))
	u, m := unitUnder(t.TempDir(), "jo"), launchd{}
	// The second time, the file is as an earlier release could leave it.
	for range 2 {
		if err := m.register(u, defined(t, m, u)); err != nil {
			t.Fatal(err)
		}
		if info, err := os.Stat(m.path(u)); err != nil || info.Mode().Perm() != 0o644 {
			t.Errorf("the file is %v: %v", info, err)
		}
		if err := os.Chmod(m.path(u), 0o664); err != nil {
			t.Fatal(err)
		}
	}
}
