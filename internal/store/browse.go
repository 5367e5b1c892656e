package store

import (
	"cmp"
	"math"
	"time"
)

// PageKey is where a row stands in a list that is ordered by time. A page that
// starts from one is not shifted by rows that are added meanwhile.
type PageKey struct{ Time, Num int64 }

// Compare orders keys, oldest first.
func (p PageKey) Compare(other PageKey) int {
	return cmp.Or(cmp.Compare(p.Time, other.Time), cmp.Compare(p.Num, other.Num))
}

// orEnd takes the zero PageKey for the start of a list that is newest first.
func (p PageKey) orEnd() PageKey { return cmp.Or(p, PageKey{math.MaxInt64, math.MaxInt64}) }

func (p *PageKey) fields() []any { return []any{&p.Time, &p.Num} }

// PageKey returns where m stands.
func (m Memory) PageKey() PageKey { return PageKey{m.Time.UnixMilli(), m.Num} }

// Timeline lists a session's memories, oldest first.
func (v View) Timeline(session int64) ([]PageKey, error) {
	return list(v.conn, (*PageKey).fields, "SELECT time, num FROM memories WHERE session = ? ORDER BY time, num", session)
}

// Neighbours returns the ids of the exchanges before and after m in its session, or "".
func (v View) Neighbours(m Memory) (previous, next string, err error) {
	const exchanges = "SELECT id FROM memories WHERE session = ?1 AND kind = 'exchange' AND (time, num) "
	ids, err := first(v.conn, pair[string],
		"SELECT coalesce(("+exchanges+"< (?2, ?3) ORDER BY time DESC, num DESC), ''), coalesce(("+exchanges+"> (?2, ?3) ORDER BY time, num), '')",
		m.Session, m.Time.UnixMilli(), m.Num)
	return ids[0], ids[1], err
}

// Touch is a memory whose tools named a file.
type Touch struct {
	PageKey
	// Dir is where they ran, and Path is the file as they spelled it, with forward slashes.
	Dir, Path string
	Project   int64
}

// Touches lists the originals that named any file called name, newest first from a key.
func (v View) Touches(name string, before PageKey) ([]Touch, error) {
	before = before.orEnd()
	return list(v.conn, func(t *Touch) []any { return append(t.fields(), &t.Dir, &t.Path, &t.Project) },
		`WITH RECURSIVE blocks (block) AS (SELECT 0 UNION ALL SELECT block + 1 FROM blocks WHERE block < (SELECT max(num) FROM memories) / 512)
		SELECT m.time, m.num, m.dir, t.path, m.project FROM blocks CROSS JOIN touched t INDEXED BY touched_by_block CROSS JOIN memories m ON m.num = t.memory
		WHERE t.memory / 512 = block AND t.name = ? AND NOT m.duplicate AND (m.time, m.num) < (?, ?) ORDER BY m.time DESC, m.num DESC`, name, before.Time, before.Num)
}

// ExchangeNear returns the session's exchange that began closest to a time, if one is within reach.
func (v View) ExchangeNear(session string, at time.Time, reach time.Duration) (int64, error) {
	return first(v.conn, column[int64], `SELECT m.num FROM sessions s JOIN memories m ON m.session = s.num
		WHERE s.id = ?1 AND m.kind = 'exchange' AND abs(m.time - ?2) <= ?3 ORDER BY abs(m.time - ?2) LIMIT 1`,
		session, at.UnixMilli(), reach.Milliseconds())
}

// Activity counts one agent's exchanges in a quarter of an hour. Every time zone's midnight is at the start of one.
type Activity struct {
	Start     time.Time
	Agent     string
	Exchanges int
}

// Activity counts the exchanges of a project, or of all for zero, oldest first.
func (v View) Activity(project int64, since time.Time) ([]Activity, error) {
	return list(v.conn, func(a *Activity) []any { return []any{millis{&a.Start}, &a.Agent, &a.Exchanges} },
		`SELECT m.time / 900000 * 900000, s.agent, count(*) FROM memories m JOIN sessions s ON s.num = m.session
		WHERE m.kind = 'exchange' AND NOT m.duplicate AND m.time >= ?2 AND ?1 IN (0, m.project) GROUP BY 1, 2 ORDER BY 1, 2`, project, since.UnixMilli())
}
