package store

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/text/pattern"
	"aforesaid/internal/text/redact"
)

// Memory is the unit of search: a heading and its entries.
type Memory struct {
	Num int64
	ID  string
	// Key names it within its session.
	Key       string
	Kind      string
	Session   int64
	Project   int64
	Previous  int64
	Time      time.Time
	MessageID string
	Dir       string
	Branch    string
	Path      string
	Human     bool
	// Origin is shared by a message and its copies in forks.
	Origin     string
	MarkedCopy bool
	Duplicate  bool
	// Sender is empty where a person sent the prompt.
	Sender string

	// These are filled on reading only.
	Agent, SessionID, ProjectName, ProjectID string
	Entries, Annotations                     []Entry
	// Machine is its session's. Teammate is the name of whoever shared it, unless it is the person's own.
	Machine, Teammate string
	// Chunks is zero unless the memory is long. Partial is set if only some of its entries were loaded.
	Chunks  int
	Partial bool
	// Undone is set for an exchange that was rewound.
	Undone bool
	// Muted is set for a memory that is never injected.
	Muted bool
	// Note is set for a note.
	Note *Note
}

// Prompt returns the text that opened m, or "".
func (m Memory) Prompt() string {
	if len(m.Entries) == 0 || m.Entries[0].Role != RolePrompt || m.Entries[0].IsRemark() {
		return ""
	}
	return m.Entries[0].Text
}

var bookkeeping = pattern.Lazy(`(?i)todo|plan|task_?(?:update|create|complete)|intent|aforesaid`)

// Answer returns the reply with which m ends, or "" if it broke off before one.
func (m Memory) Answer() string {
	for _, e := range slices.Backward(m.Entries) {
		switch {
		case e.Role == RoleReply && e.Action == "":
			return e.Text
		case e.Role != RoleTool || e.Action != "" || e.Outcome != OutcomeOK || !bookkeeping().MatchString(e.Tool):
			return "" // only bookkeeping, such as a to-do list, may follow an answer
		}
	}
	return ""
}

// All returns the entries and then the annotations: all of m that can be searched.
func (m Memory) All() []Entry { return slices.Concat(m.Entries, m.Annotations) }

// FromHooks reports whether m was built from hooks' payloads.
func (m Memory) FromHooks() bool { return strings.HasPrefix(m.Key, HookKey) }

// Detail says how much of a memory to load.
type Detail bool

const (
	// Whole loads everything.
	Whole Detail = true
	// WithoutOutput leaves out what successful tools returned, which is most of the bytes.
	WithoutOutput Detail = false
)

const memoryColumns = `m.num, m.id, m.key, m.kind, m.session, m.project, m.previous, m.time, m.message_id, m.dir, m.branch, m.path,
	m.human, m.origin, m.marked_copy, m.duplicate, m.sender, m.id IN undone, m.id IN muted, coalesce(s.agent, ''), coalesce(s.id, ''),
	coalesce(s.machine, ''), coalesce(s.teammate, ''), coalesce(p.name, ''), coalesce(p.id, ''), ` + countChunks

const countChunks = "coalesce((SELECT max(place) FROM chunks WHERE memory = m.num), 0)"

const memoryTables = " FROM memories m LEFT JOIN sessions s ON s.num = m.session LEFT JOIN projects p ON p.num = m.project "

func (m *Memory) fields() []any {
	return []any{&m.Num, &m.ID, &m.Key, &m.Kind, &m.Session, &m.Project, &m.Previous, millis{&m.Time}, &m.MessageID, &m.Dir, &m.Branch, &m.Path,
		&m.Human, &m.Origin, &m.MarkedCopy, &m.Duplicate, &m.Sender, &m.Undone, &m.Muted, &m.Agent, &m.SessionID, &m.Machine, &m.Teammate,
		&m.ProjectName, &m.ProjectID, &m.Chunks}
}

// Memory loads a memory. One that does not exist has Num zero.
func (v View) Memory(num int64, detail Detail) (Memory, error) {
	return v.Extract(num, detail, Extract{All: true})
}

// Extract is Memory, except that of a long memory it loads only some entries.
func (v View) Extract(num int64, detail Detail, extract Extract) (Memory, error) {
	m, err := v.WithoutEntries(num)
	if m.Num == 0 || err != nil {
		return m, err
	}
	m.Partial = m.Chunks > 0 && !extract.All
	err = v.loadEntries(&m, detail, extract)
	return m, err
}

