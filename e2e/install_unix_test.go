//go:build unix

package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"aforesaid/internal/install/doctor"
	"aforesaid/internal/testenv"
	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

const everyAgent = "--agent=claude,codex,gemini,qwen,copilot,cursor,pi"

// hookFiles gives each agent's file, and its event for a prompt.
var hookFiles = map[string][2]string{
	"claude":  {".claude/settings.json", "UserPromptSubmit"},
	"codex":   {".codex/hooks.json", "UserPromptSubmit"},
	"gemini":  {".gemini/settings.json", "BeforeAgent"},
	"qwen":    {".qwen/settings.json", "UserPromptSubmit"},
	"copilot": {".copilot/hooks/aforesaid.json", "UserPromptSubmit"},
	"cursor":  {".cursor/hooks.json", "beforeSubmitPrompt"},
}

// installer is a user who is setting things up. Paths are relative to their folder.
type installer struct{ *user }

func newInstaller(t *testing.T) installer { return installer{newUser(t)} }

func (u installer) at(path string) string { return filepath.Join(u.UserHome, path) }

func (u installer) put(path, text string) {
	u.t.Helper()
	u.must(world.WriteFile(u.at(path), []byte(text)))
}

func (u installer) text(path string) string { return string(u.read(u.at(path))) }

// cli checks the exit status, and returns both streams.
func (u installer) cli(code int, args ...string) string {
	u.t.Helper()
	result := u.Run(args...)
	if result.Code != code {
		u.t.Fatalf("%v: want exit %d, got %s", args, code, result)
	}
	return result.Stdout + result.Stderr
}

func (u installer) says(output string, wanted ...string) {
	u.t.Helper()
	for _, want := range wanted {
		if !strings.Contains(output, want) {
			u.t.Errorf("no %q in:\n%s", want, output)
		}
	}
}

// snapshot describes everything in the user's folder, but for the one named skip.
func (u installer) snapshot(skip string) map[string]string {
	u.t.Helper()
	found := map[string]string{}
	u.must(filepath.WalkDir(u.UserHome, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.Name() == skip {
			return fs.SkipDir
		}
		info, err := entry.Info()
		if err == nil {
			data, _ := os.ReadFile(path)
			link, _ := os.Readlink(path)
			found[path] = fmt.Sprintf("%v %x %s", info.Mode(), sha256.Sum256(data), link)
		}
		return err
	}))
	return found
}

func (u installer) unchangedSince(before map[string]string, skip string) {
	u.t.Helper()
	after := u.snapshot(skip)
	all := maps.Clone(before)
	maps.Copy(all, after)
	for path := range all {
		if before[path] != after[path] {
			u.t.Errorf("%s was %q, is %q", path, before[path], after[path])
		}
	}
}

type wiredHook struct {
	Command, Bash       string
	Timeout, TimeoutSec int
	Hooks               []wiredHook
}

// wired reads our hooks by event, with a strict parser that is not the product's.
func (u installer) wired(path string) map[string][]wiredHook {
	u.t.Helper()
	var file struct{ Hooks map[string][]wiredHook }
	u.must(json.Unmarshal(u.read(u.at(path)), &file))
	ours := map[string][]wiredHook{}
	for event, list := range file.Hooks {
		for _, item := range list {
			for _, hook := range append(item.Hooks, item) {
				if hook.Command += hook.Bash; strings.Contains(hook.Command, "aforesaid-hook") {
					ours[event] = append(ours[event], hook)
				}
			}
		}
	}
	return ours
}

// shell runs a hook's command as agents do. It must succeed, and keep stderr silent.
func (u installer) shell(command string, payload object) string {
	u.t.Helper()
	input, err := json.Marshal(payload)
	u.must(err)
	var stderr strings.Builder
	cmd := exec.Command("/bin/sh", "-c", command)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = u.Dir, u.Env, strings.NewReader(string(input)), &stderr
	out, err := cmd.Output()
	if err != nil || stderr.Len() > 0 {
		u.t.Fatalf("%s: %v\n%s", command, err, &stderr)
	}
	return string(out)
}

func (u installer) writeFact() {
	tr := u.claude("earlier")
	u.must(tr.Append(exchanges(tr, 1, 20), tr.Exchange("Which port does the quokka exporter listen on?", "The quokka exporter listens on port 9417.")))
}

func (u installer) question(event string) object {
	u.askers++
	const prompt = "Which port does the quokka exporter listen on?"
	return u.claude(fmt.Sprint("asker ", u.askers)).Payload(event, object{"prompt": prompt, "submitted_prompt": prompt})
}

