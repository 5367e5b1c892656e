package store

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"aforesaid/internal/text/redact"
)

// The roles of an entry.
const (
	// RolePrompt is what the person said: the prompt, and anything later in the turn.
	RolePrompt = "prompt"
	RoleReply  = "reply"
	RoleTool   = "tool"
	// RoleText is writing that is no part of a conversation.
	RoleText = "text"
	// RoleAnnotation is a fact about the session that became known in this memory.
	RoleAnnotation = "annotation"
)

// What a tool did, where that is known.
const (
	ActionRun  = "run"
	ActionRead = "read"
	ActionEdit = "edit"
)

// What a prompt or a reply is, where it is not an ordinary one.
const (
	// ActionPlan is a plan that the agent proposed, or that the person sent as approved.
	ActionPlan = "plan"
	// ActionFeedback is what the person said as they refused the call before it.
	ActionFeedback = "feedback"
	// ActionAnswer answers a question of the agent's, which is its Input.
	ActionAnswer = "answer"
)

// What an annotation is.
const (
	// ActionTitle is the client's name for the session, and ActionName the person's.
	ActionTitle = "title"
	ActionName  = "name"
	// ActionCommit has the hash as its Input, and the subject as its Text.
	ActionCommit = "commit"
	// ActionPullRequest has the number as its Input, and the address as its Text.
	ActionPullRequest = "pull_request"
)

// How a tool call ended. It is empty until the result arrives.
const (
	OutcomeOK     = "ok"
	OutcomeFailed = "failed"
	// OutcomeUnknown is for a command whose status was hidden, or that has not finished.
	OutcomeUnknown = "unknown"
	// OutcomeRefused is for a call that never ran.
	OutcomeRefused = "refused"
)

// Entry is one step of a memory.
type Entry struct {
	Role    string
	Tool    string
	Action  string
	Outcome string
	Input   string
	// Text is what was said, or what the tool returned.
	Text  string
	files string
}

// Files returns the paths that a tool call named.
func (e Entry) Files() []string {
	return strings.FieldsFunc(e.files, func(r rune) bool { return r == '\n' })
}

// IsRemark reports whether the person said e in the course of the turn.
func (e Entry) IsRemark() bool { return e.Action == ActionFeedback || e.Action == ActionAnswer }

// HasDiff reports whether e is an edit whose Text says what it changed.
func (e Entry) HasDiff() bool { return e.Action == ActionEdit && strings.HasPrefix(e.Text, "@@") }

// Cut reports whether a call's input, and its output, fill the room that they have. A cut spares whole characters.
func (e Entry) Cut() (input, output bool) {
	full := func(used, limit int) bool { return e.Role == RoleTool && used > limit-utf8.UTFMax }
	return full(len(e.Input), InputLimit), full(len(e.Input)+len(e.Text), redact.ObservationLimit)
}

// Shown is e as a person would read it.
func (e Entry) Shown() string {
	switch {
	case e.Action == ActionRun:
		return "$ " + e.Input + "\n" + e.Text
	case e.Role == RoleTool:
		return e.Tool + " " + cmp.Or(e.Input, strings.Join(e.Files(), " ")) + "\n" + e.Text
	case e.Action == ActionCommit:
		return "Commit " + e.Input + ": " + e.Text
	case e.Action == ActionPullRequest:
		return "Pull request (PR) #" + e.Input + ": " + e.Text
	case e.Input != "":
		return e.Input + " → " + e.Text
	}
	return e.Text
}

const inOrder = " ORDER BY iif(follows = 0, num, follows), follows <> 0, num"

// entryColumns takes a Detail as its second parameter.
const entryColumns = "SELECT role, tool, action, outcome, files, input, iif(?2 OR outcome NOT IN ('ok', 'unknown'), text, '') FROM entries "

func (e *Entry) fields() []any {
	return []any{&e.Role, &e.Tool, &e.Action, &e.Outcome, &e.files, &e.Input, &e.Text}
}

