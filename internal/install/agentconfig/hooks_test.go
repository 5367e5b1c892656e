package agentconfig

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"aforesaid/internal/agent"
	"aforesaid/internal/base/paths"
)

// sandbox hides the machine's own agents, and returns options for one agent.
func sandbox(t *testing.T, name string) (opts Options, file string) {
	t.Helper()
	user := t.TempDir()
	for _, key := range []string{"HOME", "USERPROFILE", "PATH"} {
		t.Setenv(key, user)
	}
	for _, key := range agent.FolderVars() {
		t.Setenv(key, "")
	}
	home := paths.Home(filepath.Join(user, ".aforesaid"))
	return Options{Home: home, CLI: filepath.Join(user, "aforesaid"), Stub: filepath.Join(user, "aforesaid-hook"), Agents: []string{name}}, hooksFile(agent.Find(name), "")
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func read(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

func apply(t *testing.T, changes []*Change) {
	t.Helper()
	for _, c := range changes {
		if c.Apply(); c.Err != nil {
			t.Fatal(c.Err)
		}
	}
}

func inspect(home paths.Home, file string) Report {
	for _, report := range Inspect(home) {
		if report.File == file {
			return report
		}
	}
	return Report{}
}

func TestCommandsAreReadBack(t *testing.T) {
	for _, name := range []string{"Jo O'Neil & 50%", `a"b $HOME ${x} $`, "it’s `x`; é 日本"} {
		stub, home := filepath.FromSlash("/"+name+"/aforesaid-hook"), filepath.FromSlash("/"+name)
		for _, sh := range []agent.Shell{agent.POSIX, agent.PowerShell, agent.PipedPowerShell} {
			command := hookCommand(agent.Find("cursor"), sh, stub, home, "stop", false)
			if gotStub, gotHome := pathsIn(splitWords(command)); gotStub != stub || gotHome != home {
				t.Errorf("%s names %q and %q", command, gotStub, gotHome)
			}
		}
	}
	for _, foreign := range []string{"", `\`, "echo aforesaid-hook", "/bin/my-aforesaid-hook", "sh hooks/aforesaid-hook.sh", "try { & '"} {
		if stub, _ := pathsIn(splitWords(foreign)); stub != "" {
			t.Errorf("%q was taken for ours", foreign)
		}
	}
}

func TestUninstallKeepsEditsMadeSinceAnyInstall(t *testing.T) {
	const original = "{\n  \"model\": \"old\",\n  \"hooks\": {\n    \"Stop\": []\n  }\n}\n"
	for _, reinstall := range []bool{false, true} {
		opts, file := sandbox(t, "claude")
		write(t, file, original)
		apply(t, Install(opts))
		write(t, file, strings.Replace(read(file), `"old"`, `"new"`, 1))
		if reinstall {
			opts.Stub = filepath.Join(t.TempDir(), "aforesaid-hook")
			apply(t, Install(opts))
		}
		apply(t, Uninstall(Options{Home: opts.Home}))
		if want := strings.Replace(original, "old", "new", 1); read(file) != want {
			t.Errorf("reinstall %v left:\n%s", reinstall, read(file))
		}
	}
}

func TestAHookKeepsItsPlaceAndLosesItsTwin(t *testing.T) {
	opts, file := sandbox(t, "codex")
	write(t, file, `{"hooks":{"Stop":[{"hooks":[{"command":"/old/aforesaid-hook","timeout":9},{"command":"theirs"}]},{"hooks":[{"command":"aforesaid-hook"}]}]}}`)
	apply(t, Install(opts))
	if hooks := inspect(opts.Home, file).Hooks; len(hooks) != 6 || hooks[0].Stub != opts.Stub || !strings.Contains(read(file), `"timeout":9},{"command":"theirs"}]}],`) {
		t.Errorf("got %s", read(file))
	}
	apply(t, Uninstall(Options{Home: opts.Home}))
	if want := `{"hooks":{"Stop":[{"hooks":[{"command":"theirs"}]}]}}`; read(file) != want {
		t.Errorf("got %s", read(file))
	}
}

func TestUninstallLeavesAnotherHomesHooks(t *testing.T) {
	opts, file := sandbox(t, "claude")
	apply(t, Install(opts))
	wired := read(file)
	changes := Uninstall(Options{Home: paths.Home(t.TempDir()), Agents: opts.Agents})
	if apply(t, changes); read(file) != wired || changes[0].OtherHome != opts.Home.String() {
		t.Errorf("other home %q, file:\n%s", changes[0].OtherHome, read(file))
	}
}

func TestWrongShapesAreRefused(t *testing.T) {
	for _, c := range [][3]string{
		{"claude", "{\n\"hooks\": []}", `:2: "hooks" should be an object, but is a list`},
		{"gemini", `{"hooks": {"AfterAgent": "x"}}`, `:1: "AfterAgent" should be a list`},
		{"qwen", "{\"hooks\": {},\n\"hooks\": {}}", `:2: "hooks" appears twice`},
		{"codex", `{"Stop": []}`, `top-level key "Stop"`},
		{"cursor", `{"version": 2}`, "only version 1"},
	} {
		opts, file := sandbox(t, c[0])
		write(t, file, c[1])
		change := Install(opts)[0]
		if change.Apply(); change.Err == nil || !strings.Contains(change.Err.Error(), c[2]) || read(file) != c[1] {
			t.Errorf("%s: %v", c[1], change.Err)
		}
	}
}

func TestCodexTrustIsByPositionAndContent(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the recorded hook is a Unix one")
	}
	// Codex 0.177.3 gave this hook this hash.
	const hook = `{"hooks":[{"type":"command","timeout":3,"command":"'/opt/é & co/aforesaid-hook' --agent codex 2>/dev/null || true"}]}`
	const hash = "sha256:1959b99e9a13d1d5842b496954a50311d22598defc0dab32d918a09362176666"
	for _, c := range []struct {
		groups, extra string
		untrusted     bool
	}{
		{hook, "", false},
		{hook, "enabled = false", true},
		{`{"hooks":[]},` + hook, "", true},
		{strings.Replace(hook, "/opt", "/usr", 1), "", true},
	} {
		opts, file := sandbox(t, "codex")
		write(t, file, `{"hooks":{"UserPromptSubmit":[`+c.groups+`]}}`)
		write(t, filepath.Join(filepath.Dir(file), "config.toml"), fmt.Sprintf("[hooks.state.%q]\ntrusted_hash = %q\n%s", file+":user_prompt_submit:0:0", hash, c.extra))
		if report := inspect(opts.Home, file); len(report.Hooks) != 1 || report.Hooks[0].Untrusted != c.untrusted || len(report.Missing) != 4 {
			t.Errorf("%+v: got %+v", c, report)
		}
	}
}
