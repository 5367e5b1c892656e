package store

import (
	"strings"

	"aforesaid/internal/base/kinds"
)

// Revised is a session that has changed.
type Revised struct {
	Session
	Project Project
	// From is a number below which none of its memories has changed.
	From int64
}

const (
	revisedColumns = "SELECT " + sessionColumns + ", " + projectColumns
	wholeSessions  = revisedColumns + ", 0 FROM sessions s CROSS JOIN projects p ON p.num = s.project"
)

func (r *Revised) fields() []any {
	return append(append(r.Session.fields(), r.Project.fields()...), &r.From)
}

// RevisedSession returns a session with its project. One that does not exist has Num zero.
func (v View) RevisedSession(num int64) (Revised, error) {
	return first(v.conn, (*Revised).fields, wholeSessions+" WHERE s.num = ?", num)
}

// EachRevisedSession visits the sessions that have changed after seq, or for zero all.
func (v View) EachRevisedSession(after int64, visit func(Revised) error) error {
	if after == 0 {
		return each(v.conn, (*Revised).fields, visit, wholeSessions)
	}
	// Nothing says which session a deleted memory was in.
	return each(v.conn, (*Revised).fields, visit, revisedColumns+`, min(changed.lowest, coalesce(
			(SELECT min(+memory) FROM changes c WHERE seq > ?1 AND NOT EXISTS (SELECT 1 FROM memories WHERE num = c.memory)), changed.lowest))
		FROM (SELECT m.session, min(m.num) AS lowest FROM changes c CROSS JOIN memories m ON m.num = c.memory WHERE c.seq > ?1 GROUP BY m.session) changed
		CROSS JOIN sessions s ON s.num = changed.session CROSS JOIN projects p ON p.num = s.project`, after)
}

// A Revision tells one state of a memory from another.
type Revision struct {
	Num, Seq int64
	ID       string
	Chunks   int
}

// anyKind lets a query use the numbers in memories_by_session, which come after the kind.
var anyKind = "kind IN ('" + strings.Join(kinds.All, "', '") + "')"

// Revisions lists a session's memories from a number on, in order.
func (v View) Revisions(session, from int64) ([]Revision, error) {
	return list(v.conn, func(r *Revision) []any { return []any{&r.Num, &r.Seq, &r.ID, &r.Chunks} },
		"SELECT m.num, c.seq, m.id, "+countChunks+` FROM memories m INDEXED BY memories_by_session CROSS JOIN changes c ON c.memory = m.num
		WHERE m.session = ? AND m.num >= ? AND `+anyKind+" ORDER BY m.num", session, from)
}

// AllProjects lists every project that has a memory, by workspace and name.
func (v View) AllProjects() ([]Project, error) {
	return list(v.conn, (*Project).fields,
		"SELECT "+projectColumns+" FROM projects p WHERE EXISTS (SELECT 1 FROM memories WHERE project = p.num) ORDER BY workspace, name")
}