// recallsThrough proves that a command reaches the daemon that has the fact.
func (u installer) recallsThrough(command, event string) {
	u.t.Helper()
	u.eventually(command+" recalls the fact", func() bool { return strings.Contains(u.shell(command, u.question(event)), "9417") })
}

// unpack copies the programs into a folder. Extra bytes make them another build.
func (u installer) unpack(bin world.Binaries, dir, extra string) {
	u.t.Helper()
	u.must(os.MkdirAll(u.at(dir), 0o700))
	for _, program := range []string{bin.CLI, bin.Hook} {
		// A file open for writing in this process could leak into another test's
		// child, and then not be runnable.
		copier := exec.Command("/bin/sh", "-c", `{ cat "$1"; printf %s "$3"; } >"$2" && chmod 755 "$2"`, "sh", program, u.at(dir+"/"+filepath.Base(program)), extra)
		u.must(copier.Run())
	}
}

func (u installer) status() rpc.StatusResult { return call(u.user, rpc.Status, rpc.Empty{}) }

func TestInstallRespectsLinkedSettings(t *testing.T) {
	t.Parallel()
	u := newInstaller(t)
	const original = "{\r\n\t\"zeta\": 1.50,\r\n\t\"hooks\": {\"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"say \\u0064one\"}]}]},\r\n\t\"alpha\": {}\r\n}"
	u.put("dotfiles/claude.json", original)
	u.must(os.Chmod(u.at("dotfiles/claude.json"), 0o644))
	u.must(os.Mkdir(u.at(".claude"), 0o755))
	u.must(os.Symlink("../dotfiles/claude.json", u.at(".claude/settings.json")))
	before := u.snapshot("")

	u.says(u.cli(0, "install", "--dry-run"), "--- "+u.at(".claude/settings.json"), "\n+", "--agent claude", "nothing was changed")
	u.unchangedSince(before, "")

	u.cli(0, "install")
	installed, pid := u.snapshot(".aforesaid"), u.status().PID
	u.says(u.cli(0, "install"), "No setting needed changing")
	u.unchangedSince(installed, ".aforesaid")
	if u.status().PID != pid {
		t.Error("a second install restarted the daemon")
	}
	hooks := u.wired("dotfiles/claude.json")
	for _, event := range []string{"SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd"} {
		if len(hooks[event]) != 1 || len(hooks) != 6 {
			t.Errorf("%s: got %+v", event, hooks)
		}
	}
	u.says(u.text("dotfiles/claude.json"), `"zeta": 1.50`, `say \u0064one`)
	backups, _ := filepath.Glob(u.at(".aforesaid/backups/*"))
	if len(backups) != 1 || string(u.read(backups[0])) != original || !strings.HasPrefix(u.snapshot("run")[backups[0]], "-rw-------") {
		t.Errorf("want one private backup of the original, got %v", backups)
	}

	u.cli(0, "uninstall", "--dry-run")
	u.unchangedSince(installed, ".aforesaid")
	u.says(u.cli(0, "uninstall"), "Your memory is kept")
	u.unchangedSince(before, ".aforesaid")
	u.read(u.at(".aforesaid/memory.db"))
}

func TestInstallRefusesABadFileAndWiresTheRest(t *testing.T) {
	t.Parallel()
	u := newInstaller(t)
	const broken = "{\n  \"model\": \"x\"\n  \"theme\": \"dark\"\n}\n"
	u.put(".claude/settings.json", broken)
	u.put(".qwen/settings.json", "{}")
	u.must(os.Chmod(u.at(".qwen/settings.json"), 0o444))
	u.put(".gemini/settings.json", "{}")
	u.says(u.cli(1, "install"), ".claude/settings.json:3: not valid JSON", ".qwen/settings.json: the file is read-only", "partly")
	if len(u.wired(".gemini/settings.json")) != 6 {
		t.Error("Gemini CLI was not wired")
	}
	u.cli(0, "uninstall")
	if u.text(".claude/settings.json") != broken || u.text(".qwen/settings.json") != "{}" || u.text(".gemini/settings.json") != "{}" {
		t.Error("a file is not as it was")
	}
}

