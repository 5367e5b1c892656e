package wiring

import (
	"path/filepath"
	"slices"

	"aforesaid/internal/config"
	"aforesaid/internal/jsonedit"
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
func Inspect(home config.Home) (reports []Report) {
	for _, a := range agents {
		files := knownFiles(home, []string{a.name}, "")
		if len(files) == 0 {
			reports = append(reports, Report{Agent: a.name, Present: Present(a.name)})
		}
		for _, r := range files {
			c, doc := open(home, r)
			if c.Err == nil && !c.read.Exists() && r.File != a.file("") {
				continue // the project or profile is gone
			}
			report := Report{Agent: a.name, File: r.File, Project: r.Project, Present: r.File != a.file("") || Present(a.name), Err: c.Err}
			if c.Err == nil {
				report.Err = a.check(doc)
				report.Hooks, report.Missing = a.describe(r, a.entries(doc))
				report.OtherHome = otherHome(a.entries(doc), home)
			}
			reports = append(reports, report)
		}
	}
	return reports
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
	doc, err := jsonedit.Parse(c.File, c.Before)
	if err != nil {
		return false
	}
	a := find(c.Agent)
	hooks, _ := a.describe(c.record, a.entries(doc))
	return slices.ContainsFunc(hooks, func(h Hook) bool { return h.Untrusted })
}
