//go:build linux

package system

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"aforesaid/internal/launch"
	"aforesaid/internal/testenv/world"
)

func TestInstallCrashLoginStopUninstall(t *testing.T) {
	s := newSession(t, "Jo Doe")
	tr := s.Transcript(world.Claude, "one", filepath.Join(s.UserHome, "shop"))
	s.must(tr.Append(tr.Exchange("Which queue do we use?", "We chose beanstalkd.")))
	s.run("status")
	detached := s.pid()

	s.run("install")
	pid := s.managedPID()
	if launch.Alive(detached) {
		t.Errorf("the daemon that a command started, pid %d, did not hand over", detached)
	}
	if r := s.report(); r.Manager != "systemd" || !r.Installed || !r.Running || !strings.Contains(r.Executable, " ") {
		t.Errorf("status: %+v", r)
	}
	s.run("install")
	if again := s.managedPID(); again != pid {
		t.Errorf("installing again replaced pid %d with %d", pid, again)
	}

	for range 3 {
		s.must(syscall.Kill(pid, syscall.SIGKILL))
		pid = s.awaitOtherThan(pid)
	}
	if interval := s.property("StartLimitIntervalUSec"); interval != "0" {
		t.Errorf("the manager gives up after a burst of starts within %s", interval)
	}

	s.logOut()
	if launch.Alive(pid) {
		t.Fatal("the daemon outlived its manager")
	}
	s.logIn()
	s.awaitOtherThan(pid)

	s.run("service", "stop")
	s.RunHook("claude", tr.Payload("Stop", nil))
	s.wantStaysStopped()
	if out := s.run("search", "beanstalkd"); !strings.Contains(out, "beanstalkd") {
		t.Errorf("search printed %q", out)
	}
	pid = s.managedPID()

	s.run("uninstall", "--purge", "--yes")
	s.wantGone(pid)
	if state := s.property("LoadState"); state != "not-found" {
		t.Errorf("the unit is still %s", state)
	}
	if _, err := os.Stat(s.Home); err == nil {
		t.Errorf("%s is left", s.Home)
	}
}

func TestAwkwardPaths(t *testing.T) {
	for _, name := range []string{"Jo O'Neil & 50%", `a "b" $HOME ${HOME} \n`, "%h; é日本 {{Path}}"} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t, name)
			s.run("service", "install")
			pid := s.managedPID()
			running, err := os.Readlink(filepath.Join("/proc", s.property("MainPID"), "exe"))
			s.must(err)
			if named := s.report().Executable; named != running || !strings.HasPrefix(named, s.UserHome) {
				t.Errorf("the unit names %q and runs %q", named, running)
			}
			s.run("service", "uninstall")
			s.wantGone(pid)
		})
	}
}

func TestAnotherDaemonCausesNoRestartLoop(t *testing.T) {
	s := newSession(t, "jo")
	s.run("service", "install")
	s.must(s.Stop()) // over the socket, unknown to the manager
	s.wantStaysStopped()

	s.must(s.Start())
	foreground := s.pid()
	_, err := s.systemctl("start", "aforesaid.service")
	s.must(err)
	s.eventually("the service yields", func() bool { return s.property("ActiveState") == "inactive" })
	if restarts := s.property("NRestarts"); restarts != "0" || s.pid() != foreground {
		t.Errorf("%s restarts, and pid %d answers in place of %d", restarts, s.pid(), foreground)
	}
	s.run("service", "start")
	pid := s.managedPID()
	s.run("service", "restart")
	if s.managedPID() == pid {
		t.Error("restart kept the daemon")
	}

	// A stop also cancels the restart that follows a crash.
	s.must(syscall.Kill(s.managedPID(), syscall.SIGKILL))
	s.run("service", "stop")
	s.wantStaysStopped()
}

func TestInstallRestartsOnANewBinary(t *testing.T) {
	s := newSession(t, "jo")
	s.run("service", "install")
	pid := s.managedPID()
	program, err := os.ReadFile(s.CLI)
	s.must(err)
	s.must(os.Remove(s.CLI))
	s.must(os.WriteFile(s.CLI, append(program, "a later build"...), 0o755))
	s.run("service", "install")
	if s.managedPID() == pid {
		t.Error("the old build is still running")
	}
}

