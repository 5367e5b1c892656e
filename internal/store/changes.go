package store

// Change says that a memory was added, altered or deleted.
type Change struct {
	Seq, Memory int64
}

// markChanged notes a changed memory for the commit.
func (tx *Tx) markChanged(memory int64) {
	if last := len(tx.changed) - 1; last < 0 || tx.changed[last] != memory {
		tx.changed = append(tx.changed, memory)
	}
}

// changeMemory runs a statement, and marks the memory if that affected a row.
func (tx *Tx) changeMemory(memory int64, query string, args ...any) (bool, error) {
	changed, err := tx.change(query, args...)
	if changed {
		tx.markChanged(memory)
	}
	return changed, err
}

func (tx *Tx) logChanges() error {
	for _, memory := range tx.changed {
		if err := tx.run("INSERT OR REPLACE INTO changes (memory) VALUES (?)", memory); err != nil {
			return err
		}
	}
	return nil
}

// Changes lists the changes after seq, oldest first. A memory comes once.
func (v View) Changes(after int64, limit int) ([]Change, error) {
	return list(v.conn, func(c *Change) []any { return []any{&c.Seq, &c.Memory} },
		"SELECT seq, memory FROM changes WHERE seq > ? ORDER BY seq LIMIT ?", after, limit)
}

// CountChanges counts the changes after seq.
func (v View) CountChanges(after int64) (int, error) {
	return first(v.conn, column[int], "SELECT count(*) FROM changes WHERE seq > ?", after)
}

// Position is a point in the history of one database.
type Position struct {
	Database string
	// Epoch rises when everything derived must be made again.
	Epoch int64
	Seq   int64
}

// Position returns the position of the latest change.
func (v View) Position() (Position, error) {
	return first(v.conn, func(p *Position) []any { return []any{&p.Database, &p.Epoch, &p.Seq} },
		`SELECT (SELECT value FROM meta WHERE key = 'database'), (SELECT value FROM meta WHERE key = 'epoch'),
			(SELECT coalesce(max(seq), 0) FROM changes)`)
}

// RaiseEpoch disowns the index, which is then rebuilt, after a crash too.
func (tx *Tx) RaiseEpoch() error {
	return tx.run("UPDATE meta SET value = value + 1 WHERE key = 'epoch'")
}
