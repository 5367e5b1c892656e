package store

import "time"

// Pause is of a project, of a session, or with neither of everything.
type Pause struct {
	Project int64
	Session string
	Since   time.Time
	// Until is in Unix milliseconds, and zero while the pause lasts.
	Until int64

	// ProjectName is filled on reading only.
	ProjectName string
}

// Covers reports whether the pause is of that project or session.
func (p Pause) Covers(project int64, session string) bool {
	return (p.Project == 0 || p.Project == project) && (p.Session == "" || p.Session == session)
}

// Pauses lists the pauses in force, and with past those that have ended too.
func (v View) Pauses(past bool) ([]Pause, error) {
	return list(v.conn, func(p *Pause) []any { return []any{&p.Project, &p.Session, millis{&p.Since}, &p.Until, &p.ProjectName} },
		`SELECT x.project, x.session, x.since, x.until, coalesce(p.name, '') FROM pauses x LEFT JOIN projects p ON p.num = x.project
		WHERE ? OR x.until = 0 ORDER BY x.since`, past)
}

// AddPause records p, unless the same is in force or recorded already.
func (tx *Tx) AddPause(p Pause) (bool, error) {
	return tx.change(`INSERT INTO pauses SELECT ?1, ?2, ?3, ?4
		WHERE NOT EXISTS (SELECT 1 FROM pauses WHERE project = ?1 AND session = ?2 AND until = ?4 AND (until = 0 OR since = ?3))`,
		p.Project, p.Session, p.Since.UnixMilli(), p.Until)
}

// EndPause ends the pause of what p names, or with all every pause.
func (tx *Tx) EndPause(p Pause, all bool, at time.Time) (bool, error) {
	return tx.change("UPDATE pauses SET until = ? WHERE until = 0 AND (? OR project = ? AND session = ?)", at.UnixMilli(), all, p.Project, p.Session)
}