func (v View) entries(memory int64, detail Detail) ([]Entry, error) {
	return list(v.conn, (*Entry).fields, entryColumns+"WHERE memory = ?1"+inOrder, memory, bool(detail))
}

// Slot says where an entry goes. Writing to a slot again replaces its content.
type Slot struct {
	Memory, Session int64
	Key             string
	// Time is in Unix milliseconds. It is zero for an entry that format 2 stored.
	Time int64
	// Follows, if set, is the position of the entry after which a new one stands.
	Follows int64
}

// KeyedEntry is an entry with its slot.
type KeyedEntry struct {
	Slot
	Entry
	num int64
}

// After returns the slot of a new entry that stands right after e.
func (e KeyedEntry) After(key string) Slot {
	slot := e.Slot
	slot.Key, slot.Follows = key, cmp.Or(e.Follows, e.num)
	return slot
}

func (e *KeyedEntry) fields() []any {
	return []any{&e.num, &e.Memory, &e.Session, &e.Key, &e.Time, &e.Follows, &e.Role, &e.Tool, &e.Action, &e.Outcome, &e.files, &e.Input, &e.Text}
}

const keyedEntries = "SELECT num, memory, session, key, time, follows, role, tool, action, outcome, files, input, text FROM entries "

// EntryAt is View's, but needs no query for the entry that was written last, as a call is when its result comes.
func (tx *Tx) EntryAt(session int64, key string) (KeyedEntry, error) {
	if e := tx.added; tx.addedAt == tx.writes && e.Session == session && e.Key == key {
		return e, nil
	}
	return tx.View.EntryAt(session, key)
}

// KeyedEntries lists a memory's entries in order.
func (v View) KeyedEntries(memory int64) ([]KeyedEntry, error) {
	return list(v.conn, (*KeyedEntry).fields, keyedEntries+"WHERE memory = ?"+inOrder, memory)
}

// EntryAt returns the entry that a session has under key. One that it lacks has no Role.
func (v View) EntryAt(session int64, key string) (KeyedEntry, error) {
	return first(v.conn, (*KeyedEntry).fields, keyedEntries+"WHERE session = ? AND key = ?", session, key)
}

// EntryBefore returns the last of a memory's entries that is no later than a time, if there is one.
func (v View) EntryBefore(memory, time int64) (KeyedEntry, error) {
	return first(v.conn, (*KeyedEntry).fields, keyedEntries+"WHERE memory = ? AND time BETWEEN 1 AND ? AND follows = 0 ORDER BY num DESC LIMIT 1", memory, time)
}

// StepBefore is EntryBefore among the prompt and the calls.
func (v View) StepBefore(memory, time int64) (KeyedEntry, error) {
	return first(v.conn, (*KeyedEntry).fields, keyedEntries+`WHERE memory = ? AND time BETWEEN 1 AND ? AND follows = 0
		AND role IN ('prompt', 'tool') ORDER BY num DESC LIMIT 1`, memory, time)
}

// PutText stores something that was said.
func (tx *Tx) PutText(at Slot, role string, text redact.Text) error {
	return tx.PutSaid(at, Said{Role: role, Text: text})
}

// Said is an entry other than a tool call.
type Said struct {
	Role, Action string
	Input, Text  redact.Text
}

// PutSaid stores such an entry.
func (tx *Tx) PutSaid(at Slot, said Said) error {
	e := Entry{Role: said.Role, Action: said.Action, Input: said.Input.String(), Text: said.Text.String()}
	return tx.putEntry(at, e, "action, input, text", e.Action, e.Input, e.Text)
}

// InputLimit is how much of an observation a call's input may take. Its output has the rest.
const InputLimit = redact.ObservationLimit / 2

// Call is the first half of a tool observation.
type Call struct {
	Tool, Input redact.Text
	Action      string
	// Files has one path a line.
	Files redact.Text
	// These are for a call that is stored with its result.
	Outcome string
	Output  redact.Text
}

