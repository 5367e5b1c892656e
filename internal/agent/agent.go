// Package agent describes the coding agents that we know, one row each. Beyond
// its row, an agent needs a reader in package transcript, and an entry in
// hooks/quirks.go only if its payloads are unusual.
package agent

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"aforesaid/internal/base/paths"
)

// An Agent is what we know of one client.
type Agent struct {
	// Name is the one in flags, settings and the database. Title is the makers' own.
	Name, Title string
	// Color marks the agent on the web page.
	Color string
	// Programs are its commands on PATH.
	Programs []string

	Commands  Commands
	Folders   Folders
	Hooks     Hooks
	Scripts   Scripts
	Servers   Servers
	Retention Retention
}

// Folders says where an agent keeps its files. The fields that end in Var name
// environment variables.
type Folders struct {
	// Config is the agent's folder, within the user's.
	Config string
	// ConfigVar replaces that folder, and UserVar only the user's folder above it.
	ConfigVar, UserVar string
	// Transcripts are the folders of its transcripts, within Config.
	Transcripts []string
	// DataVar replaces what lies above the one folder of transcripts. TranscriptsVar names that folder itself.
	DataVar, TranscriptsVar string
	// Elsewhere are the databases, and folders of transcripts, that lie outside Config.
	Elsewhere []Place
}

// Hooks says how an agent declares hooks, calls them and takes their answers.
type Hooks struct {
	// UserFile is within the agent's folder, and ProjectFile within a project.
	// An agent that has neither runs no hooks.
	UserFile, ProjectFile string
	// FileIsOurs is set if those files hold our hooks alone.
	FileIsOurs bool
	Layout     Layout
	// Plugin is the source of the file, for the Extension layout. It is in agentconfig/plugins.
	Plugin string
	// OnlyKeys, if set, are all the top-level keys that the agent tolerates in that file.
	OnlyKeys []string
	// Timeout is in the agent's own unit. The stub needs a quarter of a second.
	Timeout      int
	WindowsShell Shell
	// Name labels our hooks, for an agent that would otherwise show the whole command beside a notice.
	Name string
	// NeedsTrust is set if new hooks run only once the user has approved them.
	NeedsTrust bool
	// Advice is what the user must do before new hooks run.
	Advice string

	// Events are the names that install writes. Payloads may also use Claude Code's, or OtherEvents.
	Events, OtherEvents Events
	// FailureEvent is where the agent takes context after a failed command, if it does.
	// If that event is for every call, ShellTools is a matcher that narrows it.
	FailureEvent, ShellTools string
	// HidesExitStatus is set if that event does not say whether a command failed.
	HidesExitStatus bool
	// OmitsEventName is set if a payload may not say which event it is for.
	OmitsEventName bool
	// ContextKey holds injected text. Without one, the answer has Claude Code's shape.
	ContextKey string
	// ProceedKey, if set, is true in an answer that lets a prompt through.
	ProceedKey string
	// FollowUpKey holds a save request. Without one, the request blocks the stop.
	FollowUpKey string
	// StopContextSince is the first release that takes a save request as context,
	// which it does not show as an error. VersionVar tells a hook the release.
	StopContextSince, VersionVar string
	// ShowsNotice is set if the person is shown a systemMessage that comes with context.
	ShowsNotice bool
	// MaxBytes stays under the size at which the agent cuts injected text.
	MaxBytes int

	// NoStartAfterCompaction is set if no start hook follows a compaction.
	NoStartAfterCompaction bool
	// NamesTranscriptLate is set if there is a transcript even when a prompt's hook names none.
	NamesTranscriptLate bool
}

// Scripts says how a hook can tell a script's run of an agent from a person's.
type Scripts struct {
	// Variable, as KEY=value, is in the environment of a scripted run's hooks.
	Variable string
	// Package is a folder that holds the agent's program, where that is not named as in Programs.
	Package string
	// Args make the agent answer one prompt and exit. AppArgs make it serve an
	// app, in which a person works, and outrank the former.
	Args, AppArgs []string
	// WithoutInterface is set if any other run that shows no terminal interface is a script's, as with a piped prompt.
	WithoutInterface bool
}

// Events has an agent's name for each hook event, or "" where it has none.
type Events struct {
	SessionStart, Prompt, Stop, PreCompact, SessionEnd string
	ToolStart, ToolEnd, ToolFailure                    string
}

// A Layout is the shape of a hooks file.
type Layout int

const (
	// Grouped is {"hooks": {EVENT: [{"hooks": [{"command": …}]}]}}.
	Grouped Layout = iota
	// Flat is {"version": 1, "hooks": {EVENT: [{"command": …}]}}.
	Flat
	// PerShell is Flat, with "bash" and "powershell" in place of "command".
	PerShell
	// Extension is a TypeScript file of ours that calls the stub. Such an agent is given no MCP server.
	Extension
)

