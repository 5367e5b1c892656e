package store

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"aforesaid/internal/base/worker"
)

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
// drops the sessions left empty and the first drafts of notes edited since, and has the index and the file made again.
func (tx *Tx) FinishErasure() error {
	return cmp.Or(tx.DropEmptySessions(), tx.dropFileNames(), tx.script(`
		UPDATE sessions SET project = (SELECT project FROM memories WHERE session = sessions.num LIMIT 1)
			WHERE NOT EXISTS (SELECT 1 FROM memories WHERE session = sessions.num AND project = sessions.project);
		UPDATE summaries SET text = '' WHERE filed AND exchange IN
			(SELECT f.exchange FROM filings f JOIN notes n ON n.id = f.note WHERE n.hash <> f.file_hash);
		DELETE FROM touched WHERE memory NOT IN (SELECT num FROM memories);
		UPDATE meta SET value = value + 1 WHERE key IN ('epoch', 'erasures')`))
}

// DropEmptySessions deletes the sessions that have no memory left.
func (tx *Tx) DropEmptySessions() error {
	const empty = "(SELECT num FROM sessions s WHERE NOT EXISTS (SELECT 1 FROM memories WHERE session = s.num))"
	return tx.script(`
		DELETE FROM entries WHERE memory = 0 AND session IN ` + empty + `;
		DELETE FROM saves WHERE session IN ` + empty + `;
		UPDATE files SET session = 0, skipped = 0, unrecognised = 0 WHERE session IN ` + empty + `;
		DELETE FROM sessions WHERE num IN ` + empty)
}

// Unscrubbed returns the number of the latest erasure if its text may still be
// in our files, and otherwise zero.
func (v View) Unscrubbed() (int64, error) {
	return first(v.conn, column[int64], "SELECT value FROM meta WHERE key = 'erasures' AND value > (SELECT value FROM meta WHERE key = 'scrubbed')")
}

// Scrub leaves no trace of the erasures up to that one in the database's files
// or its backups. Even with secure_delete, SQLite leaves copies of rows in the
// gaps of pages that it has rearranged, so the file is written afresh.
func (db *DB) Scrub(ctx context.Context, erasure int64) error {
	entries, err := os.ReadDir(filepath.Dir(db.path))
	for _, entry := range entries {
		if name := filepath.Base(db.path); strings.HasPrefix(entry.Name(), name+".format-") || strings.HasPrefix(entry.Name(), name+damagedInfix) && !entry.IsDir() {
			err = errors.Join(err, os.Remove(filepath.Join(filepath.Dir(db.path), entry.Name())))
		}
	}
	if err != nil {
		return err
	}
	if err := borrow(ctx, db.writer, func(c *conn) error { return rewrite(ctx, c, filepath.Dir(db.path)) }); err != nil {
		return err
	}
	return db.Update(ctx, func(tx *Tx) error {
		return tx.run("UPDATE meta SET value = max(value, ?) WHERE key = 'scrubbed'", erasure)
	})
}

func rewrite(ctx context.Context, c *conn, dir string) error {
	// The working copy is as large as the database: too large for memory, and
	// too private for the system's temporary folder.
	err := c.script("PRAGMA temp_store = FILE; PRAGMA temp_store_directory = '" + strings.ReplaceAll(dir, "'", "''") + "'; VACUUM")
	if err := errors.Join(err, c.script("PRAGMA temp_store_directory = ''; PRAGMA temp_store = MEMORY")); err != nil {
		return err
	}
	for {
		busy, err := first(c, func(busy *bool) []any { return []any{busy, new(int), new(int)} }, "PRAGMA wal_checkpoint(TRUNCATE)")
		if !busy || err != nil {
			return err
		}
		if err := worker.Sleep(ctx, 20*time.Millisecond); err != nil { // a reader still needs the log
			return err
		}
	}
}
