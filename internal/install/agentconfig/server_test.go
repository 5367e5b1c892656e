package agentconfig

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pelletier/go-toml/v2"

	"aforesaid/internal/agent"
	"aforesaid/internal/base/disk"
)

// registered reads our server with parsers that make no edits.
func registered(t *testing.T, file string) map[string]any {
	t.Helper()
	var settings struct {
		Servers map[string]map[string]any `json:"mcpServers" toml:"mcp_servers"`
	}
	parse := json.Unmarshal
	if filepath.Ext(file) == ".toml" {
		parse = toml.Unmarshal
	}
	if err := parse([]byte(disk.Text([]byte(read(file)))), &settings); err != nil {
		t.Fatalf("%v:\n%s", err, read(file))
	}
	return settings.Servers[serverName]
}

func wantServer(t *testing.T, file string, opts Options) {
	t.Helper()
	if got := registered(t, file); got["command"] != opts.CLI || !reflect.DeepEqual(got["args"], []any{"mcp", "--home", opts.Home.String()}) {
		t.Errorf("%s has %v", file, got)
	}
}

func TestEachAgentGetsTheServerInItsOwnFile(t *testing.T) {
	for name, files := range map[string][2]string{
		"claude":  {".claude.json", ".mcp.json"},
		"codex":   {".codex/config.toml", ".codex/config.toml"},
		"gemini":  {".gemini/settings.json", ".gemini/settings.json"},
		"qwen":    {".qwen/settings.json", ".qwen/settings.json"},
		"copilot": {".copilot/mcp-config.json", ".github/mcp.json"},
		"cursor":  {".cursor/mcp.json", ".cursor/mcp.json"},
	} {
		opts, hooks := sandbox(t, name)
		user, project := filepath.Dir(opts.CLI), t.TempDir()
		for i, dir := range []string{user, project} {
			opts.Project = []string{"", project}[i]
			apply(t, Install(opts))
			wantServer(t, filepath.Join(dir, files[i]), opts)
			for _, c := range Install(opts) {
				if c.Changed() {
					t.Errorf("a second install changes %s", c.File)
				}
			}
		}
		opts.Project, opts.NoServer = "", true
		apply(t, Install(opts))
		if report := inspect(opts.Home, hooks); report.Server.isOurs() || len(report.Hooks) < 5 || len(report.Missing) > 0 {
			t.Errorf("without the server: %+v", report)
		}
		apply(t, Uninstall(Options{Home: opts.Home}))
		for dir, want := range map[string]int{user: 1, project: 0} {
			if left, _ := os.ReadDir(dir); len(left) != want {
				t.Errorf("%s left %v", name, left)
			}
		}
	}
}

func TestCodexSettingsKeepTheirBytes(t *testing.T) {
	for _, original := range []string{
		"", "model = 'x'", "# only a comment\n", "a = 1\n\n\n", "a = nan\r\n[b]\r\nc = 2", "\ufeffa = 'é'\r\n",
		"\xff\xfea\x00=\x001\x00\n\x00",
		"mcp_servers.other.command = 'x'\n",
		"[mcp_servers]\nother = { command = 'x' } # mine\n",
		"note = '''\n[mcp_servers.aforesaid]\ncommand = 'aforesaid'\n'''\n[[skills]]\nat = 2026-01-02T03:04:05+02:00\n",
	} {
		opts, _ := sandbox(t, "codex")
		opts.CLI = filepath.Join(t.TempDir(), "it's é", "aforesaid")
		file := serversFile(agent.Find("codex"), "")
		write(t, file, original)
		apply(t, Install(opts))
		if wantServer(t, file, opts); !strings.HasPrefix(read(file), original) {
			t.Errorf("%q became %q", original, read(file))
		}
		// With no backup to restore, the edit itself must be undone.
		if err := os.RemoveAll(opts.Home.String()); err != nil {
			t.Fatal(err)
		}
		if apply(t, Uninstall(Options{Home: opts.Home})); read(file) != original {
			t.Errorf("%q came back as %q", original, read(file))
		}
	}
}

