package rpc

import (
	"strings"
	"time"
)

// SessionListParams selects sessions.
type SessionListParams struct {
	// Cwd keeps only the sessions of that directory's project.
	Cwd string `json:"cwd,omitempty"`
	// Limit is the most sessions to return; zero means all.
	Limit int `json:"limit,omitempty"`

	// These are a Filter. A session passes with any work of that kind, and any in that period.
	Project     string    `json:"project,omitempty"`
	Agent       string    `json:"agent,omitempty"`
	Branch      string    `json:"branch,omitempty"`
	File        string    `json:"file,omitempty"`
	Commit      string    `json:"commit,omitempty"`
	PullRequest string    `json:"pull_request,omitempty"`
	Since       time.Time `json:"since,omitzero"`
	Until       time.Time `json:"until,omitzero"`

	// Query has words that must each be part of the title, project, branch, agent,
	// id, commits or pull requests, in any case.
	Query string `json:"query,omitempty"`
	// IDStart keeps the sessions whose ids start with it, in any case.
	IDStart string `json:"id_start,omitempty"`
	// Brief leaves out each session's short id, title, ending, saves, commits and pull requests, which take most of the time.
	Brief bool `json:"brief,omitempty"`
	// Sort is "newest", the default, "oldest" or "longest".
	Sort string `json:"sort,omitempty"`
	// Cursor is the NextCursor of the page before.
	Cursor string `json:"cursor,omitempty"`
}

// SessionListResult is the result of SessionList.
type SessionListResult struct {
	Sessions []Session `json:"sessions"`
	// NextCursor is empty on the last page.
	NextCursor string `json:"next_cursor,omitempty"`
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
	// Title is the client's name for it, else its plan's heading, else its first prompt with a subject.
	Title string `json:"title"`
	// SourceMissing is set once the agent has deleted the transcript.
	SourceMissing bool `json:"source_missing"`
	// Saves are its checkpoints, oldest first.
	Saves []Save `json:"saves"`
	// Scripted is set if a script sent its latest prompt.
	Scripted bool `json:"scripted,omitempty"`
	// Commits and PullRequests are those that it made, oldest first. The latter are addresses.
	Commits      []Commit `json:"commits,omitempty"`
	PullRequests []string `json:"pull_requests,omitempty"`
	// ShortID is a start of SessionID that no other session's has.
	ShortID string `json:"short_id"`
	// Branch is that of its last exchange.
	Branch string `json:"branch,omitempty"`
	// Ending is a line from its last answer.
	Ending string `json:"ending,omitempty"`
	// Folder is where it began, if that is known. It may no longer exist.
	Folder string `json:"folder,omitempty"`
	// Resume is absent if the agent has no transcript of it, or could not safely be given its id.
	Resume *Resume `json:"resume,omitempty"`
	// Machine is set if it ran on another, and Teammate if someone else shared it. Both are names.
	Machine  string `json:"machine,omitempty"`
	Teammate string `json:"teammate,omitempty"`
}

// Resume says how to reopen a session in its own agent.
type Resume struct {
	// Folder is where to run Argv. If it is empty, any will do.
	Folder string `json:"folder"`
	// Argv is a program on PATH and its arguments, to be run without a shell.
	Argv []string `json:"argv"`
	// Line is both, quoted for a person to paste into a shell: PowerShell on Windows.
	Line string `json:"line"`
}

// Commit is one that a session made.
type Commit struct {
	Hash    string `json:"hash"`
	Subject string `json:"subject"`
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

	// These are a Filter.
	Project     string    `json:"project,omitempty"`
	Agent       string    `json:"agent,omitempty"`
	Branch      string    `json:"branch,omitempty"`
	File        string    `json:"file,omitempty"`
	Commit      string    `json:"commit,omitempty"`
	PullRequest string    `json:"pull_request,omitempty"`
	Since       time.Time `json:"since,omitzero"`
	Until       time.Time `json:"until,omitzero"`

	Kind string `json:"kind,omitempty"`
	// Entity keeps the facts whose subject or object it is.
	Entity string `json:"entity,omitempty"`
	// SessionID keeps the memories of the session with that whole id.
	SessionID string `json:"session_id,omitempty"`

	// Typing treats the last word as unfinished, for search as you type.
	Typing bool `json:"typing,omitempty"`
	// Rerank has a cross-encoder order the best hits, which takes about a second.
	Rerank bool `json:"rerank,omitempty"`
	// Cursor is the NextCursor of the page before.
	Cursor string `json:"cursor,omitempty"`
}

