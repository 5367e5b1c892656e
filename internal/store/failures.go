package store

import (
	"slices"
	"time"
)

// UseFix is the outcome of a failed call that was told a known fix.
const UseFix = "fix"

// A PastCall is a finished tool call with where it was made.
type PastCall struct {
	Entry
	MemoryID string
	Session  int64
	// Dir is where its session began.
	Dir  string
	Time time.Time
	// Quotable is false in a memory that is muted, undone or a fork's copy.
	Quotable    bool
	memory, num int64
}

func (c *PastCall) fields() []any {
	return []any{&c.num, &c.memory, &c.MemoryID, &c.Session, &c.Dir, millis{&c.Time}, &c.Quotable, &c.Tool, &c.Action, &c.Outcome, &c.Input, &c.Text}
}

const pastCall = `SELECT e.num, e.memory, m.id, e.session, s.dir, iif(e.time > 0, e.time, m.time) AS at,
	NOT (m.duplicate OR m.id IN muted OR m.id IN undone), e.tool, e.action, e.outcome, e.input, e.text `

// CallFilter selects calls in the person's latest sessions in a project.
type CallFilter struct {
	Project         int64
	Sessions, Limit int
	// Input and Output, if set, are parts of those.
	Input, Output string
	After         time.Time
}

// FailedCalls lists the calls that failed, newest first.
func (v View) FailedCalls(f CallFilter) ([]PastCall, error) {
	return v.pastCalls(f, "INDEXED BY entries_failed ON e.session = s.num AND e.outcome = 'failed'")
}

// PassedCalls lists the calls that succeeded, newest first. It reads every call since f.After.
func (v View) PassedCalls(f CallFilter) ([]PastCall, error) {
	return v.pastCalls(f, "ON e.session = s.num AND e.outcome = 'ok'")
}

func (v View) pastCalls(f CallFilter, join string) ([]PastCall, error) {
	return list(v.conn, (*PastCall).fields, pastCall+`
		FROM (SELECT num, dir FROM sessions WHERE project = ?1 AND teammate = '' AND updated >= ?2 ORDER BY updated DESC LIMIT ?3) s
		CROSS JOIN entries e `+join+` CROSS JOIN memories m ON m.num = e.memory
		WHERE e.action NOT IN ('read', 'edit') AND instr(e.input, ?4) AND instr(e.text, ?5) AND m.project = ?1 AND at > ?2
		ORDER BY at DESC, e.num DESC LIMIT ?6`, f.Project, f.After.UnixMilli(), f.Sessions, f.Input, f.Output, f.Limit)
}

// CallsAround lists, in order, the calls nearest to one in its exchange and the next, other than reads.
func (v View) CallsAround(call PastCall, mostBefore, mostAfter int) (before, after []PastCall, err error) {
	const near = pastCall + `FROM entries e JOIN memories m ON m.num = e.memory JOIN sessions s ON s.num = e.session
		WHERE e.memory IN (SELECT ?1 UNION ALL SELECT num FROM memories WHERE session = ?4 AND kind = 'exchange' AND previous = ?1)
		AND e.role = 'tool' AND e.action <> 'read' AND `
	if before, err = list(v.conn, (*PastCall).fields, near+"e.num < ?2 ORDER BY e.num DESC LIMIT ?3", call.memory, call.num, mostBefore, call.Session); err != nil {
		return nil, nil, err
	}
	slices.Reverse(before)
	after, err = list(v.conn, (*PastCall).fields, near+"e.num > ?2 ORDER BY e.num LIMIT ?3", call.memory, call.num, mostAfter, call.Session)
	return before, after, err
}
