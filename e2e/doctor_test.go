//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"aforesaid/internal/install/doctor"
	"aforesaid/internal/launch"
	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

// wiredTo is a user who has installed for these agents.
func wiredTo(t *testing.T, agents ...string) *user {
	t.Helper()
	u := newUser(t)
	u.rewire(agents...)
	return u
}

func (u *user) rewire(agents ...string) {
	u.t.Helper()
	args := []string{"install", "--no-service"}
	for _, agent := range agents {
		args = append(args, "--agent", agent)
	}
	if result := u.Run(args...); result.Code != 0 {
		u.t.Fatalf("install: %s", result)
	}
}

func TestDoctorProvesEveryHookAndChangesNothing(t *testing.T) {
	agents := []string{"claude", "gemini", "qwen", "copilot", "cursor"}
	u := wiredTo(t, agents...)
	for _, agent := range agents {
		u.finds(doctor.OK, agent+" hooks:", "reached the daemon")
	}
	if result := u.Run("doctor"); result.Code != 0 || !strings.Contains(result.Stdout, "No check failed") {
		t.Errorf("doctor: %s", result)
	}
	if status := u.sync(); status.Sessions > 0 || status.Delivery != (rpc.Delivery{}) {
		t.Errorf("the probes left a trace: %+v", status)
	}
}

func TestDoctorFindsBrokenWiring(t *testing.T) {
	u := newUser(t)
	settings := filepath.Join(u.UserHome, ".claude", "settings.json")
	u.must(world.WriteFile(settings, []byte("{}")))
	u.finds(doctor.Fail, "service:", "aforesaid install")
	u.finds(doctor.Fail, "claude hooks: no hooks", "aforesaid install --agent claude")

	u.rewire("claude")
	u.healthy()
	good := string(u.read(settings))
	for _, c := range []struct{ from, to, finding string }{
		{`"Stop"`, `"Notification"`, "Stop missing"},
		{u.Home, u.Home + "-other", "another home"},
		{"--agent claude", "--agent gemini", "dialect of gemini"},
		{"--agent claude", "--agent claude --nope", "no answer"},
		{`"hooks"`, `hooks`, "Correct " + settings},
	} {
		u.must(os.WriteFile(settings, []byte(strings.ReplaceAll(good, c.from, c.to)), 0o600))
		u.finds(doctor.Fail, c.finding, "aforesaid install --agent claude")
	}
	u.rewire("codex")
	u.finds(doctor.Fail, "codex hooks: not trusted", "/hooks")
}

// Gemini's command hides a missing program, so only a probe can tell.
func TestDoctorFindsDeadPathsAndAnOutdatedDaemon(t *testing.T) {
	u := wiredTo(t, "gemini")
	program := launch.OnDemand(u.Home)
	stub := filepath.Join(filepath.Dir(program), "aforesaid-hook")
	if !strings.HasPrefix(program, u.UserHome) {
		t.Fatalf("installed as %q", program)
	}
	upgraded := append(u.read(program), 0)
	u.must(os.Remove(program))
	u.must(os.WriteFile(program, upgraded, 0o700))
	u.finds(doctor.Fail, "daemon: outdated", "aforesaid install")

	u.must(os.Chmod(stub, 0o600))
	u.finds(doctor.Fail, "gemini hooks:", "no answer")
	u.must(os.Remove(stub))
	u.must(os.Remove(program))
	u.finds(doctor.Fail, "dead path", stub, "aforesaid install")
	u.finds(doctor.Fail, "service:", program, "aforesaid install")
	u.rewire("gemini")
	u.healthy()
}

func TestDoctorExplainsTheHome(t *testing.T) {
	u := wiredTo(t, "claude")
	u.must(u.Configure(`save_mode = "often"`))
	u.finds(doctor.Fail, "settings:", "save_mode")
	u.must(u.Configure(`save_mode = "quiet"`)) // not empty, which would pass for a save in progress

	u.stub("not JSON")
	u.finds(doctor.Warn, "delivery: 1 event failed", "not a JSON object")

	u.must(os.Chmod(filepath.Join(u.Home, "run"), 0o755))
	u.sendUntil(u.claude("a").Payload("Stop", nil), "the refusal is counted", func() bool { return u.counts().Unauthorized.Count > 0 })
	u.finds(doctor.Fail, "permissions:", "chmod")
	u.must(os.Chmod(filepath.Join(u.Home, "run"), 0o700))
	u.finds(doctor.Warn, "delivery: 1 event unauthorized")

	u.must(u.Stop())
	u.must(os.WriteFile(filepath.Join(u.Home, "memory.db"), []byte(strings.Repeat("not a database ", 500)), 0o600))
	u.finds(doctor.Fail, "database:", "damaged", "memory.db")
}

func TestDoctorNoticesPromptsThatYieldNoMessage(t *testing.T) {
	u := wiredTo(t, "claude")
	tr := u.claude("a")
	submit := func(lines string) {
		// Twice, as when an agent is wired twice.
		for range 2 {
			call(u, rpc.HookEvent, rpc.Event{Name: rpc.EventPrompt, Agent: "claude", SessionID: tr.ID, TranscriptPath: tr.Path})
		}
		u.must(tr.Append(lines))
		u.sync()
	}
	for n := range 5 {
		submit(exchanges(tr, n, n))
	}
	u.healthy()
	// Replies are still understood, so the reader sees nothing amiss.
	for range 3 {
		submit(tr.Record("human_turn", object{"words": "Rename it."}) + tr.Reply("Renamed."))
	}
	u.finds(doctor.Fail, "formats:", tr.Path, "no message is recognised", "Upgrade")
	submit(exchanges(tr, 6, 6))
	u.healthy()
}

func TestDoctorReportsRetentionAndLostSources(t *testing.T) {
	u := newUser(t)
	u.must(world.WriteFile(filepath.Join(u.UserHome, ".claude", "settings.json"), []byte(`{"cleanupPeriodDays": 7}`)))
	u.must(world.WriteFile(filepath.Join(u.UserHome, ".gemini", "settings.json"), []byte("// mine\n"+`{"general": {"sessionRetention": {"maxAge": "2w"}}}`)))
	u.must(os.Mkdir(filepath.Join(u.UserHome, ".gemini", "tmp"), 0o700))
	var paths []string
	for n := range 8 {
		tr := u.claude(marker(n))
		u.must(tr.Append(exchanges(tr, n, n)))
		paths = append(paths, tr.Path)
	}
	u.rewire()
	u.sync()
	for _, path := range paths[:6] {
		u.must(os.Remove(path))
	}
	u.sync()
	u.finds(doctor.OK, "6 of 8 sessions", "memory.db")
	u.finds(doctor.OK, "claude retention:", "7 days", "cleanupPeriodDays")
	u.finds(doctor.OK, "gemini retention:", "2w", "sessionRetention")
}
