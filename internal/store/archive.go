package store

import (
	"time"
)

// EachTombstone visits every tombstone.
func (v View) EachTombstone(visit func(hash, reason string) error) error {
	return each(v.conn, pair[string], func(p [2]string) error { return visit(p[0], p[1]) }, "SELECT hash, reason FROM tombstones ORDER BY hash")
}

// Tombstone returns why a hash has a tombstone, or "".
func (v View) Tombstone(hash string) (string, error) {
	return first(v.conn, column[string], "SELECT reason FROM tombstones WHERE hash = ?", hash)
}

// EachLocation visits every remembered directory.
func (v View) EachLocation(visit func(dir, location string) error) error {
	return each(v.conn, pair[string], func(p [2]string) error { return visit(p[0], p[1]) }, "SELECT dir, place FROM places WHERE dir <> '' ORDER BY dir")
}

// EachProject visits every project, oldest first.
func (v View) EachProject(visit func(p Project, keys []string) error) error {
	return each(v.conn, (*Project).fields, func(p Project) error {
		keys, err := v.ProjectKeys(p.Num)
		if err != nil {
			return err
		}
		return visit(p, keys)
	}, "SELECT "+projectColumns+" FROM projects p ORDER BY num")
}

// ProjectByID returns the project with that id, or the zero Project.
func (v View) ProjectByID(id string) (Project, error) {
	return first(v.conn, (*Project).fields, "SELECT "+projectColumns+" FROM projects p WHERE id = ?", id)
}

// EachSession visits every session.
func (v View) EachSession(visit func(Session) error) error {
	return each(v.conn, (*Session).fields, visit, "SELECT "+sessionColumns+" FROM sessions s ORDER BY num")
}

// RaiseSaveMark moves a session's save mark up to mark, but not past its count.
func (tx *Tx) RaiseSaveMark(agent, id string, mark int) error {
	return tx.run("UPDATE sessions SET saved_at = max(saved_at, min(own_messages, ?)) WHERE id = ? AND agent = ?", mark, id, agent)
}

// EachMemory visits the memories after that number in order, without their entries.
func (v View) EachMemory(after int64, visit func(Memory) error) error {
	return each(v.conn, (*Memory).fields, visit, "SELECT "+memoryColumns+memoryTables+"WHERE m.num > ? ORDER BY m.num", after)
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
	return each(v.conn, (*Use).fields, func(u Use) (err error) {
		if u.Given, err = v.givenIn(u); err != nil {
			return err
		}
		return visit(u)
	}, useRows+"ORDER BY u.num")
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
