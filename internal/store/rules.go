package store

import "time"

// Rule is a note of the kind rule or suggestion.
type Rule struct {
	ID, Text, Path string
	Time           time.Time
	// Project is zero for a rule of every project.
	Project     int64
	ProjectName string
	Teammate    string
	Muted       bool
}

// ruleNotes selects the notes that are instructions, and so are never told as history.
const ruleNotes = "SELECT memory FROM notes WHERE kind IN ('rule', 'suggestion')"

// AllProjects stands for a project's number where any will do.
const AllProjects = -1

// Rules lists the current notes of a kind that apply in a project: those of every
// project and then its own, each oldest first. A note in the folder of a project
// that is not known yet applies nowhere.
func (v View) Rules(kind string, project int64) ([]Rule, error) {
	return list(v.conn, func(r *Rule) []any {
		return []any{&r.ID, &r.Text, &r.Path, millis{&r.Time}, &r.Project, &r.ProjectName, &r.Teammate, &r.Muted}
	}, `SELECT m.id, (SELECT text FROM entries WHERE memory = m.num ORDER BY num LIMIT 1), m.path, m.time, m.project, coalesce(p.name, ''), n.teammate, m.id IN muted
		FROM notes n CROSS JOIN memories m ON m.num = n.memory LEFT JOIN projects p ON p.num = m.project
		WHERE n.kind = ?1 AND iif(m.project = 0, n.folder = '', ?2 IN (?3, m.project)) AND NOT EXISTS (SELECT 1 FROM retirements WHERE old = m.num)
		ORDER BY m.project, m.time, m.id`, kind, project, AllProjects)
}

// Typed is something that the person typed.
type Typed struct {
	MemoryID, Agent, SessionID string
	Time                       time.Time
	Text                       string
	// Refusing is set if they said it while declining a tool call, or right after.
	Refusing bool
}

// TypedIn lists what the person typed in a project's latest exchanges, newest first.
// It leaves out plans, and any text over maxBytes.
func (v View) TypedIn(project int64, exchanges, maxBytes int) ([]Typed, error) {
	return list(v.conn, func(s *Typed) []any {
		return []any{&s.MemoryID, &s.Agent, &s.SessionID, millis{&s.Time}, &s.Text, &s.Refusing}
	}, `SELECT m.id, s.agent, s.id, m.time, e.text, e.action = 'feedback' OR e.action = '' AND coalesce(
			(SELECT outcome FROM entries WHERE memory = m.previous AND m.previous <> 0 AND role = 'tool' ORDER BY num DESC LIMIT 1), '') = 'refused'
		FROM (SELECT num, id, session, previous, time, human FROM memories m WHERE project = ?1 AND kind = 'exchange' AND sender = ''
			AND NOT duplicate AND NOT marked_copy AND `+current+` ORDER BY time DESC LIMIT ?2) m
		CROSS JOIN entries e ON e.memory = m.num JOIN sessions s ON s.num = m.session
		WHERE s.teammate = '' AND e.role = 'prompt' AND (e.action = '' AND m.human OR e.action IN ('feedback', 'answer')) AND octet_length(e.text) <= ?3
		ORDER BY m.time DESC, m.id, e.num DESC`, project, exchanges, maxBytes)
}