// loadEntries goes by extract only if m is partial.
func (v View) loadEntries(m *Memory, detail Detail, extract Extract) (err error) {
	var entries []Entry
	switch {
	case m.Num == 0:
	case m.Partial:
		entries, err = v.someEntries(m.Num, detail, extract)
	default:
		entries, err = v.entries(m.Num, detail)
	}
	m.Entries = entries[:0]
	for _, entry := range entries {
		if entry.Role == RoleAnnotation {
			m.Annotations = append(m.Annotations, entry)
		} else {
			m.Entries = append(m.Entries, entry)
		}
	}
	return err
}

// WithoutEntries loads the rest of a memory.
func (v View) WithoutEntries(num int64) (Memory, error) {
	m, err := first(v.conn, (*Memory).fields, "SELECT "+memoryColumns+memoryTables+"WHERE m.num = ?", num)
	if err == nil {
		err = v.loadNote(&m)
	}
	return m, err
}

func (v View) loadNote(m *Memory) (err error) {
	if m.Kind == kinds.Note {
		m.Note, err = v.noteOf(m.Num)
		m.Teammate = m.Note.Teammate
	}
	return err
}

// Memories loads several memories, and leaves out those that do not exist.
func (v View) Memories(nums []int64, detail Detail) (memories []Memory, err error) {
	for _, num := range nums {
		m, err := v.Memory(num, detail)
		if err != nil {
			return nil, err
		}
		if m.Num != 0 {
			memories = append(memories, m)
		}
	}
	return memories, nil
}

// MemoryNum returns the number of the memory with that id, or zero.
func (v View) MemoryNum(id string) (int64, error) {
	return first(v.conn, column[int64], "SELECT num FROM memories WHERE id = ?", id)
}

// MemoryByID is Memory for an id, without the output of tools.
func (v View) MemoryByID(id string) (Memory, error) {
	return v.firstMemory(WithoutOutput, "SELECT num FROM memories WHERE id = ?", id)
}

// firstMemory loads the memory whose number a query gives.
func (v View) firstMemory(detail Detail, query string, args ...any) (Memory, error) {
	num, err := first(v.conn, column[int64], query, args...)
	if err != nil {
		return Memory{}, err
	}
	return v.Memory(num, detail)
}

// MemoryOrigin is MemoryNum, with the memory's origin.
func (v View) MemoryOrigin(id string) (num int64, origin string, err error) {
	m, err := first(v.conn, func(m *Memory) []any { return []any{&m.Num, &m.Origin} }, "SELECT num, origin FROM memories WHERE id = ?", id)
	return m.Num, m.Origin, err
}

// NameBefore returns the origin, or else the id, of the exchange before a stored
// memory. For one that is not stored, previous is the id of that exchange.
func (v View) NameBefore(num int64, previous string) (string, error) {
	return first(v.conn, column[string],
		"SELECT iif(origin = '', id, origin) FROM memories WHERE num = (SELECT previous FROM memories WHERE num = ?1) OR ?1 = 0 AND id = ?2", num, previous)
}

// MemoriesStarting returns up to two memories whose id starts with prefix.
func (v View) MemoriesStarting(prefix string) ([]int64, error) {
	return list(v.conn, column[int64], "SELECT num FROM memories WHERE id >= ?1 AND id < ?1 || '~' LIMIT 2", prefix)
}

// MemoriesContaining scans what was said for a literal, whatever its ASCII
// case, and gives each memory that has it to found until that returns false.
// It is for the few queries that the index has no terms for.
func (v View) MemoriesContaining(ctx context.Context, literal string, found func(num int64) (bool, error)) error {
	const stride = 5000
	pattern := likePattern(literal)
	last, err := first(v.conn, column[int64], "SELECT coalesce(max(num), 0) FROM entries")
	for ; last > 0; last -= stride {
		nums, err := list(v.conn, column[int64], `SELECT DISTINCT memory FROM entries NOT INDEXED
			WHERE num <= ?1 AND num > ?2 AND iif(role = 'tool', input, text) LIKE ?3 ESCAPE '\' ORDER BY num DESC`, last, last-stride, pattern)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		for _, num := range nums {
			if more, err := found(num); !more || err != nil {
				return err
			}
		}
	}
	return err
}

