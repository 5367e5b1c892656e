// Package kinds lists the kinds of memory.
package kinds

// The kinds, as they are stored and as clients name them.
const (
	// Exchange is a prompt with the agent's replies and tool calls up to the next.
	Exchange = "exchange"
	// Note is a Markdown file in the vault.
	Note = "note"
	// Checkpoint is an account of a session so far, or a handoff that someone wrote.
	Checkpoint = "checkpoint"
	// Observation is work outside any exchange, such as a sub-agent's report.
	Observation = "observation"
	// Document is a section of a Markdown or text file.
	Document = "document"
)

// All has every kind.
var All = []string{Exchange, Note, Checkpoint, Observation, Document}

// IsSummary reports whether a memory of that kind retells its session. It must
// then be erased with any part of the session that it could quote.
func IsSummary(kind string) bool { return kind == Checkpoint || kind == Note }
