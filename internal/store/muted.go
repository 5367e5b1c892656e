package store

import "cmp"

// SetMuted mutes or unmutes a memory, and reports whether that changed it.
func (tx *Tx) SetMuted(num int64, muted bool) (bool, error) {
	statement := "DELETE FROM muted WHERE id = (SELECT id FROM memories WHERE num = ?)"
	if muted {
		statement = "INSERT OR IGNORE INTO muted SELECT id FROM memories WHERE num = ?"
	}
	return tx.changeMemory(num, statement, num)
}

// SetMutedID is SetMuted for an id whose memory may be still to come.
func (tx *Tx) SetMutedID(id string, muted bool) error {
	statement := "DELETE FROM muted WHERE id = ?"
	if muted {
		statement = "INSERT OR IGNORE INTO muted VALUES (?)"
	}
	return cmp.Or(tx.run(statement, id), tx.Touch(id))
}

// MutedIDs lists the stored memories that are muted.
func (v View) MutedIDs() ([]string, error) {
	return list(v.conn, column[string], "SELECT id FROM muted JOIN memories USING (id) ORDER BY id")
}

// HasMuted reports whether any memory of a session is muted.
func (v View) HasMuted(session int64) (bool, error) {
	return first(v.conn, column[bool], "SELECT 1 FROM memories WHERE session = ? AND id IN muted LIMIT 1", session)
}
