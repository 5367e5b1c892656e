package store

import (
	"cmp"
	"time"
)

// HookKey starts the key of every memory that was built from hooks' payloads.
const HookKey = "hook:"

// HookBuilt lists those memories of a session in order, with only their number, id, key, kind and time.
func (v View) HookBuilt(session int64) ([]Memory, error) {
	return list(v.conn, func(m *Memory) []any { return []any{&m.Num, &m.ID, &m.Key, &m.Kind, millis{&m.Time}} },
		"SELECT num, id, key, kind, time FROM memories INDEXED BY memories_from_hooks WHERE session = ? AND key GLOB 'hook:*' ORDER BY num", session)
}

// HasKeyStarting reports whether the key of one of a session's memories starts with prefix.
func (v View) HasKeyStarting(session int64, prefix string) (bool, error) {
	return first(v.conn, column[bool], "SELECT 1 FROM memories WHERE session = ? AND instr(key, ?) = 1 LIMIT 1", session, prefix)
}

// HasTranscript reports whether a transcript of the session is in place and gives its prompts.
func (v View) HasTranscript(session int64) (bool, error) {
	return first(v.conn, column[bool], `SELECT 1 FROM files WHERE session = ?1 AND ?1 <> 0 AND NOT missing AND (NOT unrecognised
		OR EXISTS (SELECT 1 FROM memories WHERE session = ?1 AND kind = 'exchange' AND human AND key NOT GLOB 'hook:*')) LIMIT 1`, session)
}

// PutTurn records when an exchange that hooks told of began.
func (tx *Tx) PutTurn(agent, session, transcript, key string, began time.Time) error {
	return tx.run("INSERT INTO turns VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET path = excluded.path WHERE excluded.path NOT IN ('', path)",
		session, agent, key, began.UnixNano(), transcript)
}

// TurnAt returns the key of the exchange that was under way at a time, or "".
func (v View) TurnAt(agent, session string, at time.Time) (string, error) {
	return first(v.conn, column[string], "SELECT key FROM turns WHERE session = ? AND agent = ? AND time <= ? ORDER BY time DESC LIMIT 1", session, agent, at.UnixNano())
}

// NamedBy returns the agent and the session whose hooks last named a transcript, if any did.
func (v View) NamedBy(transcript string) (agent, session string, err error) {
	s, err := first(v.conn, func(s *Session) []any { return []any{&s.Agent, &s.ID} },
		"SELECT agent, session FROM turns WHERE path IN (?, ?) AND path <> '' ORDER BY time DESC LIMIT 1", transcript, Unnamed(transcript))
	return s.Agent, s.ID, err
}

// RenameSession gives a session the agent and the id that its transcript has.
func (tx *Tx) RenameSession(num int64, agent, id string) error {
	return tx.run("UPDATE sessions SET agent = ?, id = ? WHERE num = ?", agent, id, num)
}

// MemoryKey returns the key of a memory, or "".
func (v View) MemoryKey(num int64) (string, error) {
	return first(v.conn, column[string], "SELECT key FROM memories WHERE num = ?", num)
}

// Withdraw deletes a memory that another is taking the place of, and returns its
// entries. The session's save mark stays, and its summaries wait for MoveSave.
func (tx *Tx) Withdraw(session, num int64) ([]KeyedEntry, error) {
	entries, err := tx.KeyedEntries(num)
	if err != nil {
		return nil, err
	}
	mark, err := first(tx.conn, column[int], "SELECT saved_at FROM sessions WHERE num = ?", session)
	return entries, cmp.Or(err,
		tx.run("UPDATE summaries SET exchange = -exchange WHERE exchange = ?", num),
		tx.DeleteMemory(num),
		tx.run("UPDATE sessions SET saved_at = ?2 WHERE num = ?1 AND saved_at <> ?2", session, mark))
}

// MoveSave moves the save made at a withdrawn exchange, and its summary, to the
// exchange that now has its place. It must follow Withdraw in the same transaction.
func (tx *Tx) MoveSave(session, withdrawn int64) error {
	through, err := first(tx.conn, column[int], "SELECT through FROM saves WHERE session = ? AND exchange = ?", session, withdrawn)
	if through > 0 && err == nil {
		var successor int64
		successor, err = first(tx.conn, column[int64],
			"SELECT num FROM memories WHERE session = ? AND kind = 'exchange' AND human ORDER BY num LIMIT 1 OFFSET ?", session, through-1)
		if successor != 0 {
			err = tx.script(`UPDATE OR IGNORE saves SET exchange = ?3 WHERE session = ?1 AND exchange = ?2;
				UPDATE summaries SET exchange = ?3 WHERE exchange = -?2 AND NOT EXISTS (SELECT 1 FROM summaries WHERE exchange = ?3)`,
				session, withdrawn, successor)
		}
	}
	return cmp.Or(err, tx.run("DELETE FROM summaries WHERE exchange = ?", -withdrawn))
}

// HookSummaryAt returns what a hook reported as the answer to the save request at an exchange.
func (v View) HookSummaryAt(exchange int64) (string, error) {
	return first(v.conn, column[string], "SELECT text FROM summaries WHERE exchange = ? AND key = ?", exchange, HookSummary)
}
