package rpc

import (
	"slices"
	"time"
)

// InitializeResult describes the daemon.
type InitializeResult struct {
	Name         string       `json:"name"`
	Version      string       `json:"version"`
	Protocol     int          `json:"protocol"`
	Capabilities Capabilities `json:"capabilities"`
}

// Capabilities lists what the daemon can do.
type Capabilities struct {
	Methods       []string `json:"methods"`
	Notifications []string `json:"notifications"`
}

// StopResult names the process that is about to exit.
type StopResult struct {
	PID int `json:"pid"`
}

// StatusResult is the daemon's state.
type StatusResult struct {
	Version string `json:"version"`
	PID     int    `json:"pid"`
	Home    string `json:"home"`
	// Executable is the daemon's program, and Build identifies that file as it
	// was when the daemon started.
	Executable string `json:"executable"`
	Build      string `json:"build"`
	Goroutines int    `json:"goroutines"`
	// HeapBytes is what was live at the last garbage collection.
	HeapBytes uint64 `json:"heap_bytes"`
	// Outage is set while the daemon cannot use its database. The counts below are then zero.
	Outage *Outage `json:"outage,omitempty"`

	Sessions int `json:"sessions"`
	// Exchanges counts an exchange that forks share once.
	Exchanges    int `json:"exchanges"`
	Observations int `json:"observations"`
	// SkippedLines counts malformed and oversized transcript lines.
	SkippedLines int      `json:"skipped_lines"`
	Import       Progress `json:"import"`
	// Semantic is set while there is an embedder, and Reranker while its download runs or has failed.
	Semantic *Semantic `json:"semantic,omitempty"`
	Reranker *Model    `json:"reranker,omitempty"`
	// Pauses are those in force.
	Pauses   []Pause  `json:"pauses"`
	Sources  []Source `json:"sources"`
	Delivery Delivery `json:"delivery"`
	// Drifted lists the transcripts that grow with each prompt but yield no
	// message. Warnings has them too.
	Drifted  []string `json:"drifted,omitempty"`
	Warnings []string `json:"warnings"`
	// Harmless has those of Warnings that need no action, such as a skipped line.
	Harmless []string `json:"harmless,omitempty"`
	// Remotes have their trouble in Warnings too.
	Remotes []Remote `json:"remotes,omitempty"`
}

// Problems returns the warnings that need action.
func (s StatusResult) Problems() []string {
	return slices.DeleteFunc(slices.Clone(s.Warnings), func(warning string) bool { return slices.Contains(s.Harmless, warning) })
}

// Delivery counts what became of hook events: the delivered ones since the
// daemon started, and the rest since the home was made.
type Delivery struct {
	Delivered    Tally `json:"delivered"`
	Saturated    Tally `json:"saturated"`
	Unreachable  Tally `json:"unreachable"`
	Failed       Tally `json:"failed"`
	Unauthorized Tally `json:"unauthorized"`
	// Dropped counts the events that the spool gave up, and Spooled those that wait in it.
	Dropped Tally `json:"dropped"`
	Spooled int   `json:"spooled"`
}

// Tally is how often something has happened, and when and why it last did.
type Tally struct {
	Count  int       `json:"count"`
	Last   time.Time `json:"last,omitzero"`
	Reason string    `json:"reason,omitempty"`
}

// Progress reports the reading and indexing that is under way. The totals
// start again from zero once the daemon has caught up.
type Progress struct {
	Active     bool  `json:"active"`
	FilesDone  int   `json:"files_done"`
	FilesTotal int   `json:"files_total"`
	BytesDone  int64 `json:"bytes_done"`
	BytesTotal int64 `json:"bytes_total"`
	// Unindexed counts memories that are stored but not yet searchable.
	Unindexed int `json:"unindexed"`
}

// Source is a folder in which the daemon looks for history.
type Source struct {
	// Agent is empty for a folder that may hold any format.
	Agent  string `json:"agent"`
	Path   string `json:"path"`
	Exists bool   `json:"exists"`
	Files  int    `json:"files"`
}
