package store

import (
	"math"
	"time"
)

// current is a condition on a memory m: it was not rewound, muted or imported from another agent, and is no rule.
const current = "m.sender <> 'import' AND m.id NOT IN undone AND m.id NOT IN muted AND m.num NOT IN (" + ruleNotes + ")"

// lasting is current, and leaves out a script's run that changed no file.
const lasting = current + " AND (m.sender <> 'script' OR EXISTS (SELECT 1 FROM entries WHERE memory = m.num AND action IN ('edit', 'commit')))"

// ExchangesAtEnds loads, in order, the first and the last few of a session's current exchanges after
// a memory, without the output of tools. Of a long one it loads the extract.
func (v View) ExchangesAtEnds(session, after int64, opening, latest int, extract Extract) (loaded []Memory, err error) {
	const exchanges = "SELECT num FROM memories m WHERE session = ?1 AND kind = 'exchange' AND num > ?2 AND " + current + " ORDER BY num"
	nums, err := list(v.conn, column[int64], "SELECT num FROM memories WHERE num IN ("+exchanges+" LIMIT ?3) OR num IN ("+exchanges+" DESC LIMIT ?4) ORDER BY time, num",
		session, after, opening, latest)
	for _, num := range nums {
		m, err := v.Extract(num, WithoutOutput, extract)
		if err != nil {
			return nil, err
		}
		loaded = append(loaded, m)
	}
	return loaded, err
}

// BranchedSession is a session with the branch of its last exchange.
type BranchedSession struct {
	Session
	Branch string
}

// listRecent runs a query whose last parameter bounds a time. What a wrong clock
// dated in the future would be the latest for ever, so it counts only where there is nothing else.
func listRecent[T any](v View, fields func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := list(v.conn, fields, query, append(args, time.Now().AddDate(0, 0, 1).UnixMilli())...)
	if len(rows) > 0 || err != nil {
		return rows, err
	}
	return list(v.conn, fields, query, append(args, int64(math.MaxInt64))...)
}

// RecentSessions lists the person's latest sessions in a project that have lasting work of their own.
// Where scripts' runs are all that there is, it lists those.
func (v View) RecentSessions(project int64, limit int) (sessions []BranchedSession, err error) {
	for _, wanted := range []string{lasting, current} {
		sessions, err = listRecent(v, func(s *BranchedSession) []any { return append(s.fields(), &s.Branch) },
			`SELECT `+sessionColumns+`, `+lastBranch+`
			FROM sessions s WHERE project = ?1 AND teammate = '' AND exchanges > duplicates AND updated < ?3
			AND EXISTS (SELECT 1 FROM memories m WHERE session = s.num AND kind = 'exchange' AND `+wanted+`) ORDER BY updated DESC LIMIT ?2`, project, limit)
		if len(sessions) > 0 || err != nil {
			break
		}
	}
	return sessions, err
}

// RecentNotes lists a project's latest current notes.
func (v View) RecentNotes(project int64, limit int) ([]int64, error) {
	return listRecent(v, column[int64], `SELECT m.num FROM notes n CROSS JOIN memories m ON m.num = n.memory
		WHERE m.project = ?1 AND m.time < ?3 AND m.kind = 'note' AND `+current+` AND NOT EXISTS (SELECT 1 FROM retirements WHERE old = m.num)
		ORDER BY m.time DESC, m.num DESC LIMIT ?2`, project, limit)
}

// HandoffKey is the key of a checkpoint that someone wrote for a project.
const HandoffKey = "handoff"

// TitleKey is the key of the checkpoint that stands for a teammate's session of which only the title was shared.
const TitleKey = "title"

// ExplicitHandoff returns the latest handoff written for a project, or the zero Memory.
func (v View) ExplicitHandoff(project int64) (Memory, error) {
	return v.firstMemory(Whole,
		"SELECT num FROM memories INDEXED BY memories_by_session WHERE session = 0 AND kind = 'checkpoint' AND project = ? ORDER BY time DESC, num DESC LIMIT 1", project)
}

// MarkEnded records that the session has ended, or for the zero time that it has not.
func (tx *Tx) MarkEnded(session int64, at time.Time) error {
	return tx.run("UPDATE sessions SET ended = ? WHERE num = ?", max(at.UnixMilli(), 0), session)
}

// ClaimRestore reports whether the session has been compacted, with no exchange
// since, and has not yet had its state back. One caller is told true.
func (tx *Tx) ClaimRestore(s Session, lastExchange int64) (bool, error) {
	return tx.change("UPDATE contexts SET restored_at = ?3 WHERE session = ?1 AND agent = ?2 AND context_from >= ?3 AND restored_at <> ?3", s.ID, s.Agent, lastExchange)
}

// ExpectRestore lets a session that compacts twice in one exchange have its state twice.
func (tx *Tx) ExpectRestore(agent, session string) error {
	return tx.run("UPDATE contexts SET restored_at = 0 WHERE session = ? AND agent = ?", session, agent)
}
