package rpc

import "time"

// FileParams names a file whose history is wanted.
type FileParams struct {
	// Path is absolute, or relative to Cwd. The same file in another worktree
	// of its project matches too.
	Path string `json:"path"`
	Cwd  string `json:"cwd,omitempty"`
	// Limit is the most hits to return; zero means 20.
	Limit int `json:"limit,omitempty"`
	// Cursor is the NextCursor of the page before.
	Cursor string `json:"cursor,omitempty"`
}

// FileResult lists the memories whose tools read or changed a file, newest first.
type FileResult struct {
	Hits []Hit `json:"hits"`
	// NextCursor is empty on the last page.
	NextCursor string `json:"next_cursor,omitempty"`
}

// TimelineParams names a session.
type TimelineParams struct {
	// SessionID may be cut short, to four characters or more.
	SessionID string `json:"session_id"`
	// Agent is needed only where two agents share the id.
	Agent string `json:"agent,omitempty"`
	// Limit is the most memories to return; zero means 50.
	Limit int `json:"limit,omitempty"`
	// Cursor is the NextCursor or PreviousCursor of another page.
	Cursor string `json:"cursor,omitempty"`
	// Around is the id of a memory that the page should hold, in place of Cursor.
	Around string `json:"around,omitempty"`
	// Latest asks for the last page, in place of Cursor and Around.
	Latest bool `json:"latest,omitempty"`
	// Brief leaves out what tools returned, unless they failed.
	Brief bool `json:"brief,omitempty"`
	// Markdown asks for the result's Markdown, and for each Memory's.
	Markdown bool `json:"markdown,omitempty"`
}

// TimelineResult is a page of a session, oldest first: its exchanges, with its
// checkpoints, notes and sub-agents' reports between them.
type TimelineResult struct {
	Session        Session  `json:"session"`
	Memories       []Memory `json:"memories"`
	NextCursor     string   `json:"next_cursor,omitempty"`
	PreviousCursor string   `json:"previous_cursor,omitempty"`
	// Markdown is the session's heading, to which its memories' can be added.
	Markdown string `json:"markdown,omitempty"`
}

// ActivityParams selects what to count.
type ActivityParams struct {
	Since time.Time `json:"since,omitzero"`
	// Project is a name, an id or an absolute directory.
	Project string `json:"project,omitempty"`
	// Quarters asks for a row for each quarter of an hour, which a client can sum by the days of any time zone.
	Quarters bool `json:"quarters,omitempty"`
}

// ActivityResult has a row for each day and agent with any exchange, oldest first.
type ActivityResult struct {
	Days []Activity `json:"days"`
}

// Activity is one agent's work on one day.
type Activity struct {
	// Day is YYYY-MM-DD in the daemon's time zone.
	Day       string `json:"day"`
	Agent     string `json:"agent"`
	Exchanges int    `json:"exchanges"`
	// Start is set in the row of a quarter of an hour.
	Start time.Time `json:"start,omitzero"`
}
