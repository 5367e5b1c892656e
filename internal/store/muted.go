package store

// SetMuted mutes or unmutes a memory, and reports whether that changed it.
func (tx *Tx) SetMuted(num int64, muted bool) (bool, error) {
	statement := "DELETE FROM muted WHERE id = (SELECT id FROM memories WHERE num = ?)"
	if muted {
		statement = "INSERT OR IGNORE INTO muted SELECT id FROM memories WHERE num = ?"
	}
	changed, err := tx.change(statement, num)
	if changed {
		tx.markChanged(num)
	}
	return changed, err
}
