package agentconfig

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"aforesaid/internal/base/paths"
)

// Report is the state of one hooks file.
type Report struct {
	// File is empty for an agent that has no hooks.
	Agent, File string
	// Project is empty for the user's own settings.
	Project string
	// Present is set if the agent is on this machine.
	Present bool
	// Err is why the file cannot be read or wired.
	Err   error
	Hooks []Hook
	// Missing are the events that install wires and the file lacks.
	Missing []string
	// OtherHome is set if all of Hooks serve another home, which exists.
	OtherHome string
	// ServerFile is where the same profile or project keeps its MCP servers.
	// Server is the one there with our name, and ServerErr why that is unknown.
	ServerFile string
	Server     Server
	ServerErr  error
}

// Hook is one of our entries.
type Hook struct {
	// Event is the agent's own name for it.
	Event string
	// Command is for sh, or on Windows for PowerShell (Claude Code: Git Bash).
	Command string
	// Stub and Home are the paths that Command names. Home may be empty.
	Stub, Home string
	// Untrusted is set if the agent skips the hook until the user approves it.
	Untrusted bool
}

// Inspect reads every agent's user-level file, and the other files that
// installs for this home have wired.
func Inspect(home paths.Home) (reports []Report) {
	for _, a := range agents {
		files := knownFiles(home, []string{a.name}, "")
		if len(files) == 0 {
			reports = append(reports, Report{Agent: a.name, Present: Present(a.name)})
		}
		for _, r := range files {
			if r.ServerOnly {
				continue
			}
			c, file := open(home, r)
			if c.Err == nil && !c.read.Exists() && r.File != a.file("") {
				continue // the project or profile is gone
			}
			report := Report{Agent: a.name, File: r.File, Project: r.Project, Present: r.File != a.file("") || Present(a.name), Err: c.Err}
			if c.Err == nil {
				report.Err = a.check(file.doc)
				report.Hooks, report.Missing = a.describe(r, file.hooks())
				report.OtherHome = otherHome(file.homes(), home)
			}
			if c, file = open(home, a.serversBeside(r)); c.Err == nil {
				report.Server = file.server()
			}
			report.ServerFile, report.ServerErr = c.File, c.Err
			reports = append(reports, report)
		}
	}
	return reports
}

// serversBeside returns the file of MCP servers that goes with a file of hooks.
func (a agent) serversBeside(hooks record) record {
	servers := record{Agent: a.name, File: a.serverFile(hooks.Project), ServerOnly: true}
	if hooks.File != a.file(hooks.Project) { // another profile
		servers.File = strings.TrimSuffix(hooks.File, filepath.FromSlash(a.userFile)) + cmp.Or(a.userServers, a.userFile)
		// Claude Code's default profile keeps it outside its folder.
		if usual := paths.Expand(a.dir); a.userServers == claudeState && filepath.Dir(servers.File) == usual {
			servers.File = filepath.Join(filepath.Dir(usual), claudeState)
		}
	}
	return servers
}

func (a agent) describe(r record, entries []entry) (hooks []Hook, missing []string) {
	untrusted := func(entry) bool { return false }
	if a.untrusted != nil && r.Project == "" {
		untrusted = a.untrusted(filepath.Dir(r.File), r.File)
	} else if a.untrusted != nil {
		untrusted = a.untrusted(a.folder(), r.File)
	}
	missing = slices.Clone(a.events)
	for _, e := range entries {
		hooks = append(hooks, Hook{Event: e.event, Command: e.command, Stub: e.stub, Home: e.home, Untrusted: untrusted(e)})
		missing = slices.DeleteFunc(missing, func(event string) bool { return event == e.event })
	}
	return hooks, missing
}

// AwaitsTrust reports whether the file, as it was read, had hooks that the user
// has yet to approve.
func (c *Change) AwaitsTrust() bool {
	file, err := c.parse()
	if err != nil {
		return false
	}
	hooks, _ := file.agent.describe(c.record, file.hooks())
	return slices.ContainsFunc(hooks, func(h Hook) bool { return h.Untrusted })
}
