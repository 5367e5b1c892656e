package rpc

import "time"

// HandoffParams names a project by one of its directories.
type HandoffParams struct {
	Cwd string `json:"cwd"`
	// Project is a name, an id or an absolute directory, in place of Cwd.
	Project string `json:"project,omitempty"`
	// SessionID is the session that asks, which is not told about itself.
	SessionID string `json:"session_id,omitempty"`
}

// SessionHandoffParams names a session by its agent and its whole id.
type SessionHandoffParams struct {
	Agent     string `json:"agent"`
	SessionID string `json:"session_id"`
}

// HandoffResult is what a new session in that directory would be told.
type HandoffResult struct {
	// Text is empty for a project with no history.
	Text string `json:"text"`
	// Agent, SessionID and Updated are of the session that it describes.
	Agent     string    `json:"agent,omitempty"`
	SessionID string    `json:"session_id,omitempty"`
	Updated   time.Time `json:"updated,omitzero"`
	Running   bool      `json:"running"`
	// Explicit is set when Text starts with a handoff that someone wrote.
	Explicit bool `json:"explicit"`
}

// HandoffPutParams is a handoff for whoever works in Cwd's project next.
type HandoffPutParams struct {
	Cwd  string `json:"cwd"`
	Text string `json:"text"`
	// Project is as in HandoffParams.
	Project string `json:"project,omitempty"`
}

// HandoffPutResult names the stored handoff.
type HandoffPutResult struct {
	ID string `json:"id"`
}

// Save is one checkpoint of a session.
type Save struct {
	Time time.Time `json:"time"`
	// Reason is "interval", "compaction" or "end".
	Reason string `json:"reason"`
	// Through is the last human message that it covers.
	Through int `json:"through"`
	// Checkpoint is a memory's id, or empty if that has been forgotten.
	Checkpoint string `json:"checkpoint"`
	// Asked is set if the agent was asked for a summary, and Answered if it gave one.
	Asked    bool `json:"asked"`
	Answered bool `json:"answered"`
}
