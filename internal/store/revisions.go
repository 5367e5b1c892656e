package store

// Revised is a session with what tells one state of it from another.
type Revised struct {
	Session
	Project Project
	// Memories and Seq change with every addition, alteration and deletion.
	Memories int
	Seq      int64
}

// RevisedSessions lists the sessions that have changed after seq, newest first.
func (v View) RevisedSessions(after int64) ([]Revised, error) {
	which := "s.num IN (SELECT m.session FROM changes c CROSS JOIN memories m ON m.num = c.memory WHERE c.seq > ?)"
	if after == 0 {
		which = "? = 0"
	}
	return list(v.conn, func(r *Revised) []any {
		return append(append(r.fields(), r.Project.fields()...), &r.Memories, &r.Seq)
	},
		`SELECT `+sessionColumns+`, `+projectColumns+`, count(*), max(c.seq)
		FROM sessions s CROSS JOIN projects p ON p.num = s.project CROSS JOIN memories m ON m.session = s.num CROSS JOIN changes c ON c.memory = m.num
		WHERE `+which+` GROUP BY s.num ORDER BY s.updated DESC`, after)
}

// AllProjects lists every project that has a memory, by workspace and name.
func (v View) AllProjects() ([]Project, error) {
	return list(v.conn, (*Project).fields,
		"SELECT "+projectColumns+" FROM projects p WHERE EXISTS (SELECT 1 FROM memories WHERE project = p.num) ORDER BY workspace, name")
}
