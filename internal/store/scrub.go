package store

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"aforesaid/internal/base/worker"
)

// Unscrubbed returns the number of the latest erasure if its text may still be
// in our files, and otherwise zero.
func (v View) Unscrubbed() (int64, error) {
	return first(v.conn, column[int64], "SELECT value FROM meta WHERE key = 'erasures' AND value > (SELECT value FROM meta WHERE key = 'scrubbed')")
}

// MarkScrubbed records that no file has the text of the erasures up to that one.
func (tx *Tx) MarkScrubbed(erasure int64) error {
	return tx.run("UPDATE meta SET value = max(value, ?) WHERE key = 'scrubbed'", erasure)
}

// Scrub leaves no trace of what has been deleted so far in the database's files
// or its backups. Other writes go on meanwhile, but calls must not overlap.
func (db *DB) Scrub(ctx context.Context) error {
	if err := db.removeBackups(); err != nil {
		return err
	}
	db.checkpointing.Lock()
	defer db.checkpointing.Unlock()
	if err := db.note(db.zeroGaps(ctx)); err != nil {
		return err
	}
	return db.emptyLog(ctx)
}

func (db *DB) removeBackups() error {
	dir, name := filepath.Dir(db.path), filepath.Base(db.path)
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), name+".format-") || strings.HasPrefix(entry.Name(), name+damagedInfix) && !entry.IsDir() {
			err = errors.Join(err, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}

// emptyLog removes the earlier versions of pages. While a reader still needs them, it lets others write.
func (db *DB) emptyLog(ctx context.Context) error {
	for {
		var result checkpointResult
		err := borrow(ctx, db.writer, func(c *conn) (err error) {
			if err = c.script("PRAGMA busy_timeout = 50"); err == nil {
				result, err = c.checkpoint("TRUNCATE")
			}
			return errors.Join(err, c.script("PRAGMA busy_timeout = "+busyMillis))
		})
		if !result.busy || err != nil {
			return err
		}
		if err := worker.Sleep(ctx, 50*time.Millisecond); err != nil {
			return err
		}
	}
}
