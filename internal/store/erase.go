package store

import "cmp"

// Why a tombstone stands.
const (
	// Forgotten content was stored, and must go wherever it is found.
	Forgotten = "forgotten"
	// Withheld content was never stored: capture was paused or off.
	Withheld = "withheld"
)

// AnyTombstones is false until anything has been forgotten or withheld.
func (v View) AnyTombstones() (bool, error) {
	return first(v.conn, column[bool], "SELECT 1 FROM tombstones LIMIT 1")
}

// HasTombstone reports whether any of the hashes has a tombstone.
func (v View) HasTombstone(hashes ...string) (bool, error) {
	for _, hash := range hashes {
		if reason, err := v.Tombstone(hash); reason != "" || err != nil {
			return reason != "", err
		}
	}
	return false, nil
}

// AddTombstones adds tombstones.
func (tx *Tx) AddTombstones(reason string, hashes ...string) (err error) {
	for _, hash := range hashes {
		err = cmp.Or(err, tx.run("INSERT INTO tombstones VALUES (?, ?) ON CONFLICT DO UPDATE SET reason = excluded.reason WHERE reason <> 'forgotten'", hash, reason))
	}
	return err
}

// CopiesOf lists the memories that have that origin.
func (v View) CopiesOf(origin string) ([]int64, error) {
	return list(v.conn, column[int64], "SELECT num FROM memories WHERE origin = ? AND origin <> ''", origin)
}

// MarkedCopies lists the memories that their format marks as inherited.
func (v View) MarkedCopies() ([]int64, error) {
	return list(v.conn, column[int64], "SELECT num FROM memories WHERE marked_copy")
}

// MemoriesOfSession lists a session's memories in order.
func (v View) MemoriesOfSession(session int64) ([]int64, error) {
	return list(v.conn, column[int64], "SELECT num FROM memories WHERE session = ? ORDER BY num", session)
}

// MemoriesOfProject lists a project's memories in order.
func (v View) MemoriesOfProject(project int64) ([]int64, error) {
	return list(v.conn, column[int64], "SELECT num FROM memories WHERE project = ? ORDER BY num", project)
}

// AllMemories lists every memory in order.
func (v View) AllMemories() ([]int64, error) {
	return list(v.conn, column[int64], "SELECT num FROM memories ORDER BY num")
}

// SessionsCalled lists the sessions that have that id, of any agent.
func (v View) SessionsCalled(id string) ([]Session, error) {
	return list(v.conn, (*Session).fields, "SELECT "+sessionColumns+" FROM sessions s WHERE id = ?", id)
}

// FinishErasure finishes a transaction that deleted what must not be recoverable. It
// drops the sessions left empty and the first drafts of notes edited since, and has the index and the files scrubbed.
func (tx *Tx) FinishErasure() error {
	// Without the plus, SQLite goes through a project's memories for each of its sessions.
	return cmp.Or(tx.DropEmptySessions(), tx.dropFileNames(), tx.script(`
		UPDATE sessions SET project = (SELECT project FROM memories WHERE session = sessions.num LIMIT 1)
			WHERE NOT EXISTS (SELECT 1 FROM memories WHERE session = sessions.num AND +project = sessions.project);
		UPDATE summaries SET text = '' WHERE filed AND exchange IN
			(SELECT f.exchange FROM filings f JOIN notes n ON n.id = f.note WHERE n.hash <> f.file_hash);
		UPDATE meta SET value = value + 1 WHERE key = 'erasures'`))
}

// DropEmptySessions deletes the sessions that have no memory left.
func (tx *Tx) DropEmptySessions() error {
	empty, err := list(tx.conn, column[int64], "SELECT num FROM sessions s WHERE NOT EXISTS (SELECT 1 FROM memories WHERE session = s.num)")
	for _, session := range empty {
		err = cmp.Or(err,
			tx.run("DELETE FROM entries WHERE +memory = 0 AND session = ?", session),
			tx.run("DELETE FROM saves WHERE session = ?", session),
			tx.run("UPDATE files SET session = 0, skipped = 0, unrecognised = 0 WHERE session = ?", session),
			tx.run("DELETE FROM sessions WHERE num = ?", session))
	}
	return err
}
