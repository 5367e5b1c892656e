package store

import "testing"

func TestACheckpointIsMadeAheadOnceForEachLogAndNeverDuringAScrub(t *testing.T) {
	db := newChurn(t, 0).db
	grow := func(pages int) {
		succeed(t, db.Update(t.Context(), func(tx *Tx) error {
			return tx.run("INSERT INTO churn (text) VALUES (zeroblob(? * 4096))", pages)
		}))
	}
	ahead := func() (log checkpointResult) {
		db.CheckpointAhead(t.Context())
		succeed(t, borrow(t.Context(), db.writer, func(c *conn) (err error) {
			log, err = c.checkpoint("NOOP")
			return err
		}))
		return log
	}
	succeed(t, db.emptyLog(t.Context()))
	for range 2 {
		if grow(10); ahead().copied != 0 {
			t.Fatal("a short log was copied")
		}
		grow(checkpointAheadAt)
		db.checkpointing.Lock()
		if ahead().copied != 0 {
			t.Fatal("the log was copied during a scrub")
		}
		db.checkpointing.Unlock()
		// As in an import, the writer's next transaction has begun before the copy ends.
		succeed(t, db.Update(t.Context(), func(tx *Tx) error {
			db.CheckpointAhead(t.Context())
			return tx.run("INSERT INTO churn (text) VALUES ('meanwhile')")
		}))
		if log := ahead(); log.copied < checkpointAheadAt || log.copied == log.frames {
			t.Fatalf("want all but the last commit copied, got %+v", log)
		}
		grow(4000 - checkpointAheadAt) // for the writer's own checkpoint
	}
}