func likePattern(literal string) string {
	return "%" + strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`).Replace(literal) + "%"
}

// LastExchange returns the number of the session's latest exchange, or zero.
func (v View) LastExchange(session int64) (int64, error) {
	return first(v.conn, column[int64], "SELECT num FROM memories WHERE session = ? AND kind = 'exchange' ORDER BY num DESC LIMIT 1", session)
}

// LastExchangeBetween is LastExchange for those that began from one time to another.
func (v View) LastExchangeBetween(session int64, from, to time.Time) (int64, error) {
	return first(v.conn, column[int64], "SELECT num FROM memories WHERE session = ? AND kind = 'exchange' AND time BETWEEN ? AND ? ORDER BY num DESC LIMIT 1",
		session, from.UnixMilli(), to.UnixMilli())
}

// AddMemory creates m, with no entries, in a session of the given age.
func (tx *Tx) AddMemory(m Memory, age Age) (int64, error) {
	var err error
	if m.Origin != "" {
		if m.Duplicate, err = tx.isDuplicate(m, age); err != nil {
			return 0, err
		}
	}
	num, err := tx.insert(`INSERT INTO memories (id, key, kind, session, project, previous, time, message_id, dir, branch, path, human, origin, marked_copy, duplicate, sender)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		m.ID, m.Key, m.Kind, m.Session, m.Project, m.Previous, m.Time.UnixMilli(), m.MessageID, m.Dir, m.Branch, m.Path, m.Human, m.Origin, m.MarkedCopy, m.Duplicate, m.Sender)
	tx.markChanged(num)
	return num, err
}

// PutMemory creates a memory that no fork can copy, or updates its time, project and path.
func (tx *Tx) PutMemory(m Memory) (int64, error) {
	num, err := tx.MemoryNum(m.ID)
	if err != nil {
		return 0, err
	}
	if num == 0 {
		return tx.AddMemory(m, Age{})
	}
	_, err = tx.changeMemory(num, "UPDATE memories SET time = ?2, project = ?3, path = ?4 WHERE num = ?1 AND (time, project, path) <> (?2, ?3, ?4)",
		num, m.Time.UnixMilli(), m.Project, m.Path)

	return num, err
}

// PutWriting is PutMemory for one that consists of a single text.
func (tx *Tx) PutWriting(m Memory, text redact.Text) (int64, error) {
	num, err := tx.PutMemory(m)
	if err != nil {
		return 0, err
	}
	return num, tx.PutText(Slot{Memory: num, Key: m.ID}, RoleText, text)
}

// MemoriesFrom lists the memories made from the file at path.
func (v View) MemoriesFrom(path string) ([]int64, error) {
	return list(v.conn, column[int64], "SELECT num FROM memories WHERE path = ? AND path <> ''", path)
}

// DeleteMemory deletes a memory and its entries.
func (tx *Tx) DeleteMemory(num int64) error {
	tx.markChanged(num)
	return cmp.Or(
		tx.run("DELETE FROM entries WHERE memory = ?", num),
		tx.run("DELETE FROM summaries WHERE exchange = ?", num),
		tx.run("DELETE FROM memories WHERE num = ?", num))
}

// isDuplicate settles which copy of m is the original, whatever order they
// arrive in, and reports whether m is a duplicate.
func (tx *Tx) isDuplicate(m Memory, age Age) (bool, error) {
	type original struct {
		num    int64
		marked bool
		age    Age
	}
	other, err := first(tx.conn, func(o *original) []any {
		return []any{&o.num, &o.marked, &o.age.Born, &o.age.FileTime, &o.age.FileSize}
	},
		`SELECT m.num, m.marked_copy, s.born, s.file_born, s.first_size FROM memories m JOIN sessions s ON s.num = m.session
		WHERE m.origin = ? AND m.origin <> '' AND NOT m.duplicate`, m.Origin)
	if other.num == 0 || err != nil {
		return false, err
	}
	older := age.Before(other.age)
	if m.MarkedCopy != other.marked {
		older = other.marked
	}
	if !older {
		return true, nil
	}
	return false, tx.run("UPDATE memories SET duplicate = 1 WHERE num = ?", other.num)
}

// Heading is what is known of a memory without loading it.
type Heading struct {
	Num, Project int64
	Kind, Agent  string
	Time         time.Time
}

// Heading returns m's entry in a list.
func (m Memory) Heading() Heading { return Heading{m.Num, m.Project, m.Kind, m.Agent, m.Time} }