// SearchResult holds hits, best first.
type SearchResult struct {
	// Mode is "lexical" or "hybrid". Fallback says why it is lexical although an embedder is set.
	Mode     string `json:"mode"`
	Fallback string `json:"fallback,omitempty"`
	// Reranked is set if the cross-encoder ordered the hits. NotReranked says why it could not.
	Reranked    bool   `json:"reranked,omitempty"`
	NotReranked string `json:"not_reranked,omitempty"`
	Hits        []Hit  `json:"hits"`
	// NextCursor is empty on the last page.
	NextCursor string `json:"next_cursor,omitempty"`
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
	// Title is one line: the start of the prompt, or of the text.
	Title string `json:"title"`
	// ProjectID tells apart projects that have one name.
	ProjectID string `json:"project_id,omitempty"`
	// Note is set for a note.
	Note *Note `json:"note,omitempty"`
	// Path is the file that a document or a note came from.
	Path string `json:"path,omitempty"`
	// Undone is set for an exchange that was rewound.
	Undone bool `json:"undone,omitempty"`
	// Imported is set for one that its agent took over from another. Time is then that of the import.
	Imported bool `json:"imported,omitempty"`
	// Muted is set for one that is never recalled.
	Muted bool `json:"muted,omitempty"`
	// Highlights are the matching words of Snippet, in order.
	Highlights []Span `json:"highlights,omitempty"`
	// Weak is set for one that has only a little of what the query asks for.
	Weak bool `json:"weak,omitempty"`
	// SessionShortID and SessionTitle are its Session's ShortID and Title.
	SessionShortID string `json:"session_short_id,omitempty"`
	SessionTitle   string `json:"session_title,omitempty"`
	// Machine is set if its session ran on another, and Teammate if someone else shared it. Both are names.
	Machine  string `json:"machine,omitempty"`
	Teammate string `json:"teammate,omitempty"`
}

// Standing says which of "undone", "imported" and "muted" a memory is, and which teammate's.
// It is "" for the person's own current work.
func (h Hit) Standing() string {
	var marks []string
	if h.Teammate != "" {
		marks = append(marks, "from teammate "+h.Teammate)
	}
	if h.Undone {
		marks = append(marks, "undone")
	} else if h.Imported {
		marks = append(marks, "imported")
	}
	if h.Muted {
		marks = append(marks, "muted")
	}
	return strings.Join(marks, ", ")
}

// MuteParams names a memory by its id, or the start of it.
type MuteParams struct {
	ID string `json:"id"`
	// Muted is true if it is left out. False unmutes.
	Muted *bool `json:"muted,omitempty"`
}

// MuteResult is the memory's state afterwards.
type MuteResult struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	Muted bool   `json:"muted"`
	// Changed is false if it was so already.
	Changed bool `json:"changed"`
}

// Span is a range of UTF-8 bytes; End is exclusive.
type Span struct {
	Start int `json:"start"`
	End   int `json:"end"`
}

// GetParams names a memory.
type GetParams struct {
	ID string `json:"id"`
	// Markdown asks for Memory.Markdown.
	Markdown bool `json:"markdown,omitempty"`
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
	// Markdown is the memory as a page in which stored text is inert.
	Markdown string `json:"markdown,omitempty"`
	// Previous and Next are the ids of the exchanges on either side. Only MemoryGet gives them.
	Previous string `json:"previous,omitempty"`
	Next     string `json:"next,omitempty"`
}

// Part is one step of a memory.
type Part struct {
	// Role is "prompt", "reply", "tool" or "text". Clients show any other as text.
	Role string `json:"role"`
	// Teammate is the name of whoever typed a prompt, unless that was the person.
	Teammate string `json:"teammate,omitempty"`
	// Text is what was said, or what a tool returned.
	Text string `json:"text"`
	Tool string `json:"tool,omitempty"`
	// Input is the command that a tool ran, or a summary of its arguments.
	Input string `json:"input,omitempty"`
	// Outcome is "ok" or "failed", or empty while unknown.
	Outcome string `json:"outcome,omitempty"`
	// Refused is set for a call that never ran.
	Refused bool `json:"refused,omitempty"`
	// Changed are the files that an edit changed.
	Changed []string `json:"changed,omitempty"`
	// Kind is "plan", or for what the person said in the course of the turn "feedback" or "answer".
	// It is "diff" for an edit whose Text says what it changed.
	Kind string `json:"kind,omitempty"`
	// InputCut and TextCut are set where a call's Input or Text is as long as is kept, so that some is probably missing.
	InputCut bool `json:"input_cut,omitempty"`
	TextCut  bool `json:"text_cut,omitempty"`
}

// Ending says how a tool call ended: "ok", "failed", "refused" or "outcome unknown".
func (p Part) Ending() string {
	switch {
	case p.Refused:
		return "refused"
	case p.Outcome == "":
		return "outcome unknown"
	}
	return p.Outcome
}
