package store

import (
	"time"
)

// The lists here take a page at a time, so that a walk over the whole record
// needs little memory.
const page = 500

// each gives visit every row of a query that takes the key to go on from and a limit.
func each[T, K any](v View, fields func(*T) []any, query string, after K, key func(T) K, visit func(T) error) error {
	for {
		rows, err := list(v.conn, fields, query, after, page)
		for _, row := range rows {
			if err := visit(row); err != nil {
				return err
			}
			after = key(row)
		}
		if len(rows) < page || err != nil {
			return err
		}
	}
}

func (v View) eachPair(query string, visit func(key, value string) error) error {
	return each(v, pair[string], query, "", func(p [2]string) string { return p[0] }, func(p [2]string) error { return visit(p[0], p[1]) })
}

// EachTombstone visits every tombstone.
func (v View) EachTombstone(visit func(hash, reason string) error) error {
	return v.eachPair("SELECT hash, reason FROM tombstones WHERE hash > ? ORDER BY hash LIMIT ?", visit)
}

// Tombstone returns why a hash has a tombstone, or "".
func (v View) Tombstone(hash string) (string, error) {
	return first(v.conn, column[string], "SELECT reason FROM tombstones WHERE hash = ?", hash)
}

// EachLocation visits every remembered directory.
func (v View) EachLocation(visit func(dir, location string) error) error {
	return v.eachPair("SELECT dir, place FROM places WHERE dir > ? ORDER BY dir LIMIT ?", visit)
}

// EachProject visits every project, oldest first.
func (v View) EachProject(visit func(p Project, keys []string) error) error {
	return each(v, (*Project).fields, "SELECT "+projectColumns+" FROM projects p WHERE num > ? ORDER BY num LIMIT ?", 0,
		func(p Project) int64 { return p.Num }, func(p Project) error {
			keys, err := v.ProjectKeys(p.Num)
			if err != nil {
				return err
			}
			return visit(p, keys)
		})
}

// ProjectByID returns the project with that id, or the zero Project.
func (v View) ProjectByID(id string) (Project, error) {
	return first(v.conn, (*Project).fields, "SELECT "+projectColumns+" FROM projects p WHERE id = ?", id)
}

// EachSession visits every session.
func (v View) EachSession(visit func(Session) error) error {
	return each(v, (*Session).fields, "SELECT "+sessionColumns+" FROM sessions s WHERE num > ? ORDER BY num LIMIT ?", 0,
		func(s Session) int64 { return s.Num }, visit)
}

// RaiseSaveMark moves a session's save mark up to mark, but not past its count.
func (tx *Tx) RaiseSaveMark(agent, id string, mark int) error {
	return tx.run("UPDATE sessions SET saved_at = max(saved_at, min(own_messages, ?)) WHERE id = ? AND agent = ?", mark, id, agent)
}

// EachMemory visits the memories after that number in order, without their entries.
func (v View) EachMemory(after int64, visit func(Memory) error) error {
	return each(v, (*Memory).fields, "SELECT "+memoryColumns+memoryTables+"WHERE m.num > ? ORDER BY m.num LIMIT ?", after,
		func(m Memory) int64 { return m.Num }, visit)
}

// AllReplies is RepliesAt with those whose text has been dropped.
func (v View) AllReplies(exchange int64) ([]Reply, error) {
	return list(v.conn, func(r *Reply) []any { return []any{&r.Key, &r.Text, millis{&r.Time}, &r.Filed} },
		"SELECT key, text, time, filed FROM summaries WHERE exchange = ? ORDER BY num", exchange)
}

// RestoreFiled records that a summary has been made into a note already.
func (tx *Tx) RestoreFiled(exchange int64, key string) error {
	return tx.run("UPDATE summaries SET filed = 1 WHERE exchange = ? AND key = ?", exchange, key)
}

// MemoryID returns the id of the memory with that number, or "".
func (v View) MemoryID(num int64) (string, error) {
	return first(v.conn, column[string], "SELECT id FROM memories WHERE num = ?", num)
}

// EachUse visits the ledger in order.
func (v View) EachUse(visit func(Use) error) error {
	return each(v, (*Use).fields, useRows+"WHERE u.num > ? ORDER BY u.num LIMIT ?", 0, func(u Use) int64 { return u.num }, func(u Use) (err error) {
		if u.Given, err = v.givenIn(u); err != nil {
			return err
		}
		return visit(u)
	})
}

// RestoreUse adds a use to the ledger, unless it is there.
func (tx *Tx) RestoreUse(u Use) error {
	there, err := first(tx.conn, column[bool], "SELECT 1 FROM uses WHERE (session, generation, time, agent, micros) = (?, ?, ?, ?, ?)",
		u.Session, u.Generation, u.Time.UnixMilli(), u.Agent, int64(u.Latency/time.Microsecond))
	if there || err != nil {
		return err
	}
	return tx.AddUse(u)
}

// ForgetUsesBefore deletes a project's rows of the ledger up to a time in Unix milliseconds.
func (tx *Tx) ForgetUsesBefore(project, before int64) error {
	return tx.script(`DELETE FROM given WHERE use IN (SELECT num FROM uses WHERE project = ?1 AND time < ?2);
		DELETE FROM uses WHERE project = ?1 AND time < ?2`, project, before)
}
