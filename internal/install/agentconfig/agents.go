// Package agentconfig puts our hooks and our MCP server into agents' settings, finds
// them there, and takes them out again.
package agentconfig

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"aforesaid/internal/base/paths"
)

// An agent is one client's way of declaring hooks.
type agent struct {
	name, title string
	programs    []string
	// dir is the settings folder. The variable dirEnv replaces it, and baseEnv
	// replaces only its "~".
	dir, dirEnv, baseEnv string
	// userFile is in dir, and projectFile in a project. An agent without hooks has neither.
	userFile, projectFile string
	// userServers and projectServers are their like for MCP servers, where those have a file of their own.
	userServers, projectServers string
	// serverExtras are the keys that a server needs beside its command.
	serverExtras Server
	// events are session start, prompt, end of turn, pre-compaction and session end.
	events, toolEvents []string
	layout             layout
	// timeout is in the agent's own unit. The stub needs a quarter of a second.
	timeout int
	// windowsShell runs its commands on Windows.
	windowsShell shell
	// namesEvent is set where a payload may not say which event it is for.
	namesEvent bool
	// onlyKeys, if set, are all the top-level keys that the agent tolerates.
	onlyKeys []string
	// untrusted, if set, returns a test for hooks that the user has yet to approve.
	untrusted func(dir, file string) func(entry) bool
	advice    string
}

// A layout is the shape of a hooks file.
type layout int

const (
	// grouped is {"hooks": {EVENT: [{"hooks": [{"command": …}]}]}}.
	grouped layout = iota
	// flat is {"version": 1, "hooks": {EVENT: [{"command": …}]}}.
	flat
	// perShell is flat, with "bash" and "powershell" in place of "command".
	perShell
)

var (
	claudeEvents     = []string{"SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd"}
	claudeToolEvents = []string{"PreToolUse", "PostToolUse", "PostToolUseFailure"}
)

var agents = []agent{
	{
		name: "claude", title: "Claude Code", programs: []string{"claude"},
		dir: "~/.claude", dirEnv: "CLAUDE_CONFIG_DIR", userFile: "settings.json", projectFile: ".claude/settings.local.json",
		userServers: claudeState, projectServers: ".mcp.json", serverExtras: Server{Type: "stdio"},
		events: claudeEvents, toolEvents: claudeToolEvents, timeout: 5, windowsShell: posix,
	},
	{
		name: "codex", title: "Codex", programs: []string{"codex"},
		dir: "~/.codex", dirEnv: "CODEX_HOME", userFile: "hooks.json", projectFile: ".codex/hooks.json",
		userServers: "config.toml", projectServers: ".codex/config.toml",
		// Codex warns of a longer timeout at SessionEnd. Changing it revokes the user's trust.
		events: claudeEvents, toolEvents: []string{"PreToolUse", "PostToolUse"}, timeout: 3, windowsShell: powerShell,
		onlyKeys: []string{"hooks", "description"}, untrusted: codexUntrusted,
		advice: "Start codex and trust the new hooks when it asks, or under /hooks; until then it skips them. " +
			"Old versions, such as 0.118, need codex_hooks = true under [features] in config.toml instead.",
	},
	{
		name: "gemini", title: "Gemini CLI", programs: []string{"gemini"},
		dir: "~/.gemini", baseEnv: "GEMINI_CLI_HOME", userFile: "settings.json", projectFile: ".gemini/settings.json",
		events:     []string{"SessionStart", "BeforeAgent", "AfterAgent", "PreCompress", "SessionEnd"},
		toolEvents: []string{"BeforeTool", "AfterTool"}, timeout: 5000, windowsShell: powerShell,
		advice: "Trust each project's folder when gemini asks; it runs no hooks in other folders.",
	},
	{
		name: "qwen", title: "Qwen Code", programs: []string{"qwen"},
		dir: "~/.qwen", dirEnv: "QWEN_HOME", userFile: "settings.json", projectFile: ".qwen/settings.json",
		// Old versions count milliseconds, and new ones do for 1000 and over.
		events: claudeEvents, toolEvents: claudeToolEvents, timeout: 5000, windowsShell: namedPowerShell,
	},
	{
		name: "copilot", title: "Copilot CLI", programs: []string{"copilot"},
		dir: "~/.copilot", dirEnv: "COPILOT_HOME", userFile: "hooks/" + ownFile, projectFile: ".github/hooks/" + ownFile,
		userServers: "mcp-config.json", projectServers: ".github/mcp.json", serverExtras: Server{Type: "local", Tools: []string{"*"}},
		events: claudeEvents, toolEvents: claudeToolEvents, layout: perShell, timeout: 5, namesEvent: true,
	},
	{
		name: "cursor", title: "Cursor", programs: []string{"cursor", "cursor-agent"},
		dir: "~/.cursor", userFile: "hooks.json", projectFile: ".cursor/hooks.json",
		userServers: "mcp.json", projectServers: ".cursor/mcp.json", serverExtras: Server{Type: "stdio"},
		events:     []string{"sessionStart", "beforeSubmitPrompt", "stop", "preCompact", "sessionEnd"},
		toolEvents: []string{"preToolUse", "postToolUse", "postToolUseFailure"},
		layout:     flat, timeout: 5, windowsShell: powerShell, namesEvent: true,
		advice: "Restart Cursor and check that it lists the hooks. They follow its documented format, but have not been run against it.",
	},
	{name: "pi", title: "pi", programs: []string{"pi"}, dir: "~/.pi/agent", dirEnv: "PI_CODING_AGENT_DIR"},
}

