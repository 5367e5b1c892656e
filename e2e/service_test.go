package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"aforesaid/internal/agent"
	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/delivery"
	"aforesaid/internal/testenv"
	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
	"aforesaid/transcript"
)

// serviceSays runs a service command that must succeed and print want.
func (u *user) serviceSays(verb, want string) {
	u.t.Helper()
	if result := u.Run("service", verb); result.Code != 0 || !strings.Contains(result.Stdout, want) {
		u.t.Fatalf("service %s does not say %q: %s", verb, want, result)
	}
}

// servingPID is 0 if no daemon answers.
func (u *user) servingPID() int {
	status, _ := world.Call(u.World, rpc.Status, rpc.Empty{})
	return status.PID
}

func TestServiceCommandsWithNoManager(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.serviceSays("status", "stopped")
	u.serviceSays("uninstall", "No service was installed")
	if entries, _ := os.ReadDir(u.UserHome); len(entries) > 0 {
		t.Errorf("looking left %v behind", entries)
	}
	u.serviceSays("start", "Started")
	first := u.servingPID()
	u.serviceSays("start", "already running")
	u.serviceSays("restart", "Started")
	var report object
	u.must(json.Unmarshal([]byte(u.Run("service", "status", "--json").Stdout), &report))
	if pid := u.servingPID(); pid == 0 || pid == first || report["pid"] != float64(pid) || report["manager"] != "" || report["installed"] != false {
		t.Errorf("pid %d, then %d; status: %v", first, pid, report)
	}
	if result := u.Run("serve", "--managed"); result.Code != 0 {
		t.Errorf("a manager would keep restarting a second daemon: %s", result)
	}
}

func TestServiceStopHoldsAgainstHooks(t *testing.T) {
	u := newUser(t)
	wantHooksStartNothing := func() {
		t.Helper()
		before := delivery.Counts(u.Home).Unreachable.Count
		u.eventually("a hook finds no daemon", func() bool {
			u.ask("Is anyone there?")
			return delivery.Counts(u.Home).Unreachable.Count > before
		})
		// A hook makes the stamp before it starts a daemon, which removes it only once it has the lock.
		if disk.Exists(paths.Home(u.Home).Path(paths.StartStamp)) || rpc.Running(u.Home) {
			t.Fatal("a hook started the daemon")
		}
	}
	u.serviceSays("install", "no service manager")
	u.serviceSays("stop", "Stopped")
	wantHooksStartNothing()

	u.serviceSays("start", "Started")
	u.must(u.Kill())
	u.eventually("a hook starts the daemon", func() bool {
		u.ask("Is anyone there?")
		return u.servingPID() != 0
	})

	u.serviceSays("uninstall", "Hooks no longer start it")
	wantHooksStartNothing()
	if left, _ := filepath.Glob(filepath.Join(u.Home, "on-demand*")); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestSupervisorRestartsOnlyAfterACrash(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	supervisor := u.Spawn("serve", "--supervise")
	defer func() { _ = supervisor.Signal(os.Kill) }()
	u.eventually("the daemon answers", func() bool { return u.servingPID() != 0 })
	u.must(u.Kill())
	u.eventually("the daemon is back", func() bool { return u.servingPID() != 0 })
	u.serviceSays("stop", "Stopped")
	u.eventually("the supervisor ends", supervisor.Exited)
	if result := supervisor.Wait(); result.Code != 0 || rpc.Running(u.Home) {
		t.Errorf("the supervisor: %s", result)
	}
}

func TestRelativeAgentFoldersReachADetachedDaemon(t *testing.T) {
	t.Parallel()
	roots := func(env map[string]string) []transcript.Root {
		return transcript.Roots("home", func(name string) string { return env[name] })
	}
	for _, name := range agent.FolderVars() {
		if slices.Equal(roots(nil), roots(map[string]string{name: "elsewhere"})) { // it moves only settings, or only on another system
			continue
		}
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.Env = append(u.Env, name+"=elsewhere")
			u.serviceSays("start", "Started")
			want := filepath.Join(u.Dir, "elsewhere")
			sources := u.sync().Sources
			if !slices.ContainsFunc(sources, func(s rpc.Source) bool { return strings.HasPrefix(s.Path, want) }) {
				t.Errorf("the daemon reads nothing in %s: %+v", want, sources)
			}
		})
	}
}

// Whatever the stub links is initialised on every prompt.
func TestTheStubLinksNoServiceControl(t *testing.T) {
	t.Parallel()
	list := exec.Command("go", "list", "-deps", "./cmd/aforesaid-hook")
	list.Dir = testenv.Checkout()
	out, err := list.Output()
	linked := strings.Fields(string(out))
	if err != nil || !slices.Contains(linked, "aforesaid/internal/launch") {
		t.Fatalf("go list: %v\n%s", err, out)
	}
	for _, name := range []string{"aforesaid/internal/launch/control", "aforesaid/service"} {
		if slices.Contains(linked, name) {
			t.Errorf("the stub links %s", name)
		}
	}
}
