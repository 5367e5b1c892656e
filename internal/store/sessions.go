package store

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"
)

// Session is one conversation with an agent.
type Session struct {
	Num              int64
	Agent, ID        string
	Project          int64
	Dir              string
	Age              Age
	Started, Updated time.Time
	HumanMessages    int
	// OwnMessages leaves out the copies that a fork began with.
	OwnMessages int
	Exchanges   int
	// SavedAt is OwnMessages at the last save.
	SavedAt int
	// Ended is set if the agent said so, and has written nothing much later.
	Ended bool
	// Scripted is set if a script sent its latest prompt.
	Scripted bool
	// Machine names the one that it ran on, if that was another. Teammate is empty for the person's own.
	Machine, Teammate string
}

// Age orders sessions that share messages. A fork keeps its parent's
// timestamps, so the state of its file when first seen breaks ties.
type Age struct {
	Born, FileTime, FileSize int64
}

// UnknownAge is a session's until its own file is seen: a sub-agent's may come first.
var UnknownAge = Age{Born: math.MaxInt64}

// Before reports whether a is the older.
func (a Age) Before(b Age) bool {
	return cmp.Or(cmp.Compare(a.Born, b.Born), cmp.Compare(a.FileTime, b.FileTime), cmp.Compare(a.FileSize, b.FileSize)) < 0
}

const sessionColumns = `s.num, s.agent, s.id, s.project, s.dir, s.born, s.file_born, s.first_size,
	s.started, s.updated, s.human_messages, s.own_messages, s.exchanges, s.saved_at, s.ended > 0 AND s.ended + 5000 > s.updated,
	coalesce((SELECT sender = 'script' FROM memories WHERE session = s.num AND kind = 'exchange' ORDER BY num DESC LIMIT 1), 0), s.machine, s.teammate`

func (s *Session) fields() []any {
	return []any{&s.Num, &s.Agent, &s.ID, &s.Project, &s.Dir, &s.Age.Born, &s.Age.FileTime, &s.Age.FileSize,
		millis{&s.Started}, millis{&s.Updated}, &s.HumanMessages, &s.OwnMessages, &s.Exchanges, &s.SavedAt, &s.Ended, &s.Scripted, &s.Machine, &s.Teammate}
}

// Session returns the agent's session with that id, or the zero Session.
func (v View) Session(agent, id string) (Session, error) {
	return first(v.conn, (*Session).fields, "SELECT "+sessionColumns+" FROM sessions s WHERE id = ? AND agent = ?", id, agent)
}

// HookSession finds the session that a hook speaks of. A hook installed with the
// wrong agent's name, or an id that its transcript lacks, is known by its file.
func (v View) HookSession(agent, id, path string) (Session, error) {
	session, err := first(v.conn, (*Session).fields,
		"SELECT "+sessionColumns+" FROM sessions s JOIN files f ON f.session = s.num WHERE f.path = ?", path)
	if session.Num != 0 || err != nil {
		return session, err
	}
	return v.Session(agent, id)
}

// ListedSession is a session with what a list of them shows.
type ListedSession struct {
	Session
	ProjectID, Workspace, ProjectName, Branch string
	// A session from hooks or an archive has no transcript, yet none is missing.
	HasTranscript, SourceMissing bool
	rank                         int64
	// The rest is for the caller to fill.
	ShortID, Title, Ending string
	Saves                  []Save
	Annotations            []KeyedEntry
}

// PageKey returns where s stands in the list that it came from.
func (s ListedSession) PageKey() PageKey { return PageKey{s.rank, s.Num} }

// SessionOrders are the orders of a list of sessions. The first is the usual one.
var SessionOrders = []string{"newest", "oldest", "longest"}

// SessionFilter selects sessions. Its zero fields let all through.
type SessionFilter struct {
	Project            int64
	Agent, ID, IDStart string
	// Since and Until keep the sessions that were at work at some time between them.
	Since, Until time.Time
	Order        string
	Before       PageKey
	Limit        int
}

const lastBranch = "coalesce((SELECT branch FROM memories WHERE session = s.num AND kind = 'exchange' ORDER BY num DESC LIMIT 1), '')"