// ownFile is the name of a hooks file that we share with nobody.
const ownFile = "aforesaid.json"

// Agents lists the names of the agents that install knows.
func Agents() (names []string) {
	for _, a := range agents {
		names = append(names, a.name)
	}
	return names
}

// Title returns the name that an agent's makers give it.
func Title(name string) string { return cmp.Or(find(name).title, name) }

// Advice says what the user must still do before an agent runs new hooks, if anything.
func Advice(name string) string { return find(name).advice }

// HasHooks is false for an agent whose transcripts are all that we use.
func HasHooks(name string) bool { return find(name).userFile != "" }

// Present reports whether an agent's folder exists or its program is on PATH.
func Present(name string) bool {
	a := find(name)
	if info, err := os.Stat(a.folder()); err == nil && info.IsDir() {
		return true
	}
	return slices.ContainsFunc(a.programs, func(program string) bool {
		_, err := exec.LookPath(program)
		return err == nil
	})
}

// find returns the zero agent, which has no hooks, for an unknown name.
func find(name string) agent {
	for _, a := range agents {
		if a.name == name {
			return a
		}
	}
	return agent{}
}

// folder is empty if the user's own folder is unknown.
func (a agent) folder() string {
	dir := cmp.Or(os.Getenv(a.dirEnv), a.dir)
	if base := os.Getenv(a.baseEnv); base != "" {
		dir = strings.Replace(dir, "~", base, 1)
	}
	if dir = paths.Expand(dir); dir == "" || strings.HasPrefix(dir, "~/") {
		return ""
	}
	dir, _ = filepath.Abs(dir)
	return dir
}

// file returns a project's hooks file, or the user's for "". It is empty if there can be none.
func (a agent) file(project string) string { return a.locate(project, a.userFile, a.projectFile) }

// serverFile is file for MCP servers.
func (a agent) serverFile(project string) string {
	path := a.locate(project, cmp.Or(a.userServers, a.userFile), cmp.Or(a.projectServers, a.projectFile))
	if filepath.Base(path) == claudeState && os.Getenv(a.dirEnv) == "" {
		return filepath.Join(filepath.Dir(a.folder()), claudeState)
	}
	return path
}

func (a agent) locate(project, userFile, projectFile string) string {
	switch dir := a.folder(); {
	case userFile == "":
	case project != "":
		return filepath.Join(project, projectFile)
	case dir != "":
		return filepath.Join(dir, userFile)
	}
	return ""
}
