package store

import "context"

// The writer makes a checkpoint once the log has 4,000 pages, and another connection may begin it a few commits before.
const (
	autoCheckpoint    = "PRAGMA wal_autocheckpoint = 4000"
	checkpointAheadAt = 2800
)

// CheckpointAhead does most of the writer's next checkpoint, if that is near, while the writer goes on.
// In a large database that is mostly a wait for scattered writes. After a failure the writer does it all.
func (db *DB) CheckpointAhead(ctx context.Context) {
	if db.known() != nil || !db.checkpointing.TryLock() {
		return
	}
	defer db.checkpointing.Unlock()
	_ = borrow(ctx, db.readers, func(c *conn) error {
		log, err := c.checkpoint("NOOP")
		// Only once for each log: the writer keeps adding to it, so the last pages are left to the writer.
		if err == nil && log.frames >= checkpointAheadAt && log.copied == 0 {
			_, err = c.checkpoint("PASSIVE")
		}
		return err
	})
}

type checkpointResult struct {
	busy bool
	// frames is the length of the log, and copied how much of it is in the file.
	frames, copied int64
}

// checkpoint copies the log's pages to the database's file.
func (c *conn) checkpoint(mode string) (checkpointResult, error) {
	return first(c, func(r *checkpointResult) []any { return []any{&r.busy, &r.frames, &r.copied} }, "PRAGMA wal_checkpoint("+mode+")")
}
