package agentconfig

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"aforesaid/internal/agent"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/delivery"
	"aforesaid/internal/testenv/world"
)

func TestMain(m *testing.M) { world.Main(m) }

// windowsSandbox is sandbox on a Windows that has no Git Bash.
func windowsSandbox(t *testing.T, name string) (opts Options, file string) {
	t.Helper()
	was := onWindows
	t.Cleanup(func() { onWindows = was })
	onWindows = true
	for _, key := range []string{"CLAUDE_CODE_GIT_BASH_PATH", "ProgramFiles", "ProgramFiles(x86)"} {
		t.Setenv(key, "")
	}
	return sandbox(t, name)
}

// releasedHooks is a file with the hook that the first release wrote on Windows.
func releasedHooks(name string, opts Options) string {
	command := fmt.Sprintf("'%s' --agent claude --home '%s' 2>/dev/null || true", filepath.ToSlash(opts.Stub), filepath.ToSlash(opts.Home.String()))
	layout := `{"hooks":{"Stop":[{"hooks":[{"type":"command","command":%q,"timeout":5}]}]}}`
	if name == agent.Cursor {
		command = fmt.Sprintf("try { & '%s' --agent cursor --home '%s' --event stop } catch {}; exit 0", opts.Stub, opts.Home)
		layout = `{"version":1,"hooks":{"stop":[{"command":%q,"timeout":5}]}}`
	}
	return fmt.Sprintf(layout, command)
}

func TestReleasedWindowsHooksAreUpgradedOrRemoved(t *testing.T) {
	for _, name := range []string{agent.Claude, agent.Cursor} {
		for _, reinstall := range []bool{false, true} {
			opts, file := windowsSandbox(t, name)
			write(t, file, releasedHooks(name, opts))
			if reinstall {
				apply(t, Install(opts))
				upgraded := read(file)
				apply(t, Install(opts))
				if hooks := inspect(opts.Home, file).Hooks; len(hooks) != 6 || read(file) != upgraded || strings.Contains(upgraded, "try {") || strings.Contains(upgraded, "||") {
					t.Errorf("%s has %d hooks in %s", name, len(hooks), read(file))
				}
			}
			if apply(t, Uninstall(Options{Home: opts.Home})); strings.Contains(read(file), "aforesaid") {
				t.Errorf("%s, reinstall %v: uninstall left %s", name, reinstall, read(file))
			}
		}
	}
}

func TestClaudesHooksFollowGitBash(t *testing.T) {
	opts, file := windowsSandbox(t, agent.Claude)
	programs := t.TempDir()
	t.Setenv("ProgramFiles", programs)
	write(t, filepath.Join(os.Getenv("PATH"), "bash.exe"), "") // as WSL's is
	bash := filepath.Join(programs, "Git", "bin", "bash.exe")
	wantRunBy := func(program string) {
		t.Helper()
		apply(t, Install(opts))
		hooks := inspect(opts.Home, file).Hooks
		for _, hook := range hooks {
			if cmd := hook.Cmd(t.Context(), agent.Find(agent.Claude)); len(hooks) != 6 || cmd.Path != program || hook.Home != opts.Home.String() {
				t.Fatalf("%s runs %s", cmd.Path, read(file))
			}
		}
	}
	wantRunBy(opts.Stub)
	write(t, bash, "")
	wantRunBy(bash)
	if err := os.Remove(bash); err != nil {
		t.Fatal(err)
	}
	wantRunBy(opts.Stub)
}

// asClientRuns returns the command line with which an agent runs a hook on Windows.
// Cursor passes the payload in a file, and the others on standard input.
func asClientRuns(name string, hook Hook, payloadFile string) []string {
	quiet := []string{"pwsh", "-NoProfile", "-NonInteractive"}
	switch name {
	case agent.Claude:
		if hook.Args != nil {
			return append([]string{hook.Command}, hook.Args...)
		}
	case agent.Codex:
		return []string{"pwsh", "-NoProfile", "-Command", hook.Command}
	case agent.Gemini:
		return append(quiet, "-Command", hook.Command+"; if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }")
	case agent.Qwen:
		return []string{"pwsh", "-Command", hook.Command}
	case agent.Cursor:
		return append(quiet, "-ExecutionPolicy", "Bypass", "-Command", "Get-Content -LiteralPath '"+payloadFile+"' -Raw | & { $input | "+hook.Command+" }")
	}
	return append(quiet, "-Command", hook.Command)
}

// A powerShellUser has one agent, a real stub, and PowerShell 7.
type powerShellUser struct {
	t     *testing.T
	world *world.World
	agent agent.Agent
	opts  Options
	file  string
}

