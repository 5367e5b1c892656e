//go:build linux

package system

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/launch"
	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

// session is a user who is logged in, with a manager of their own.
type session struct {
	*world.World
	t       *testing.T
	manager *exec.Cmd
}

// newSession puts the programs in a folder of a home with that name.
func newSession(t *testing.T, name string) *session {
	built := os.Getenv("AFORESAID_TEST_SYSTEMD")
	if built == "" {
		t.Skip("needs a real systemd --user: run .ci/systemd")
	}
	s := &session{t: t}
	root, err := os.MkdirTemp("", "")
	s.must(err)
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	home, runtime := filepath.Join(root, name), filepath.Join(root, "runtime")
	bin := filepath.Join(home, "my tools")
	s.must(os.Mkdir(runtime, 0o700))
	s.must(os.CopyFS(bin, os.DirFS(built)))
	s.World, err = world.New(world.Binaries{CLI: filepath.Join(bin, "aforesaid"), Hook: filepath.Join(bin, "aforesaid-hook")}, home)
	s.must(err)
	s.Env = append(s.Env, "PATH="+bin+":/usr/bin:/bin", "XDG_RUNTIME_DIR="+runtime)
	t.Cleanup(func() {
		if t.Failed() {
			status, _ := s.systemctl("status", "--all", "aforesaid*")
			t.Logf("%s\n%s", status, s.Logs())
		}
		s.logOut()
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	s.logIn()
	return s
}

func (s *session) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *session) eventually(what string, ok func() bool) {
	s.t.Helper()
	if !world.Eventually(ok) {
		s.t.Fatalf("gave up waiting until %s", what)
	}
}

func (s *session) logIn(env ...string) {
	s.t.Helper()
	s.manager = exec.Command("/lib/systemd/systemd", "--user")
	s.manager.Env = append(env, s.Env...)
	s.must(s.manager.Start())
	s.eventually("the manager is up", func() bool {
		state, _ := s.systemctl("is-system-running")
		return state == "running" || state == "degraded"
	})
}

func (s *session) logOut() {
	if s.manager != nil && s.manager.Process != nil {
		_ = s.manager.Process.Signal(syscall.SIGTERM)
		_ = s.manager.Wait()
	}
	s.manager = nil
}

func (s *session) systemctl(args ...string) (string, error) {
	cmd := exec.Command("systemctl", append([]string{"--user"}, args...)...)
	cmd.Env = s.Env
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func (s *session) property(name string) string {
	s.t.Helper()
	value, err := s.systemctl("show", "--value", "--property", name, "aforesaid.service")
	if err != nil {
		s.t.Fatalf("%v: %s", err, value)
	}
	return value
}

func (s *session) run(args ...string) string {
	s.t.Helper()
	result := s.Run(args...)
	if result.Code != 0 {
		s.t.Fatalf("%v: %s", args, result)
	}
	return result.Stdout
}

type report struct {
	Manager, Executable string
	Installed, Running  bool
}

func (s *session) report() (r report) {
	s.t.Helper()
	s.must(json.Unmarshal([]byte(s.run("service", "status", "--json")), &r))
	return r
}

// pid is 0 if no daemon answers.
func (s *session) pid() int {
	status, _ := world.Call(s.World, rpc.Status, rpc.Empty{})
	return status.PID
}

// managedPID checks that the daemon that answers is the manager's.
func (s *session) managedPID() int {
	s.t.Helper()
	pid := s.pid()
	if main := s.property("MainPID"); pid == 0 || main != strconv.Itoa(pid) {
		s.t.Fatalf("pid %d answers, and the unit's is %s", pid, main)
	}
	return pid
}

func (s *session) awaitOtherThan(old int) int {
	s.t.Helper()
	s.eventually("a new daemon answers", func() bool { pid := s.pid(); return pid != 0 && pid != old })
	return s.managedPID()
}

// wantStaysStopped waits for the state from which systemd restarts nothing. A
// unit that is due to restart is in "auto-restart", or has a job.
func (s *session) wantStaysStopped() {
	s.t.Helper()
	s.eventually("the unit is at rest", func() bool { return s.property("SubState") == "dead" && s.property("Job") == "" })
	// A hook makes the stamp before it starts a daemon, which removes it only once it has the lock.
	hookStarted := disk.Exists(paths.Home(s.Home).Path(paths.StartStamp))
	if state := s.property("ActiveState"); state != "inactive" || hookStarted || rpc.Running(s.Home) {
		s.t.Fatalf("the unit is %s, and pid %d answers", state, s.pid())
	}
}

// wantGone checks that no process, socket or unit file is left.
func (s *session) wantGone(pid int) {
	s.t.Helper()
	if launch.Alive(pid) || rpc.Running(s.Home) {
		s.t.Errorf("a daemon is still running (the last was pid %d)", pid)
	}
	s.must(filepath.WalkDir(s.UserHome, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && (entry.Type() == fs.ModeSocket || strings.Contains(entry.Name(), ".service") || strings.HasSuffix(path, ".wants")) {
			s.t.Errorf("%s is left", path)
		}
		return err
	}))
}