// A Shell runs hook commands.
type Shell int

const (
	// POSIX is sh.
	POSIX Shell = iota
	// GitBash is used where it is installed, and PowerShell elsewhere. An agent
	// that does so also takes hooks with NoShell.
	GitBash
	// NoShell is for a hook that names a program, and lists its arguments in "args".
	NoShell
	// PowerShell is used without being asked for.
	PowerShell
	// NamedPowerShell is used if the hook's "shell" key asks for it.
	NamedPowerShell
	// PipedPowerShell is PowerShell, with the command put at the end of a pipeline.
	PipedPowerShell
)

// Servers says how an agent declares MCP servers.
type Servers struct {
	// UserFile and ProjectFile are as in Hooks. Without them, the hooks' files are used.
	UserFile, ProjectFile string
	// InStateFile is set if UserFile also holds the agent's own state. That file
	// lies beside the agent's folder unless ConfigVar is set, and the agent
	// rewrites it under a lock.
	InStateFile bool
	// Type and Tools are what a server needs beside its command.
	Type  string
	Tools []string
	// Skills is the folder of skills, beside the user's hooks file.
	Skills string
	// ReadOnlyRules, in permissions.allow of the hooks file, spare the read-only tools a dialog.
	ReadOnlyRules []string
}

// Retention says where an agent's settings.json tells when it deletes
// transcripts. Keys are paths with dots, and are empty where it has none.
type Retention struct {
	// Setting is the key to show to the user.
	Setting string
	// AgeKey holds the age at which a transcript is deleted. AgeUnit is printed after it.
	AgeKey, DefaultAge, AgeUnit string
	// CountKey holds how many sessions are kept, and EnabledKey whether any is deleted.
	CountKey, EnabledKey string
}

// Find returns the agent with that name, or the zero Agent.
func Find(name string) Agent {
	if i := slices.IndexFunc(All, func(a Agent) bool { return a.Name == name }); i >= 0 {
		return All[i]
	}
	return Agent{}
}

// Names lists the agents' names.
func Names() (names []string) {
	for _, a := range All {
		names = append(names, a.Name)
	}
	return names
}

// FolderVars lists the environment variables that move any agent's files.
func FolderVars() (names []string) {
	for _, a := range All {
		names = append(names, a.Folders.ConfigVar, a.Folders.UserVar, a.Folders.DataVar, a.Folders.TranscriptsVar)
	}
	return nonEmpty(append(names, configHomeVar, dataHomeVar)...)
}

// Installable lists the agents that have a folder of their own.
func Installable() []Agent {
	return slices.DeleteFunc(slices.Clone(All), func(a Agent) bool { return a.Folders.Config == "" })
}

// HasHooks is false for an agent whose transcripts are all that we use.
func (a Agent) HasHooks() bool { return a.Hooks.UserFile != "" }

// TakesServers reports whether the agent can be given an MCP server.
func (a Agent) TakesServers() bool { return a.Hooks.Layout != Extension }

// Session lists the events that install always hooks.
func (e Events) Session() []string {
	return nonEmpty(e.SessionStart, e.Prompt, e.Stop, e.PreCompact, e.SessionEnd)
}

// Tools lists the events that install hooks on request.
func (e Events) Tools() []string { return nonEmpty(e.ToolStart, e.ToolEnd, e.ToolFailure) }

func nonEmpty(names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// ConfigDir returns the agent's folder, or "" if it has none or that cannot be known.
func (f Folders) ConfigDir(userDir string, getenv func(string) string) string {
	if f.Config == "" {
		return ""
	}
	usual := filepath.Join(cmp.Or(getenv(f.UserVar), "~"), f.Config)
	if name, ok := strings.CutPrefix(f.Config, ".config/"); ok && getenv(configHomeVar) != "" {
		usual = filepath.Join(getenv(configHomeVar), name)
	}
	return expand(userDir, cmp.Or(getenv(f.ConfigVar), usual))
}

// TranscriptDirs returns the folders of the agent's transcripts, and its databases, whether or not they exist.
func (f Folders) TranscriptDirs(userDir string, getenv func(string) string) (dirs []string) {
	base, names := f.ConfigDir(userDir, getenv), f.Transcripts
	if dir := getenv(f.TranscriptsVar); dir != "" {
		base, names = expand(userDir, dir), []string{"."}
	} else if dir := getenv(f.DataVar); dir != "" {
		base, names = expand(userDir, dir), []string{filepath.Base(names[0])}
	}
	for _, name := range names {
		if base != "" {
			dirs = append(dirs, filepath.Join(base, name))
		}
	}
	return append(dirs, f.placesElsewhere(userDir, getenv)...)
}

// expand returns "" for a path that needs the user's folder, if that is unknown.
func expand(userDir, path string) string {
	if userDir == "" && paths.HasTilde(path) {
		return ""
	}
	return paths.ExpandTo(userDir, path)
}