func TestUninstallWithPurgeLeavesNothing(t *testing.T) {
	u := newInstaller(t)
	u.put("ledger/.git/HEAD", "ref: refs/heads/main\n")
	u.Dir = u.project()
	u.writeFact()
	before := u.snapshot("")
	u.says(u.cli(0, "install", everyAgent, "--tool-hooks"), "1 session", "21 exchanges", "trust", "no service manager", "not on your PATH")
	prompt := u.wired(".claude/settings.json")["UserPromptSubmit"][0].Command
	u.recallsThrough(prompt, "UserPromptSubmit")
	u.must(u.Kill())
	u.recallsThrough(prompt, "UserPromptSubmit") // spools, and starts the daemon on demand

	u.says(u.cli(1, "uninstall", "--purge"), "memory.db", "--yes")
	u.recallsThrough(prompt, "UserPromptSubmit")
	u.cli(0, "uninstall", "--purge", "--yes")
	if out := u.shell(prompt, u.question("UserPromptSubmit")); out != "" {
		t.Errorf("a session that still has the hook got %q", out)
	}
	u.says(u.cli(0, "uninstall", "--purge"), "nothing to remove")
	u.unchangedSince(before, "")
}

func TestPurgeEmptiesAHomeInWhichEveryFeatureWasUsed(t *testing.T) {
	u := newInstaller(t)
	u.put("ledger/.git/HEAD", "ref: refs/heads/main\n")
	u.put(".claude/settings.json", "{}")
	u.put("decisions.md", "# Queues\n\nWe chose beanstalkd.\n")
	u.Dir = u.project()
	kept, forgotten := u.claude("kept"), u.claude("forgotten")
	u.must(kept.Append(exchanges(kept, 1, 3)))
	u.must(forgotten.Append(exchanges(forgotten, 4, 5)))
	before := u.snapshot("")

	u.cli(0, "install", everyAgent)
	u.cli(0, "service", "stop")
	u.must(os.WriteFile(filepath.Join(u.Home, "memory.db"), []byte(strings.Repeat("not a database ", 500)), 0o600))
	u.cli(0, "recover", "--yes")
	u.cli(0, "service", "stop")
	supervisor := u.Spawn("serve", "--supervise")
	defer func() { _ = supervisor.Signal(os.Kill) }()
	u.eventually("the daemon answers", func() bool { return u.servingPID() != 0 })
	u.wantFiles("memory.db.damaged-*") // which a forget deletes
	archive := filepath.Join(t.TempDir(), "archive.jsonl")
	for _, args := range [][]string{
		{"sync"}, {"hybrid", "off"}, {"ingest", u.at("decisions.md")}, {"handoff", "Next: the parser."},
		{"remember", "Retries stop at 5."}, {"remember", "--global", "Use tabs."},
		{"forget", "--session", forgotten.ID, "--yes"}, {"pause", "--session", kept.ID},
		{"export", archive}, {"import", archive}, {"reindex"}, {"service", "stop"},
	} {
		u.cli(0, args...)
	}
	supervisor.Wait()
	u.eventually("an event is spooled", func() bool {
		u.stop(u.claude("unheard"), false)
		return u.counts().Spooled > 0 && u.counts().Unreachable.Count > 0
	})

	u.wantFiles("config.toml", "memory.db", "index/current", "vault/index.md", "vault/notes/*.md", "vault/*/*/notes/*.md",
		"logs/daemon.log", "logs/stderr.log", "run/service", "run/supervisor.lock", "run/install.lock",
		"spool/paused.json", "spool/forgotten/*", "spool/[0-9]*", "spool/*.count",
		"install.json", "wiring.json", "roots.json", "backups/*", "on-demand.stopped")
	if out := u.cli(0, "uninstall", "--purge", "--yes"); strings.Contains(out, "not ours") {
		t.Errorf("the purge did not know all of our files:\n%s", out)
	}
	u.unchangedSince(before, "")
}

// wantFiles wants a match in the home for each pattern.
func (u installer) wantFiles(patterns ...string) {
	u.t.Helper()
	for _, pattern := range patterns {
		if matches, _ := fs.Glob(os.DirFS(u.Home), pattern); len(matches) == 0 {
			u.t.Errorf("the home has no %s", pattern)
		}
	}
}

func TestPurgeSparesStrangersFiles(t *testing.T) {
	t.Parallel()
	u := newInstaller(t)
	for _, name := range []string{"notes.md", "logs/app.log", "backups/photos.tar", "vault/diary.md", "run/x.pid", "index/cards.txt", "index/1/a.txt", "index/2", "index/2024/b.txt", "index/old/c.txt"} {
		u.put("shared/"+name, "theirs")
	}
	u.Home, u.Env = u.at("shared"), append(u.Env, "AFORESAID_HOME="+u.at("shared"))
	before := u.snapshot("")
	u.cli(0, "install", "--agent", "claude")
	u.cli(0, "reindex")
	u.says(u.cli(0, "uninstall", "--purge", "--yes"), "not ours")
	u.unchangedSince(before, "")
}