func newPowerShellUser(t *testing.T, name, folder string) powerShellUser {
	t.Helper()
	pwsh, err := exec.LookPath("pwsh")
	if err != nil {
		t.Skip("needs PowerShell 7 on PATH; .ci/platforms fetches it")
	}
	u := powerShellUser{t: t, world: world.For(t), agent: agent.Find(name)}
	u.world.Env = append(u.world.Env, "PATH="+os.Getenv("PATH"), "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off")
	u.opts, u.file = windowsSandbox(t, name)
	t.Setenv("PATH", filepath.Dir(pwsh))
	u.opts.Home = paths.Home(filepath.Join(u.world.UserHome, folder))
	u.opts.Stub = filepath.Join(u.opts.Home.String(), filepath.Base(u.world.Hook))
	write(t, u.opts.Stub, read(u.world.Hook))
	if err := os.Chmod(u.opts.Stub, 0o700); err != nil {
		t.Fatal(err)
	}
	return u
}

// probeToken comes back from the stub, and so shows that text passes whole both ways.
const probeToken = "é 日本 \"$x\""

// run gives a hook a probe, as its client or else as doctor does.
func (u powerShellUser) run(hook Hook, asDoctor bool) (stdout, stderr string, err error) {
	payload, _ := json.Marshal(map[string]string{delivery.ProbeKey: probeToken})
	file := filepath.Join(u.world.UserHome, "payload.json")
	write(u.t, file, string(payload))
	line := asClientRuns(u.agent.Name, hook, file)
	cmd := exec.CommandContext(u.t.Context(), line[0], line[1:]...)
	if asDoctor {
		cmd = hook.Cmd(u.t.Context(), u.agent)
	}
	if asDoctor || u.agent.Name != agent.Cursor {
		cmd.Stdin = strings.NewReader(string(payload))
	}
	var problems strings.Builder
	cmd.Env, cmd.Stderr = u.world.Env, &problems
	output, err := cmd.Output()
	return string(output), problems.String(), err
}

func (u powerShellUser) wantAnswer(hook Hook, asDoctor bool) {
	u.t.Helper()
	stdout, stderr, err := u.run(hook, asDoctor)
	for try := 0; try < 5 && stdout+stderr == "" && err == nil; try++ { // the stub gives up on a busy machine
		stdout, stderr, err = u.run(hook, asDoctor)
	}
	var reply delivery.ProbeReply
	if json.Unmarshal([]byte(stdout), &reply) != nil || err != nil || stderr != "" ||
		reply.Token != probeToken || reply.Home != u.opts.Home.String() || reply.Agent != u.agent.Name {
		u.t.Errorf("%s (as doctor: %v): %v\n%s%s", hook.Command, asDoctor, err, stdout, stderr)
	}
}

func TestEachWindowsHookRunsInPowerShellAsItsClientRunsIt(t *testing.T) {
	for _, a := range agent.Installable() {
		if !a.HasHooks() || a.Hooks.Layout == agent.Extension {
			continue
		}
		t.Run(a.Name, func(t *testing.T) {
			u := newPowerShellUser(t, a.Name, "Jo O'Neil’s & (50%); `é` $x [1]")
			var hooks []Hook
			for _, toolHooks := range []bool{false, true} {
				u.opts.ToolHooks = &toolHooks
				apply(t, Install(u.opts))
				for _, hook := range inspect(u.opts.Home, u.file).Hooks {
					if !slices.ContainsFunc(hooks, func(h Hook) bool { return slices.Equal(h.words(), hook.words()) }) {
						hooks = append(hooks, hook)
						u.wantAnswer(hook, false)
					}
				}
			}
			if len(hooks) < 2 {
				t.Fatalf("too few hooks in %s", read(u.file))
			}
			u.wantAnswer(hooks[0], true)

			if hooks[0].Args != nil {
				return // there is no shell to hide a missing stub
			}
			if err := os.Remove(u.opts.Stub); err != nil {
				t.Fatal(err)
			}
			// Cursor only logs what a hook writes to standard error.
			if stdout, stderr, err := u.run(hooks[0], false); err != nil || stdout != "" || stderr != "" && a.Name != agent.Cursor {
				t.Errorf("with no stub: %v\n%s%s", err, stdout, stderr)
			}
		})
	}
}

func TestReleasedHooksFailInPowerShellUntilInstalledAgain(t *testing.T) {
	for _, name := range []string{agent.Claude, agent.Cursor} {
		t.Run(name, func(t *testing.T) {
			u := newPowerShellUser(t, name, "home")
			write(t, u.file, releasedHooks(name, u.opts))
			for _, asDoctor := range []bool{false, true} {
				if stdout, stderr, _ := u.run(inspect(u.opts.Home, u.file).Hooks[0], asDoctor); stdout != "" || stderr == "" {
					t.Errorf("as doctor: %v\n%s%s", asDoctor, stdout, stderr)
				}
			}
			apply(t, Install(u.opts))
			u.wantAnswer(inspect(u.opts.Home, u.file).Hooks[0], true)
		})
	}
}