func TestTheServiceFollowsARepointedLink(t *testing.T) {
	s := newSession(t, "jo")
	v1, v2, links := filepath.Dir(s.CLI), filepath.Join(s.UserHome, "v2"), filepath.Join(s.UserHome, ".local", "bin")
	s.must(os.CopyFS(v2, os.DirFS(v1)))
	point := func(dir string) {
		s.must(os.RemoveAll(links))
		s.must(os.MkdirAll(links, 0o700))
		for _, name := range []string{"aforesaid", "aforesaid-hook"} {
			s.must(os.Symlink(filepath.Join(dir, name), filepath.Join(links, name)))
		}
	}
	point(v1)
	s.CLI = filepath.Join(links, "aforesaid")
	s.run("service", "install")
	pid := s.managedPID()
	point(v2)
	s.must(os.RemoveAll(v1))
	s.must(syscall.Kill(pid, syscall.SIGKILL))
	pid = s.awaitOtherThan(pid)

	// With the link gone there is nothing to retry, and commands do without.
	s.must(os.RemoveAll(links))
	s.must(syscall.Kill(pid, syscall.SIGKILL))
	s.eventually("the manager gives up", func() bool { return s.property("ActiveState") == "failed" })
	s.CLI = filepath.Join(v2, "aforesaid")
	if out := s.run("service", "status"); !strings.Contains(out, "is missing; run 'aforesaid install'") {
		t.Errorf("status printed %q", out)
	}
	s.run("status")
}

func TestAFailingServiceSaysWhy(t *testing.T) {
	s := newSession(t, "jo")
	s.must(os.MkdirAll(filepath.Join(s.Home, "memory.db"), 0o700))
	for _, args := range [][]string{{"service", "install"}, {"status"}} {
		if result := s.Run(args...); result.Code != 1 || !strings.Contains(result.Stderr, "memory.db") {
			t.Errorf("%v: %s", args, result)
		}
	}
	s.must(os.Remove(filepath.Join(s.Home, "memory.db")))
	s.awaitOtherThan(0)
}

func TestAnotherHomeFolderHasNoManager(t *testing.T) {
	s := newSession(t, "jo")
	scratch := *s.World
	scratch.Env = append([]string{}, s.Env...)
	scratch.Env = append(scratch.Env, "HOME="+t.TempDir())
	defer scratch.Run("service", "uninstall")
	if result := scratch.Run("service", "install"); result.Code != 0 || !strings.Contains(result.Stdout, "no service manager") {
		t.Errorf("service install: %s", result)
	}
	if units, err := s.systemctl("list-units", "--all", "--no-legend", "aforesaid*"); units != "" || err != nil {
		t.Errorf("the manager has %q: %v", units, err)
	}
	s.wantGone(0)
}

func TestInstallOutOfTheManagersReach(t *testing.T) {
	s := newSession(t, "jo")
	s.run("install")
	pid := s.managedPID()
	cron := *s.World
	cron.Env = append(append([]string{}, s.Env...), "XDG_RUNTIME_DIR=")
	if result := cron.Run("install"); result.Code != 0 || !strings.Contains(result.Stdout, "service is kept") {
		t.Errorf("install: %s", result)
	}
	if !s.report().Installed || s.managedPID() != pid || launch.OnDemand(s.Home) != "" {
		t.Errorf("the service was disturbed: %+v", s.report())
	}
}

func TestUninstallWithTheManagerDown(t *testing.T) {
	s := newSession(t, "jo")
	s.run("service", "install")
	pid := s.managedPID()
	s.logOut()
	if r := s.report(); r.Manager != "" || !r.Installed || r.Running {
		t.Errorf("status: %+v", r)
	}
	if result := s.Run("service", "install"); result.Code != 1 || !s.report().Installed {
		t.Errorf("installing out of the manager's reach: %s", result)
	}
	s.run("service", "uninstall")
	s.wantGone(pid)
}

func TestManagerWithItsOwnConfigFolder(t *testing.T) {
	s := newSession(t, "jo")
	elsewhere := "XDG_CONFIG_HOME=" + filepath.Join(s.UserHome, "settings")
	s.logOut()
	s.logIn(elsewhere)
	s.run("service", "install")
	pid := s.managedPID()
	s.logOut()
	s.logIn(elsewhere)
	pid = s.awaitOtherThan(pid)
	s.run("service", "uninstall")
	s.wantGone(pid)
}
