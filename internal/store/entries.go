package store

import (
	"path"
	"strings"

	"aforesaid/internal/text/redact"
)

// The roles of an entry.
const (
	RolePrompt = "prompt"
	RoleReply  = "reply"
	RoleTool   = "tool"
	// RoleText is writing that is no part of a conversation.
	RoleText = "text"
)

// What a tool did, where that is known.
const (
	ActionRun  = "run"
	ActionRead = "read"
	ActionEdit = "edit"
)

// How a tool call ended. It is empty until the result arrives.
const (
	OutcomeOK     = "ok"
	OutcomeFailed = "failed"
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

func (v View) entries(memory int64, detail Detail) ([]Entry, error) {
	return list(v.conn, func(e *Entry) []any {
		return []any{&e.Role, &e.Tool, &e.Action, &e.Outcome, &e.files, &e.Input, &e.Text}
	}, `SELECT role, tool, action, outcome, files, input, iif(?2 OR outcome <> 'ok', text, '')
		FROM entries WHERE memory = ?1 ORDER BY num`, memory, bool(detail))
}

// Slot says where an entry goes. Writing to a slot again replaces its entry.
type Slot struct {
	Memory, Session int64
	Key             string
}

// PutText stores something that was said.
func (tx *Tx) PutText(at Slot, role string, text redact.Text) error {
	return tx.putEntry(at, `INSERT INTO entries (memory, session, key, role, text) VALUES (?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET text = excluded.text WHERE text <> excluded.text`, role, text.String())
}

// InputLimit is how much of an observation a call's input may take. Its output has the rest.
const InputLimit = redact.ObservationLimit / 2

// Call is the first half of a tool observation.
type Call struct {
	Tool, Input redact.Text
	Action      string
	// Files has one path a line.
	Files redact.Text
}

// PutCall stores a tool call, keeping any result that it already has.
func (tx *Tx) PutCall(at Slot, call Call) error {
	for _, file := range (Entry{files: call.Files.String()}).Files() {
		file = slashed(file)
		if err := tx.run("INSERT OR IGNORE INTO touched VALUES (?, ?, ?)", path.Base(file), at.Memory, file); err != nil {
			return err
		}
	}
	return tx.putEntry(at, `INSERT INTO entries (memory, session, key, role, tool, action, files, input) VALUES (?, ?, ?, 'tool', ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET tool = excluded.tool, action = excluded.action, files = excluded.files, input = excluded.input
		WHERE (tool, action, files, input) <> (excluded.tool, excluded.action, excluded.files, excluded.input)`,
		call.Tool.String(), call.Action, call.Files.String(), call.Input.String())
}

func (tx *Tx) putEntry(at Slot, statement string, values ...any) error {
	changed, err := tx.change(statement, append([]any{at.Memory, at.Session, at.Key}, values...)...)
	if changed {
		tx.markChanged(at.Memory)
	}
	return err
}

// PutResult completes a stored call. output is told how many bytes the
// observation has left. The result of a call that was not stored is dropped.
func (tx *Tx) PutResult(session int64, key string, failed bool, output func(room int) redact.Text) error {
	type stored struct {
		num, memory int64
		used        int
	}
	call, err := first(tx.conn, func(s *stored) []any { return []any{&s.num, &s.memory, &s.used} },
		"SELECT num, memory, octet_length(input) FROM entries WHERE session = ? AND key = ?", session, key)
	if call.num == 0 || err != nil {
		return err
	}
	outcome := OutcomeOK
	if failed {
		outcome = OutcomeFailed
	}
	changed, err := tx.change("UPDATE entries SET outcome = ?2, text = ?3 WHERE num = ?1 AND (outcome, text) <> (?2, ?3)",
		call.num, outcome, output(redact.ObservationLimit-call.used).String())
	if changed {
		tx.markChanged(call.memory)
	}
	return err
}

func slashed(file string) string { return path.Clean(strings.ReplaceAll(file, `\`, "/")) }

// MemoriesTouching lists the memories whose tools named file: an absolute
// path, or the end of one.
func (v View) MemoriesTouching(file string) (map[int64]bool, error) {
	type touch struct {
		memory    int64
		dir, path string
	}
	file = slashed(file)
	touches, err := list(v.conn, func(t *touch) []any { return []any{&t.memory, &t.dir, &t.path} },
		"SELECT t.memory, m.dir, t.path FROM touched t JOIN memories m ON m.num = t.memory WHERE t.name = ?", path.Base(file))
	nums := map[int64]bool{}
	for _, t := range touches {
		if t.path == file || strings.HasSuffix(t.path, "/"+file) || strings.HasSuffix("/"+path.Join(slashed(t.dir), t.path), "/"+file) {
			nums[t.memory] = true
		}
	}
	return nums, err
}