// Sessions lists sessions.
func (v View) Sessions(f SessionFilter) ([]ListedSession, error) {
	until := int64(math.MaxInt64)
	if !f.Until.IsZero() {
		until = f.Until.Unix()*1000 + 999 // a search compares whole seconds
	}
	return list(v.conn, func(s *ListedSession) []any {
		return append(s.fields(), &s.ProjectID, &s.Workspace, &s.ProjectName, &s.Branch, &s.rank, &s.HasTranscript, &s.SourceMissing)
	}, `SELECT `+sessionColumns+`, p.id, p.workspace, p.name, `+lastBranch+`, s.rank,
		EXISTS (SELECT 1 FROM files WHERE session = s.num AND NOT missing),
		coalesce((SELECT min(missing) FROM files WHERE session = s.num), 0)
		FROM (SELECT *, CASE ?7 WHEN 'oldest' THEN -updated WHEN 'longest' THEN exchanges ELSE updated END AS rank FROM sessions
			WHERE ?1 IN (0, project) AND ?2 IN ('', agent) AND ?3 IN ('', id) AND substr(id, 1, length(?8)) = ?8 COLLATE NOCASE
			AND (updated BETWEEN ?9 AND ?10 OR updated > ?10 AND EXISTS (SELECT 1 FROM memories WHERE session = sessions.num AND time BETWEEN ?9 AND ?10))
			AND (rank < ?4 OR rank = ?4 AND (id, agent) > (SELECT id, agent FROM sessions WHERE num = ?5))
			ORDER BY rank DESC, id, agent LIMIT ?6) s
		JOIN projects p ON p.num = s.project ORDER BY s.rank DESC, s.id, s.agent`,
		f.Project, f.Agent, f.ID, f.Before.orEnd().Time, f.Before.Num, cmp.Or(f.Limit, -1), f.Order, f.IDStart, f.Since.UnixMilli(), until)
}

// ShortSessionID returns the first eight characters of a session's id, or as many as tell it
// from all others. Some agents start their ids with the time.
func (v View) ShortSessionID(id string) (string, error) {
	beside, err := list(v.conn, column[string], `SELECT coalesce(max(id), '') FROM sessions WHERE id < ?1
		UNION ALL SELECT coalesce(min(id), '') FROM sessions WHERE id > ?1`, id)
	for end := range id {
		if end >= 8 && !slices.ContainsFunc(beside, func(other string) bool { return strings.HasPrefix(other, id[:end]) }) {
			return id[:end], err
		}
	}
	return id, err
}

// AddSession creates s and returns its number.
func (tx *Tx) AddSession(s Session) (int64, error) {
	return tx.insert(`INSERT INTO sessions (agent, id, project, dir, born, file_born, first_size, started, updated, machine, teammate)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		s.Agent, s.ID, s.Project, s.Dir, s.Age.Born, s.Age.FileTime, s.Age.FileSize, s.Started.UnixMilli(), s.Updated.UnixMilli(), s.Machine, s.Teammate)
}

// UpdateSession records the session's age and times.
func (tx *Tx) UpdateSession(s Session) error {
	return tx.run("UPDATE sessions SET born = ?, file_born = ?, first_size = ?, started = ?, updated = ? WHERE num = ?",
		s.Age.Born, s.Age.FileTime, s.Age.FileSize, s.Started.UnixMilli(), s.Updated.UnixMilli(), s.Num)
}

// ClaimSave moves the session's save mark up to its count if the count is
// interval ahead. Of any number of callers, one is told true.
func (tx *Tx) ClaimSave(session int64, interval int) (bool, error) {
	return tx.change("UPDATE sessions SET saved_at = own_messages WHERE num = ? AND own_messages - saved_at >= ?", session, interval)
}

// Totals counts what is stored. Exchanges that forks share count once.
type Totals struct {
	Sessions, Exchanges, Observations int
}

// Totals counts what is stored.
func (v View) Totals() (Totals, error) {
	return first(v.conn, func(t *Totals) []any { return []any{&t.Sessions, &t.Exchanges, &t.Observations} },
		"SELECT count(*), coalesce(sum(exchanges - duplicates), 0), coalesce(sum(observations), 0) FROM sessions")
}
