package store

import "math"

// Change says that a memory was added, altered or deleted.
type Change struct {
	Seq, Memory int64
	// Chunk is the place of the chunk that changed, or zero.
	Chunk int
}

// changed is a memory that a transaction has changed, and the range of the entries that it changed.
type changed struct {
	memory   int64
	from, to int64
}

// changeTo returns the note of a memory's change, which is logged at the commit.
func (tx *Tx) changeTo(memory int64) *changed {
	if last := len(tx.changed) - 1; last < 0 || tx.changed[last].memory != memory {
		tx.changed = append(tx.changed, changed{memory: memory, from: math.MaxInt64})
	}
	return &tx.changed[len(tx.changed)-1]
}

// markChanged notes a change to all of a memory.
func (tx *Tx) markChanged(memory int64) {
	c := tx.changeTo(memory)
	c.from, c.to = 0, math.MaxInt64
}

// markEntryChanged notes a change to one entry.
func (tx *Tx) markEntryChanged(memory, entry int64) {
	c := tx.changeTo(memory)
	c.from, c.to = min(c.from, entry), max(c.to, entry)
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
	for _, c := range tx.changed {
		long, err := tx.isLong(c.memory)
		if long {
			err = tx.logChunks(c)
		} else if err == nil {
			_, err = tx.logChange(c.memory)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) logChange(memory int64) (seq int64, err error) {
	return tx.insert("INSERT OR REPLACE INTO changes (memory) VALUES (?)", memory)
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
	// Erasures rises when nothing derived may keep what has been deleted or replaced.
	Erasures int64
}

// Position returns the position of the latest change.
func (v View) Position() (Position, error) {
	return first(v.conn, func(p *Position) []any { return []any{&p.Database, &p.Epoch, &p.Seq, &p.Erasures} },
		`SELECT (SELECT value FROM meta WHERE key = 'database'), (SELECT value FROM meta WHERE key = 'epoch'),
			(SELECT coalesce(max(seq), 0) FROM changes), (SELECT value FROM meta WHERE key = 'erasures')`)
}

// RaiseEpoch disowns the index, which is then rebuilt, after a crash too.
func (tx *Tx) RaiseEpoch() error {
	return tx.run("UPDATE meta SET value = value + 1 WHERE key = 'epoch'")
}
