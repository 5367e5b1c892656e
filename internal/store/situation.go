package store

import "time"

// Every prompt runs the queries of this file, so they read little.

// SessionEnd is when and where a session stopped.
type SessionEnd struct {
	Num     int64
	Updated time.Time
	Branch  string
}

// SessionEnds lists the person's latest sessions in a project. Their branches are most of the cost.
func (v View) SessionEnds(project int64, limit int, withBranches bool) ([]SessionEnd, error) {
	return listRecent(v, func(s *SessionEnd) []any { return []any{&s.Num, millis{&s.Updated}, &s.Branch} },
		`SELECT s.num, s.updated, iif(?3, `+lastBranch+`, '')
		FROM sessions s WHERE s.project = ?1 AND s.teammate = '' AND s.updated < ?4 ORDER BY s.updated DESC LIMIT ?2`, project, limit, withBranches)
}

// CountExchanges counts a session's exchanges after a memory, up to a limit.
func (v View) CountExchanges(session, after int64, limit int) (int, error) {
	return first(v.conn, column[int], "SELECT count(*) FROM (SELECT 1 FROM memories WHERE session = ? AND kind = 'exchange' AND num > ? LIMIT ?)", session, after, limit)
}

// BriefTurn has the start of an exchange's prompt and of its last reply.
type BriefTurn struct {
	Num           int64
	Prompt, Reply string
}

// LatestTurns lists a session's latest exchanges after a memory, newest first.
func (v View) LatestTurns(session, after int64, limit int) ([]BriefTurn, error) {
	return list(v.conn, func(t *BriefTurn) []any { return []any{&t.Num, &t.Prompt, &t.Reply} },
		`SELECT num, coalesce((SELECT substr(text, 1, 500) FROM entries WHERE memory = m.num AND role = 'prompt' ORDER BY num LIMIT 1), ''),
			coalesce((SELECT substr(text, 1, 700) FROM entries WHERE memory = m.num AND role = 'reply' ORDER BY num DESC LIMIT 1), '')
		FROM memories m WHERE session = ? AND kind = 'exchange' AND num > ? ORDER BY num DESC LIMIT ?`, session, after, limit)
}
