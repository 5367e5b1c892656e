package rpc

import "time"

// Project is a body of work whose sessions share recall.
type Project struct {
	ID        string `json:"id"`
	Workspace string `json:"workspace"`
	Name      string `json:"name"`
	// Root is where it was last seen.
	Root      string    `json:"root"`
	Sessions  int       `json:"sessions"`
	Exchanges int       `json:"exchanges"`
	Updated   time.Time `json:"updated,omitzero"`
}

// ProjectListResult lists projects, most recently used first.
type ProjectListResult struct {
	Projects []Project `json:"projects"`
}

// ProjectShowParams names a directory, and paths to test against its rules.
type ProjectShowParams struct {
	Dir string `json:"dir"`
	// Paths are absolute, or relative to Dir.
	Paths []string `json:"paths,omitempty"`
}

// ProjectShowResult is what is in force in a directory.
type ProjectShowResult struct {
	Dir string `json:"dir"`
	// Project has no ID until something is stored for it.
	Project  Project `json:"project"`
	Strategy string  `json:"strategy"`
	// ScopeMarker and CaptureMarker are the files that decide, if any do.
	ScopeMarker   string   `json:"scope_marker,omitempty"`
	CaptureMarker string   `json:"capture_marker,omitempty"`
	IgnorePaths   []string `json:"ignore_paths"`
	// Capture is "on", "paused", "disabled" by a marker, "excluded" by the
	// settings, or "held" until a marker is fixed. Reason says more.
	Capture string        `json:"capture"`
	Reason  string        `json:"reason,omitempty"`
	Paths   []PathVerdict `json:"paths"`
}

// PathVerdict says whether a tool call that names Path would be dropped.
type PathVerdict struct {
	Path    string `json:"path"`
	Ignored bool   `json:"ignored"`
	Rule    string `json:"rule,omitempty"`
}

// PauseParams names one project or one session; with neither, everything.
type PauseParams struct {
	// Project is a name, an id or an absolute directory.
	Project   string `json:"project,omitempty"`
	SessionID string `json:"session_id,omitempty"`
	// All makes capture/resume lift every pause.
	All bool `json:"all,omitempty"`
}

// PauseResult lists the pauses now in force.
type PauseResult struct {
	// Changed is false if things were as asked already.
	Changed bool    `json:"changed"`
	Pauses  []Pause `json:"pauses"`
}

// Pause is of a project, a session, or with neither of everything.
type Pause struct {
	Project   string    `json:"project,omitempty"`
	SessionID string    `json:"session_id,omitempty"`
	Since     time.Time `json:"since"`
}

// ForgetParams names what to erase, in exactly one of three ways. Like every
// destructive method's, it may have no unknown field.
type ForgetParams struct {
	IDs       []string `json:"ids,omitempty"`
	SessionID string   `json:"session_id,omitempty"`
	// Query selects the memories that have all of its words.
	Query string `json:"query,omitempty"`
	// Check has words to look for afterwards, and is Query by default. Given alone, it
	// erases no memory, but wipes what edits have left behind in the files.
	Check string `json:"check,omitempty"`
	// Confirm must be set for anything to change; without it, the result is a preview.
	Confirm bool `json:"confirm,omitempty"`
}

// PurgeParams names a project to erase.
type PurgeParams struct {
	// Project is a name, an id or an absolute directory.
	Project string `json:"project"`
	Confirm bool   `json:"confirm,omitempty"`
}

// Erasure is what was, or would be, erased.
type Erasure struct {
	// Done is false for a preview.
	Done bool `json:"done"`
	// IDs has every memory, copies in forks included.
	IDs      []string `json:"ids"`
	Sessions int      `json:"sessions"`
	// Sample shows the first few, in a preview only.
	Sample []Hit `json:"sample"`
	// Along counts by kind those of IDs that were not asked for, but repeat or quote one that was.
	Along map[string]int `json:"along,omitempty"`
	// Revived has the superseded notes that become current, since all their later versions go.
	Revived []Hit    `json:"revived,omitempty"`
	Project *Project `json:"project,omitempty"`
	// Remains says where the checked words, or a purged project's folder, are still
	// found. A preview has it only if no memory matches.
	Remains []Remnant `json:"remains,omitempty"`
}

// Remnant is text that an erasure has left, in some memories or else in a file.
type Remnant struct {
	Text     string `json:"text"`
	Memories int    `json:"memories,omitempty"`
	File     string `json:"file,omitempty"`
	Reason   string `json:"reason"`
}

// MoveParams gives a project a new place or new names. At least one is needed.
type MoveParams struct {
	// Project is a name, an id or an absolute directory, which may be gone.
	Project string `json:"project"`
	// To is an absolute directory. History already there is merged in.
	To        string `json:"to,omitempty"`
	Name      string `json:"name,omitempty"`
	Workspace string `json:"workspace,omitempty"`
	Confirm   bool   `json:"confirm,omitempty"`
}

// MoveResult is what was, or would be, changed.
type MoveResult struct {
	Done   bool     `json:"done"`
	Before Project  `json:"before"`
	After  Project  `json:"after"`
	Merged *Project `json:"merged,omitempty"`
}
