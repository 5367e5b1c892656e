package rpc

import "time"

// SessionListParams selects sessions, which come newest first.
type SessionListParams struct {
	// Cwd keeps only the sessions of that directory's project.
	Cwd string `json:"cwd,omitempty"`
	// Limit is the most sessions to return; zero means all.
	Limit int `json:"limit,omitempty"`
}

// SessionListResult is the result of SessionList.
type SessionListResult struct {
	Sessions []Session `json:"sessions"`
}

// Session is one conversation with an agent.
type Session struct {
	Agent         string    `json:"agent"`
	SessionID     string    `json:"session_id"`
	Project       string    `json:"project"`
	HumanMessages int       `json:"human_messages"`
	Exchanges     int       `json:"exchanges"`
	Started       time.Time `json:"started"`
	Updated       time.Time `json:"updated"`
	Workspace     string    `json:"workspace"`
	ProjectID     string    `json:"project_id"`
	// Title is the start of the first prompt.
	Title string `json:"title"`
	// SourceMissing is set once the agent has deleted the transcript.
	SourceMissing bool `json:"source_missing"`
	// Saves are its checkpoints, oldest first.
	Saves []Save `json:"saves"`
}

// SearchParams is a query. Its text has no syntax, except that a short one must
// find each "quoted phrase". With a filter it may be empty, for the latest memories.
type SearchParams struct {
	Query string `json:"query"`
	// K is the most hits to return; zero means 10.
	K   int    `json:"k,omitempty"`
	Cwd string `json:"cwd,omitempty"`
	// Scope is "all", the default, or "project", which needs Cwd.
	Scope string `json:"scope,omitempty"`

	// Project is a name, an id or an absolute directory.
	Project string `json:"project,omitempty"`
	Agent   string `json:"agent,omitempty"`
	Kind    string `json:"kind,omitempty"`
	// File keeps the memories whose tools named it: a path, or the end of one.
	File  string    `json:"file,omitempty"`
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
}

// SearchResult holds hits, best first.
type SearchResult struct {
	Mode string `json:"mode"`
	Hits []Hit  `json:"hits"`
}

// Hit is a memory found by a search.
type Hit struct {
	ID        string    `json:"id"`
	Kind      string    `json:"kind"`
	Agent     string    `json:"agent"`
	SessionID string    `json:"session_id"`
	MessageID string    `json:"message_id"`
	Project   string    `json:"project"`
	Time      time.Time `json:"time"`
	Score     float64   `json:"score"`
	Snippet   string    `json:"snippet"`
	// Path is the file that a document came from.
	Path string `json:"path,omitempty"`
	// Highlights are the matching words of Snippet, in order.
	Highlights []Span `json:"highlights,omitempty"`
}

// Span is a range of UTF-8 bytes; End is exclusive.
type Span struct {
	Start int `json:"start"`
	End   int `json:"end"`
}

// GetParams names a memory.
type GetParams struct {
	ID string `json:"id"`
}

// Memory is a whole memory.
type Memory struct {
	Hit
	// Text is all of Parts as one plain text.
	Text   string `json:"text"`
	Branch string `json:"branch,omitempty"`
	Cwd    string `json:"cwd,omitempty"`
	// Files are those that tools read or changed.
	Files []string `json:"files,omitempty"`
	Parts []Part   `json:"parts"`
}

// Part is one step of a memory.
type Part struct {
	// Role is "prompt", "reply", "tool" or "text". Clients show any other as text.
	Role string `json:"role"`
	// Text is what was said, or what a tool returned.
	Text string `json:"text"`
	Tool string `json:"tool,omitempty"`
	// Input is the command that a tool ran, or a summary of its arguments.
	Input string `json:"input,omitempty"`
	// Outcome is "ok" or "failed", or empty while unknown.
	Outcome string `json:"outcome,omitempty"`
}