func TestUninstallNeedsNoRecord(t *testing.T) {
	t.Parallel()
	u := newInstaller(t)
	const original = "{\n    // mine\n    \"theme\": \"dark\" // too\n}\n"
	u.put(".gemini/settings.json", original)
	u.cli(0, "install", "--agent", "gemini", "--agent", "copilot", "--no-service")
	u.must(u.Stop())
	u.must(os.RemoveAll(u.Home))
	u.cli(0, "uninstall")
	if _, err := os.Stat(u.at(hookFiles["copilot"][0])); err == nil || u.text(".gemini/settings.json") != original {
		t.Errorf("Copilot's file: %v; Gemini's:\n%s", err, u.text(".gemini/settings.json"))
	}
}

func TestInstallFollowsProfilesProjectsAndFlags(t *testing.T) {
	t.Parallel()
	u := newInstaller(t)
	tr := u.claude("in a profile")
	u.must(tr.Append(exchanges(tr, 1, 2)))
	u.must(os.Rename(u.at(".claude"), u.at("work")))
	u.put("ledger/README", "")
	before, plain := u.snapshot(""), u.Env
	u.cli(0, "install", "--no-service")
	u.Env = append(slices.Clone(plain), "CLAUDE_CONFIG_DIR="+u.at("work"))
	u.says(u.cli(0, "install", "--no-service", "--tool-hooks"), "2 exchanges")
	u.Env = plain
	u.cli(0, "install", "--agent", "codex", "--project", "ledger")
	u.cli(0, "install")
	if got := [2]int{len(u.wired("work/settings.json")), len(u.wired("ledger/.codex/hooks.json"))}; got != [2]int{8, 6} {
		t.Errorf("events wired: %v", got)
	}
	u.cli(0, "install", "--tool-hooks=false")
	u.cli(0, "uninstall", "--agent", "codex")
	if _, err := os.Stat(u.at("ledger/.codex")); err == nil || len(u.wired("work/settings.json")) != 6 || !rpc.Running(u.Home) {
		t.Error("uninstall --agent did too much or too little")
	}
	u.cli(2, "install", "--agent", "clod")
	u.cli(2, "uninstall", "--purge", "--agent", "codex")
	u.cli(1, "install", "--project", "nowhere")
	u.cli(0, "uninstall", "--purge", "--yes")
	u.unchangedSince(before, "")
}

func TestInstallThroughALinkSurvivesAnUpgrade(t *testing.T) {
	for name, links := range map[string]map[string]string{
		"folder":   {"bin": ""},
		"programs": {"bin/aforesaid": "aforesaid", "bin/aforesaid-hook": "aforesaid-hook"},
		"cli only": {"bin/aforesaid": "aforesaid"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newInstaller(t)
			built := u.Binaries
			point := func(version string) {
				u.unpack(built, version, version)
				for link, target := range links {
					_ = os.Remove(u.at(link))
					u.must(os.MkdirAll(filepath.Dir(u.at(link)), 0o700))
					u.must(os.Symlink(filepath.Join(u.at(version), target), u.at(link)))
				}
			}
			u.writeFact()
			point("v1")
			u.CLI = u.at("bin/aforesaid")
			u.cli(0, "install")
			settings, old := u.text(".claude/settings.json"), u.status()
			prompt := u.wired(".claude/settings.json")["UserPromptSubmit"][0].Command

			point("v2")
			u.must(os.RemoveAll(u.at("v1")))
			u.recallsThrough(prompt, "UserPromptSubmit")
			u.cli(0, "install")
			if now := u.status(); now.Build == old.Build || u.text(".claude/settings.json") != settings {
				t.Errorf("want a new daemon and the same hooks; build %s became %s", old.Build, now.Build)
			}
			u.must(u.Kill())
			u.recallsThrough(prompt, "UserPromptSubmit")
			u.healthy()

			// With the link gone, only the program behind it is left to ask.
			linked := u.CLI
			u.must(os.Rename(u.at("bin"), u.at("away")))
			u.CLI = u.at("v2/aforesaid")
			u.finds(doctor.Fail, "service:", linked, "aforesaid install")
			if name != "cli only" { // there the stub is a copy
				u.finds(doctor.Fail, "claude hooks:", "dead path", "aforesaid install")
			}
			u.cli(0, "install")
			u.healthy()
			u.must(os.Rename(u.at("away"), u.at("bin")))
			u.cli(0, "uninstall")
			u.read(linked) // not ours to delete
		})
	}
}

