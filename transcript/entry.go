package transcript

import "time"

// Kind says what an Entry is.
type Kind int

// The kinds of entry. Later releases may add more; skip those you do not know.
const (
	// Prompt is a human message. It opens an exchange.
	Prompt Kind = iota + 1
	// Command opens an exchange without being a human message: a slash
	// command that started a model turn.
	Command
	// Reply is text from the main agent.
	Reply
	// ToolCall and ToolResult are the halves of one use of a tool, and share
	// a Key.
	ToolCall
	ToolResult
	// Report is a sub-agent's latest text. It belongs to no exchange, and
	// each replaces the one before it under the same Key.
	Report
	// Compaction marks the point where the agent's context was summarised.
	Compaction
	// Summary is one of the agent's replies to a save request from aforesaid.
	// Its Exchange is the one in which the request was made.
	Summary
	// DelegatedCall and DelegatedResult are a sub-agent's edit or command. Their
	// Exchange is the Key of that sub-agent's Report.
	DelegatedCall
	DelegatedResult
	// Rewind says that its Exchange was undone.
	Rewind
	// Title is the client's name for the session. A later one replaces an earlier,
	// unless only the earlier has Chosen set.
	Title
	// PullRequest has the address of one that the client has linked to the session.
	PullRequest
	// Restore takes back the Rewind that has its Key.
	Restore
)

// Entry is one step of a conversation. Its text is valid UTF-8, and free of
// the client's wrappers and of anything aforesaid printed.
type Entry struct {
	Kind Kind
	// Key names the entry within its session. Reading it again, from a moved
	// or rewritten file too, gives the same Key.
	Key string
	// Exchange is the Key of the entry that opened the exchange. Replies that
	// come before any prompt share one that no entry has.
	Exchange string
	// Request names the save request that a Summary answers. All replies to one
	// request share it, and it is as stable as Key.
	Request string
	// MessageID is the agent's own id for the message, where it has one.
	MessageID string
	// Origin is set on an opening entry whose id is unique across sessions.
	// Every copy of that entry in a fork has the same Origin.
	Origin string
	// Copy is set where the format itself marks the entry as inherited.
	Copy bool
	// Previous is set on an opening entry: the Key of the exchange before, if any.
	Previous string
	// Scripted is set on an opening entry that a script sent, as with "claude -p".
	Scripted bool
	// Imported is set where the client has taken the entry over from another
	// agent's session. Its Time is that of the import.
	Imported bool
	// Again is set if an earlier release has read this part of the file.
	Again bool

	// Time is zero where the format records none.
	Time   time.Time
	Dir    string
	Branch string

	// Text is what was said. For a ToolCall it is the shell command, or else
	// a summary of the arguments; for a ToolResult, the output.
	Text string
	// Tool names the tool of a ToolCall.
	Tool string
	// Action says what a ToolCall does.
	Action Action
	// Files are the paths that a ToolCall's arguments name, as written.
	Files []string
	// Diff is what an edit changes, as hunks that each start with "@@".
	Diff string
	// Failed is set on the ToolResult of a call that failed.
	Failed bool
	// Unfinished is set on the ToolResult of a call that is still running, or was
	// stopped. A later ToolResult with the same Key may say how it ended.
	Unfinished bool
	// Plan is the whole of a plan that a ToolCall proposes. On a Prompt it is
	// equal to Text, if that is a plan which the person approved.
	Plan string
	// Chosen is set on a Title that the person gave.
	Chosen bool
}

// Action classifies a tool call across agents.
type Action int

// What a tool call can do.
const (
	ActionOther Action = iota
	ActionRun
	ActionRead
	ActionEdit
)

// Cursor is a position in a transcript. The zero Cursor is the start.
type Cursor struct {
	// Offset is the number of the file's bytes consumed. Those of a compressed
	// file are counted after decompression. For a session in a database or in a
	// file that is rewritten whole, it is the bytes of entries given so far.
	Offset int64
	// State is opaque. It holds no conversation text, so it may be stored.
	State []byte
}

// Batch is the result of one Read.
type Batch struct {
	// Agent is the agent whose format this is, or empty while unrecognised.
	Agent string
	// Session is the agent's id for the session. A sub-agent's file gives
	// its parent's. It is set whenever Entries is not empty.
	Session string
	// SubAgent is set for a sub-agent's own file.
	SubAgent bool
	// Dir is the directory in which the session began.
	Dir string
	// Remote is the git remote that the agent recorded for Dir, if it did: a host
	// and a path, as in "example.com/acme/shop", without credentials.
	Remote string
	// Born is when the file was begun, as near as its records tell. A fork's
	// is not earlier than its parent's.
	Born    time.Time
	Entries []Entry
	// Twin is set if the agent may keep the same session in another place too.
	Twin Twin

	// Next is where to go on. Store it together with Entries.
	Next Cursor
	// More is set when the file holds more that can be read now.
	More bool
	// Skipped counts the malformed and oversized lines from the file's start
	// up to Next.
	Skipped int
	// Unrecognised is set while the file, up to Next, seems to hold a
	// conversation in a shape that the readers do not know.
	Unrecognised bool
}

// Twin describes a second record of a session, which has other keys. Store only one of the two.
type Twin struct {
	// Prefix starts the Key of each of its exchanges.
	Prefix string
	// First has the keys that its first exchange may have, if they can be told.
	First []string
}