func TestCodexServerIsCorrectedAndRemovedInPlace(t *testing.T) {
	const before, after = "model = 'x'\n", "\n# trust\n[hooks.state.a]\ntrusted_hash = 'h'\n"
	opts, _ := sandbox(t, "codex")
	file := serversFile(agent.Find("codex"), "")
	write(t, file, before+"\n[ mcp_servers . \"aforesaid\" ]\n  command = '/old/aforesaid' # here\nargs = [\n  'mcp', # ]\n]\ntool_timeout_sec = 9\n"+
		after+"\n[mcp_servers.aforesaid.tools.get]\napproval_mode = 'approve'\n")
	apply(t, Install(opts))
	if wantServer(t, file, opts); !strings.Contains(read(file), "\" # here\n") || registered(t, file)["tool_timeout_sec"] != int64(9) {
		t.Errorf("got:\n%s", read(file))
	}
	if apply(t, Uninstall(Options{Home: opts.Home})); read(file) != before+after {
		t.Errorf("got:\n%s", read(file))
	}
}

func TestServersThatAreNotOursToEditStay(t *testing.T) {
	for _, c := range [][3]string{
		{"codex", "a = 1\nb = \n", "line 2"},
		{"codex", "\nmcp_servers = { other = { command = 'x' } }\n", "line 2"},
		{"codex", "mcp_servers = 3\n", "cannot be edited"},
		{"codex", "[mcp_servers.aforesaid]\ncommand = 'ssh'\nargs = ['box', 'aforesaid', 'mcp']\n", ""},
		{"claude", `{"mcpServers": []}`, "should be an object"},
		{"claude", `{"numStartups": 3`, "ends too early"},
		{"claude", `{"mcpServers": {"aforesaid": {"url": "http://localhost:1"}}}`, ""},
	} {
		opts, _ := sandbox(t, c[0])
		file := serversFile(agent.Find(c[0]), "")
		write(t, file, c[1])
		change := Install(opts)[1]
		if change.Apply(); (change.Err == nil) != (c[2] == "") || !strings.Contains(fmt.Sprint(change.Err), c[2]) {
			t.Errorf("%q: %v", c[1], change.Err)
		}
		for _, change := range Uninstall(Options{Home: opts.Home}) {
			change.Apply()
		}
		if read(file) != c[1] {
			t.Errorf("%q became %q", c[1], read(file))
		}
	}
}

// The clock is synctest's, so the agent saves only once Apply is waiting for its lock.
func TestClaudeCodeMaySaveItsStateDuringAnInstall(t *testing.T) {
	synctest.Test(t, saveDuringAnInstall)
}

func saveDuringAnInstall(t *testing.T) {
	opts, _ := sandbox(t, "claude")
	file := serversFile(agent.Find("claude"), "")
	write(t, file, "{\n  \"numStartups\": 1\n}")
	changes := Install(opts)

	const saved = "{\n  \"numStartups\": 2\n}"
	if err := os.Mkdir(file+".lock", 0o700); err != nil {
		t.Fatal(err)
	}
	write(t, file, `{"numSt`)
	time.AfterFunc(200*time.Millisecond, func() {
		_ = os.WriteFile(file, []byte(saved), 0o600)
		_ = os.Remove(file + ".lock")
	})
	apply(t, changes)
	wantServer(t, file, opts)

	changes = Uninstall(Options{Home: opts.Home})
	write(t, file, strings.Replace(read(file), ": 2", ": 3", 1))
	apply(t, changes)
	if _, err := os.Stat(file + ".lock"); err == nil || read(file) != strings.Replace(saved, "2", "3", 1) {
		t.Errorf("the lock: %v; the file:\n%s", err, read(file))
	}
}

func TestAProfileOfClaudeCodeHasItsOwnServer(t *testing.T) {
	opts, usual := sandbox(t, "claude")
	profile := t.TempDir()
	for _, dir := range []string{"", profile} {
		t.Setenv("CLAUDE_CONFIG_DIR", dir)
		apply(t, Install(opts))
	}
	wantServer(t, filepath.Join(profile, ".claude.json"), opts)
	for _, dir := range []string{"", profile} {
		t.Setenv("CLAUDE_CONFIG_DIR", dir)
		for _, hooks := range []string{usual, filepath.Join(profile, "settings.json")} {
			if report := inspect(opts.Home, hooks); !report.Server.isOurs() {
				t.Errorf("from profile %q: %+v", dir, report)
			}
		}
	}
}
