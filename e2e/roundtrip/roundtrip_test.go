// Package roundtrip installs for every agent, runs the hooks in the agents' own
// shells, and uninstalls. It is the same test on Linux, macOS and Windows.
package roundtrip

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"aforesaid/internal/agent"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/install/agentconfig"
	"aforesaid/internal/install/doctor"
	"aforesaid/internal/testenv/world"
)

func TestMain(m *testing.M) { world.Main(m) }

const (
	question = "Which port does the quokka exporter listen on?"
	answer   = "The quokka exporter listens on port 9417."
)

type user struct {
	*world.World
	t *testing.T
}

func newUser(t *testing.T) user {
	u := user{world.For(t), t}
	if runtime.GOOS == "windows" { // these lead to PowerShell and Git Bash
		for _, key := range []string{"PATH", "ProgramFiles", "ProgramFiles(x86)", "CLAUDE_CODE_GIT_BASH_PATH"} {
			u.Env = append(u.Env, key+"="+os.Getenv(key))
		}
	}
	// This process reads the hooks back, and must not find the real user's.
	t.Setenv("HOME", u.UserHome)
	t.Setenv("USERPROFILE", u.UserHome)
	for _, key := range agent.FolderVars() {
		t.Setenv(key, "")
	}
	return u
}

func (u user) must(err error) {
	u.t.Helper()
	if err != nil {
		u.t.Fatal(err)
	}
}

func (u user) run(args ...string) {
	u.t.Helper()
	if result := u.Run(args...); result.Code != 0 {
		u.t.Fatalf("%s: %s", args, result)
	}
}

// files returns the user's files, apart from what PowerShell keeps for itself.
func (u user) files() map[string]string {
	found, dir := map[string]string{}, os.DirFS(u.UserHome)
	u.must(fs.WalkDir(dir, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.Contains(name, "/Microsoft/") {
			var text []byte
			text, err = fs.ReadFile(dir, name)
			found[name] = string(text)
		}
		return err
	}))
	return found
}

// wantRecall sends a prompt through an agent's hook, until the stub answers in time.
func (u user) wantRecall(a agent.Agent, hook agentconfig.Hook, project string) {
	var output []byte
	var err error
	for try := 0; try < 10 && len(output) == 0 && err == nil; try++ {
		payload, _ := json.Marshal(world.Object{
			"hook_event_name": hook.Event, "session_id": a.Name + strings.Repeat("+", try), "cwd": project, "prompt": question,
		})
		cmd := hook.Cmd(u.t.Context(), a)
		cmd.Env, cmd.Stdin = u.Env, strings.NewReader(string(payload))
		output, err = cmd.CombinedOutput()
	}
	if err != nil || !json.Valid(output) || !strings.Contains(string(output), answer) {
		u.t.Errorf("%s: %s printed %q: %v", a.Name, hook.Command, output, err)
	}
}

func TestInstallHookAndUninstall(t *testing.T) {
	u := newUser(t)
	project := filepath.Join(u.UserHome, "ledger")
	earlier := u.Transcript(world.Claude, "earlier", project)
	for topic := range strings.FieldsSeq("invoice refund payout currency ledger audit billing receipt voucher tariff credit rebate") {
		u.must(earlier.Append(earlier.Exchange("Please rename the "+topic+" helper.", "Renamed it everywhere.")))
	}
	u.must(earlier.Append(earlier.Exchange(question, answer)))
	u.must(world.WriteFile(filepath.Join(u.UserHome, ".claude", "settings.json"), []byte("{\r\n  \"model\": \"mine\"\r\n}\r\n")))
	before := u.files()

	var names []string
	for _, a := range agent.Installable() {
		if a.HasHooks() {
			names = append(names, a.Name)
		}
	}
	u.run("install", "--no-service", "--agent", strings.Join(names, ","))
	u.run("sync")

	asked := 0
	for _, report := range agentconfig.Inspect(paths.Home(u.Home)) {
		for _, hook := range report.Hooks {
			if hook.Event == report.Agent.Hooks.Events.Prompt {
				u.wantRecall(report.Agent, hook, project)
				asked++
			}
		}
	}
	if asked != len(names) {
		t.Errorf("%d prompt hooks for %q", asked, names)
	}

	var report doctor.Report
	u.must(json.Unmarshal([]byte(u.Run("doctor", "--json").Stdout), &report))
	reached := 0
	for _, check := range report.Checks {
		if check.Result == doctor.Fail && !strings.Contains(check.Detail, "not trusted") { // nobody has started Codex
			t.Errorf("doctor: %+v", check)
		}
		if check.Result == doctor.OK && check.Name == "hooks" {
			reached++
		}
	}
	if reached != len(names) {
		t.Errorf("doctor passed the hooks of %d agents: %+v", reached, report)
	}

	u.run("uninstall", "--purge", "--yes")
	after := u.files()
	if !maps.Equal(before, after) {
		t.Errorf("uninstall did not restore %q, but left %q", slices.Sorted(maps.Keys(before)), slices.Sorted(maps.Keys(after)))
	}
}
