package agentconfig

import (
	"path/filepath"
	"slices"

	"aforesaid/internal/agent"
	"aforesaid/internal/base/paths"
)

// Report is the state of one hooks file.
type Report struct {
	Agent agent.Agent
	File  string
	// Project is empty for the user's own settings.
	Project string
	// Present is set if the agent is on this machine.
	Present bool
	// Err is why the file cannot be read, or cannot take our hooks.
	Err   error
	Hooks []Hook
	// Missing are the events that install hooks and the file lacks.
	Missing []string
	// Outdated is set if the file is a plugin of ours that is not as install would write it.
	Outdated bool
	// OtherHome is set if all of Hooks serve another home, which exists.
	OtherHome string
	// ServerFile is where the same profile or project keeps its MCP servers.
	// Server is the one there with our name, and ServerErr why that is unknown.
	ServerFile string
	Server     Server
	ServerErr  error
}

// Hook is one of our hooks.
type Hook struct {
	// Event is the agent's own name for it.
	Event string
	// Command is for the agent's shell. With Args, it is a program and needs none.
	Command string
	Args    []string
	// Stub and Home are the paths that Command names. Home may be empty.
	Stub, Home string
	// Untrusted is set if the agent skips the hook until the user approves it.
	Untrusted bool
}

// Inspect reads every agent's user-level hooks file, and the others that
// installs for this home have edited.
func Inspect(home paths.Home) (reports []Report) {
	for _, r := range (Options{Home: home}).selectedFiles() {
		if r.ServerOnly {
			continue
		}
		hooks, file := open(home, r)
		a := hooks.Agent
		isUsual := r.File == hooksFile(a, "")
		if hooks.Err == nil && !hooks.onDisk.Exists() && !isUsual {
			continue // the project or profile is gone
		}
		report := Report{Agent: a, File: r.File, Project: r.Project, Present: !isUsual || Present(a), Err: hooks.Err}
		if hooks.Err == nil {
			report.Err = file.checkHooks()
			report.Hooks, report.Missing = file.describeHooks(r)
			report.Outdated = file.extension != nil && len(report.Hooks) > 0 && !file.extension.isCurrent(a)
			report.OtherHome = otherHome(file.homes(), home)
		}
		servers, file := open(home, record{Agent: a.Name, File: serversBeside(a, r), ServerOnly: true})
		report.ServerFile, report.ServerErr = servers.File, servers.Err
		if servers.Err == nil {
			report.Server = file.server()
		}
		reports = append(reports, report)
	}
	return reports
}

func (s *settings) describeHooks(r record) (hooks []Hook, missing []string) {
	untrusted := func(entry) bool { return false }
	if s.agent.Hooks.NeedsTrust && r.Project == "" {
		untrusted = codexUntrusted(filepath.Dir(r.File), r.File)
	} else if s.agent.Hooks.NeedsTrust {
		untrusted = codexUntrusted(configDir(s.agent), r.File)
	}
	missing = s.agent.Hooks.Events.Session()
	for _, e := range s.hooks() {
		e.Untrusted = untrusted(e)
		hooks = append(hooks, e.Hook)
		missing = slices.DeleteFunc(missing, func(event string) bool { return event == e.Event })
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
	hooks, _ := file.describeHooks(c.record)
	return slices.ContainsFunc(hooks, func(h Hook) bool { return h.Untrusted })
}
