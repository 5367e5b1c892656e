package store

import (
	"cmp"
	"math"
	"time"
)

// The outcomes of a use that are not recall's own.
const (
	// UseHandoff is what a session was told as it started.
	UseHandoff = "handoff"
	// UseLate is a prompt whose hook had stopped listening.
	UseLate = "late"
)

// Use is what one prompt was given. It holds no text.
type Use struct {
	Time           time.Time
	Agent, Session string
	Generation     int64
	Project        int64
	Outcome        string
	Bytes          int
	Latency        time.Duration
	Given          []Given
	// Told has checksums of the sentences that were given.
	Told []byte
	// Mode is "hybrid", or why the embedder was not used. It is empty where none was asked.
	Mode string

	// ProjectName and ProjectID are filled on reading only.
	ProjectName, ProjectID string
	num                    int64
}

const useRows = `SELECT u.num, u.time, u.agent, u.session, u.generation, u.outcome, u.bytes, u.micros * 1000, u.project, coalesce(p.name, ''), coalesce(p.id, ''), u.mode
	FROM uses u LEFT JOIN projects p ON p.num = u.project `

func (u *Use) fields() []any {
	return []any{&u.num, millis{&u.Time}, &u.Agent, &u.Session, &u.Generation, &u.Outcome, &u.Bytes, &u.Latency, &u.Project, &u.ProjectName, &u.ProjectID, &u.Mode}
}

// PageKey returns where u stands in the ledger.
func (u Use) PageKey() PageKey { return PageKey{Num: u.num} }

// Given is a memory that was quoted.
type Given struct {
	ID         string
	Confidence float64
	Reason     string
	// SourceBytes is the size that the memory had then. AddUse measures it where it is zero.
	SourceBytes int
}

// AddUse appends to the ledger.
func (tx *Tx) AddUse(u Use) error {
	num, err := tx.insert("INSERT INTO uses (time, agent, session, generation, project, outcome, bytes, micros, mode, told) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, coalesce(?, x''))",
		u.Time.UnixMilli(), u.Agent, u.Session, u.Generation, u.Project, u.Outcome, u.Bytes, u.Latency.Microseconds(), u.Mode, u.Told)
	for position, given := range u.Given {
		err = cmp.Or(err, tx.run(`INSERT INTO given (use, place, memory, confidence, reason, source_bytes)
			SELECT ?1, ?2, ?3, ?4, ?5, coalesce(nullif(?6, 0), (SELECT sum(bytes) FROM chunks WHERE memory = m.num),
				(SELECT sum(octet_length(input) + octet_length(text)) FROM entries WHERE memory = m.num), 0)
			FROM (SELECT max(num) AS num FROM memories WHERE id = ?3) m`, num, position, given.ID, given.Confidence, given.Reason, given.SourceBytes))
	}
	return err
}

// TrimUses keeps the latest uses. It counts them, so that a wrong clock cannot empty the ledger.
func (tx *Tx) TrimUses(keep int) error {
	const old = " <= (SELECT max(num) - ? FROM uses)"
	return cmp.Or(tx.run("DELETE FROM given WHERE use"+old, keep), tx.run("DELETE FROM uses WHERE num"+old, keep))
}

// Had is what a session has been given.
type Had struct {
	// IDs are those of the memories that were quoted.
	IDs  []string
	Told []byte
}

// GivenTo returns what a session has been given, in that generation and later.
func (v View) GivenTo(session string, generation int64) (had Had, err error) {
	rows, err := list(v.conn, pair[string],
		"SELECT g.memory, iif(g.place = 0, u.told, x'') FROM uses u JOIN given g ON g.use = u.num WHERE u.session = ? AND u.generation >= ?", session, generation)
	for _, row := range rows {
		id, told := row[0], row[1]
		had.IDs, had.Told = append(had.IDs, id), append(had.Told, told...)
	}
	return had, err
}

// UseFilter selects uses. Its zero fields let all through, except Limit.
type UseFilter struct {
	Session       string
	After, Before int64
	Limit         int
	// Handoffs adds what starting sessions were told.
	Handoffs bool
	// GivenOnly keeps the uses that quoted a memory.
	GivenOnly bool
}

// LastUse returns the number of the latest use.
func (v View) LastUse() (int64, error) {
	return first(v.conn, column[int64], "SELECT coalesce(max(num), 0) FROM uses")
}

// Uses lists uses, newest first.
func (v View) Uses(f UseFilter) ([]Use, error) {
	uses, err := list(v.conn, (*Use).fields,
		useRows+`WHERE ?1 IN ('', u.session) AND u.num > ?2 AND u.num < ?3 AND (?4 OR u.outcome <> 'handoff')
		AND (NOT ?6 OR EXISTS (SELECT 1 FROM given WHERE use = u.num)) ORDER BY u.num DESC LIMIT ?5`,
		f.Session, f.After, cmp.Or(f.Before, math.MaxInt64), f.Handoffs, f.Limit, f.GivenOnly)
	for i, u := range uses {
		if uses[i].Given, err = v.givenIn(u); err != nil {
			return nil, err
		}
	}
	return uses, err
}

func (v View) givenIn(u Use) ([]Given, error) {
	return list(v.conn, func(g *Given) []any { return []any{&g.ID, &g.Confidence, &g.Reason, &g.SourceBytes} },
		"SELECT memory, confidence, reason, source_bytes FROM given WHERE use = ? ORDER BY place", u.num)
}

// UseTotal sums the uses that had one outcome.
type UseTotal struct {
	Outcome                            string
	Uses, Memories, Bytes, SourceBytes int
}

// UseTotals sums the ledger since a time.
func (v View) UseTotals(since time.Time) ([]UseTotal, error) {
	return list(v.conn, func(t *UseTotal) []any { return []any{&t.Outcome, &t.Uses, &t.Bytes, &t.Memories, &t.SourceBytes} },
		`SELECT outcome, count(*), sum(bytes), sum((SELECT count(*) FROM given WHERE use = num)),
			sum((SELECT coalesce(sum(source_bytes), 0) FROM given WHERE use = num))
		FROM uses WHERE time >= ? GROUP BY outcome`, since.UnixMilli())
}

// Latencies lists how long each use since a time took, shortest first.
func (v View) Latencies(since time.Time) ([]time.Duration, error) {
	return list(v.conn, column[time.Duration], "SELECT micros * 1000 FROM uses WHERE time >= ? AND outcome NOT IN ('handoff', 'fix') ORDER BY micros", since.UnixMilli())
}