// PutCall stores a tool call, keeping any result that it already has.
func (tx *Tx) PutCall(at Slot, call Call) error {
	e := Entry{
		Role: RoleTool, Tool: call.Tool.String(), Action: call.Action, files: call.Files.String(), Input: call.Input.String(),
		Outcome: call.Outcome, Text: call.Output.String(),
	}
	if err := tx.addTouches(at.Memory, e); err != nil {
		return err
	}
	return tx.putEntry(at, e, "tool, action, files, input", e.Tool, e.Action, e.files, e.Input)
}

// putEntry adds e. If the slot is taken, it gives only those columns those values.
func (tx *Tx) putEntry(at Slot, e Entry, columns string, values ...any) error {
	// An upsert could fail halfway, so SQLite would copy each page that it touches to a statement journal.
	result, err := tx.exec(`INSERT OR IGNORE INTO entries (memory, session, key, time, follows, role, tool, action, outcome, files, input, text)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`, at.Memory, at.Session, at.Key, at.Time, at.Follows, e.Role, e.Tool, e.Action, e.Outcome, e.files, e.Input, e.Text)
	if err != nil {
		return err
	}
	if rows, _ := result.RowsAffected(); rows > 0 { // the driver always has the count and the number
		num, _ := result.LastInsertId()
		tx.added, tx.addedAt = KeyedEntry{at, e, num}, tx.writes
		tx.markEntryChanged(at.Memory, num)
		return nil
	}
	marks := "?" + strings.Repeat(", ?", len(values)-1)
	written, err := tx.change("UPDATE entries SET ("+columns+") = ("+marks+") WHERE ("+columns+") <> ("+marks+") AND session = ? AND key = ?",
		slices.Concat(values, values, []any{at.Session, at.Key})...)
	if !written {
		return err
	}
	num, err := first(tx.conn, column[int64], "SELECT num FROM entries WHERE session = ? AND key = ?", at.Session, at.Key)
	tx.markEntryChanged(at.Memory, num)
	return err
}

// PutResult completes a stored call.
func (tx *Tx) PutResult(call KeyedEntry, outcome string, output redact.Text) error {
	if call.Outcome == outcome && call.Text == output.String() {
		return nil
	}
	tx.markEntryChanged(call.Memory, call.num)
	isLatest := tx.addedAt == tx.writes && tx.added.num == call.num
	err := tx.run("UPDATE entries SET outcome = ?, text = ? WHERE num = ?", outcome, output.String(), call.num)
	if isLatest && err == nil {
		tx.added.Outcome, tx.added.Text, tx.addedAt = outcome, output.String(), tx.writes
	}
	return err
}

// MoveEntry gives a stored entry the memory, the time and the position of a slot.
func (tx *Tx) MoveEntry(e KeyedEntry, to Slot) error {
	err := tx.run("UPDATE entries SET memory = ?, time = ?, follows = ? WHERE num = ?", to.Memory, to.Time, to.Follows, e.num)
	if err != nil || to.Memory == e.Memory {
		return err
	}
	tx.markEntryChanged(to.Memory, e.num)
	return cmp.Or(tx.addTouches(to.Memory, e.Entry), tx.removed(e))
}

// DeleteEntry deletes a stored entry.
func (tx *Tx) DeleteEntry(e KeyedEntry) error {
	return cmp.Or(tx.run("DELETE FROM entries WHERE num = ?", e.num), tx.removed(e))
}

// removed follows an entry's leaving its memory, which goes if that leaves it empty.
func (tx *Tx) removed(e KeyedEntry) error {
	tx.markEntryChanged(e.Memory, e.num)
	for _, file := range e.Files() {
		err := tx.run(`DELETE FROM touched WHERE memory = ?1 AND path = ?2
			AND NOT EXISTS (SELECT 1 FROM entries WHERE memory = ?1 AND instr(files, ?3))`, e.Memory, slashed(file), file)
		if err != nil {
			return err
		}
	}
	if others, err := first(tx.conn, column[bool], "SELECT 1 FROM entries WHERE memory = ? LIMIT 1", e.Memory); others || err != nil {
		return err
	}
	return tx.DeleteMemory(e.Memory)
}
