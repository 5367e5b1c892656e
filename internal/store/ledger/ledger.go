// Package ledger records what each prompt was given, without making the prompt
// wait for the disk.
package ledger

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"aforesaid/internal/base/worker"
	"aforesaid/internal/store"
)

const (
	kept = 100_000
	// mostUnwritten bounds the memory taken while the disk is full.
	mostUnwritten = 10_000
	gatherFor     = 200 * time.Millisecond
)

// Ledger is safe for concurrent use.
type Ledger struct {
	db       *store.DB
	wake     worker.Signal
	written  worker.Broadcast
	flushing sync.Mutex

	mu        sync.Mutex // guards the rest
	unwritten []store.Use
}

// New returns a ledger that writes to db while Run runs.
func New(db *store.DB) *Ledger {
	return &Ledger{db: db, wake: worker.NewSignal()}
}

// Written returns a channel that is closed when more uses have been written.
func (l *Ledger) Written() <-chan struct{} { return l.written.Next() }

// View reads the database with the ledger up to date, if it can be written.
func (l *Ledger) View(ctx context.Context, read func(store.View) error) error {
	_ = l.Flush(ctx) // status reports a database that cannot be written
	return l.db.View(ctx, read)
}

// Record has complete fill in a use, knowing the memories that its session has
// been given since it last compacted. Calls take turns, so two hooks for one
// prompt cannot both give the same memory. A use left without an outcome is dropped.
func (l *Ledger) Record(ctx context.Context, use store.Use, complete func(use *store.Use, had store.Had)) error {
	return l.record(ctx, use, use.Generation, complete)
}

// RecordForWholeSession is Record, knowing also what was given before a compaction.
func (l *Ledger) RecordForWholeSession(ctx context.Context, use store.Use, complete func(use *store.Use, had store.Had)) error {
	return l.record(ctx, use, 0, complete)
}

func (l *Ledger) record(ctx context.Context, use store.Use, fromGeneration int64, complete func(use *store.Use, had store.Had)) (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var had store.Had
	if use.Session != "" {
		had, err = store.Read(ctx, l.db, func(v store.View) (store.Had, error) { return v.GivenTo(use.Session, fromGeneration) })
		if err != nil {
			return err
		}
		for _, earlier := range l.unwritten {
			if earlier.Session == use.Session && earlier.Generation >= fromGeneration {
				had.Told = append(had.Told, earlier.Told...)
				for _, memory := range earlier.Given {
					had.IDs = append(had.IDs, memory.ID)
				}
			}
		}
	}
	complete(&use, had)
	if use.Outcome != "" && len(l.unwritten) < mostUnwritten {
		l.unwritten = append(l.unwritten, use)
	}
	l.wake.Send()
	return nil
}

// Run writes uses shortly after they are recorded, and once more when ctx ends.
func (l *Ledger) Run(ctx context.Context) {
	failing := false
	for ctx.Err() == nil {
		if worker.Wait(ctx, l.wake) == nil {
			_ = worker.Sleep(ctx, gatherFor) // at the end there is no need to wait
		}
		err := l.Flush(context.WithoutCancel(ctx))
		if err != nil && !failing {
			slog.Warn("cannot write the usage ledger", "error", err)
		}
		failing = err != nil
	}
}

// Flush writes what has been recorded so far.
func (l *Ledger) Flush(ctx context.Context) error {
	l.flushing.Lock()
	defer l.flushing.Unlock()
	l.mu.Lock()
	uses := slices.Clone(l.unwritten)
	l.mu.Unlock()
	if len(uses) == 0 {
		return nil
	}
	err := l.db.Update(ctx, func(tx *store.Tx) error {
		for _, use := range uses {
			if err := tx.AddUse(use); err != nil {
				return err
			}
		}
		return tx.TrimUses(kept)
	})
	if err == nil {
		l.mu.Lock()
		l.unwritten = slices.Delete(l.unwritten, 0, len(uses))
		l.mu.Unlock()
		l.written.Send()
	}
	return err
}