func TestInstalledHooksInAnAwkwardFolder(t *testing.T) {
	u := newInstaller(t)
	awkward := u.at("Jo O'Neil & 50% $HOME")
	u.must(os.Mkdir(awkward, 0o700))
	w, err := world.New(u.Binaries, awkward)
	u.must(err)
	t.Cleanup(func() { u.must(w.Close()) })
	// The race detector cannot parse a log path with a quote in it.
	w.Env = append(w.Env, u.Env[slices.IndexFunc(u.Env, func(pair string) bool { return strings.HasPrefix(pair, "GORACE=") })])
	u.World = w
	u.writeFact()
	u.cli(0, "install", everyAgent)

	u.finds(doctor.OK, "gemini mcp:", "offers 4 tools")
	if exe := u.status().Executable; exe != u.at(".local/bin/aforesaid") {
		t.Errorf("the daemon runs %s", exe)
	}
	timeouts := map[string]int{"claude": 5, "codex": 3, "gemini": 5000, "qwen": 5000, "copilot": 5, "cursor": 5}
	for agent, file := range hookFiles {
		hooks := u.wired(file[0])
		for event, list := range hooks {
			if got := list[0].Timeout + list[0].TimeoutSec; got != timeouts[agent] || len(hooks) != 6 {
				t.Errorf("%s %s: timeout %d, among %d events", agent, event, got, len(hooks))
			}
		}
		u.recallsThrough(hooks[file[1]][0].Command, file[1])
	}

	u.must(os.Remove(u.at(".local/bin/aforesaid-hook")))
	for agent, file := range hookFiles {
		for event, list := range u.wired(file[0]) {
			if out := u.shell(list[0].Command, u.question(event)); out != "" {
				t.Errorf("with no stub, %s %s printed %q", agent, event, out)
			}
		}
	}
}

func TestPluginFindsTheStubOrStaysSilent(t *testing.T) {
	u := newInstaller(t)
	u.writeFact()
	u.put("plugin.json", string(u.read(filepath.Join(testenv.Checkout(), "hooks", "hooks.json"))))
	prompt := u.wired("plugin.json")["UserPromptSubmit"][0].Command
	u.Env = append(u.Env, "PATH=/bin", "CLAUDE_PLUGIN_ROOT="+testenv.Checkout())
	if out := u.shell(prompt, u.question("UserPromptSubmit")); out != "" {
		t.Errorf("before any install it printed %q", out)
	}
	u.cli(0, "install", "--agent", "pi")
	u.recallsThrough(prompt, "UserPromptSubmit")
	u.cli(0, "install")
	if !slices.Equal(slices.Sorted(maps.Keys(u.wired("plugin.json"))), slices.Sorted(maps.Keys(u.wired(".claude/settings.json")))) {
		t.Error("the plugin and install wire different events")
	}

	u.recallsThrough(u.wired(".claude/settings.json")["UserPromptSubmit"][0].Command, "UserPromptSubmit")
	if out := u.shell(prompt, u.question("UserPromptSubmit")); out != "" {
		t.Errorf("the plugin answered beside the installed hook: %s", out)
	}
}

func TestDoctorStartsTheMCPServer(t *testing.T) {
	t.Parallel()
	u := newInstaller(t)
	u.says(u.cli(0, "install", "--agent=claude,codex", "--no-service"), "MCP server added")
	u.finds(doctor.OK, "codex mcp:", "offers 4 tools")
	u.cli(0, "uninstall", "--agent=codex")
	good := u.text(".claude.json")
	u.put("old/aforesaid", "#!/bin/sh\necho unknown command >&2\n")
	u.must(os.Chmod(u.at("old/aforesaid"), 0o700))
	for _, c := range []struct{ from, to, result, finding string }{
		{".local/bin", "gone", doctor.Fail, "dead path"},
		{".local/bin", "old", doctor.Fail, "did not start"},
		{u.Home, u.UserHome, doctor.Warn, "another home"},
		{"mcpServers", "others", doctor.Warn, "no server"},
	} {
		u.put(".claude.json", strings.Replace(good, c.from, c.to, 1))
		u.finds(c.result, "claude mcp:", c.finding, "aforesaid install --agent claude")
	}
	u.put(".claude.json", good)
	u.says(u.cli(0, "install", "--no-service", "--no-mcp"), "MCP server removed")
	if out := u.cli(0, "doctor"); strings.Contains(out, "no server") {
		t.Errorf("doctor misses a server that was declined:\n%s", out)
	}
}

// With a version, Claude Code keeps its copy of the plugin until someone raises that.
func TestThePluginIsVersionedByItsCommit(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"plugin.json", "marketplace.json"} {
		manifest, err := os.ReadFile(filepath.Join(testenv.Checkout(), ".claude-plugin", name))
		if err != nil || strings.Contains(string(manifest), `"version"`) {
			t.Errorf("%s names a version: %v", name, err)
		}
	}
}
