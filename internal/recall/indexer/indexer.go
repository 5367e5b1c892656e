package indexer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"aforesaid/index"
	"aforesaid/internal/base/worker"
	"aforesaid/internal/store"
)

// A batch's size bounds the memory that indexing takes.
const (
	batchDocs  = 3000
	batchBytes = 4 << 20
)

// Many small segments cost far more to build and merge than a few large ones. So a
// batch of bulkDocs or more delays the next, unless that is full or someone waits for it.
const (
	bulkDocs  = 100
	bulkDelay = 1500 * time.Millisecond
)

// Indexer is the index's only writer.
type Indexer struct {
	db    *store.DB
	index *index.Index
	wake  worker.Signal
	// updated announces each change to the fields under mu.
	updated worker.Broadcast
	// The next batch is due at nextBatch, or once there are as many changes as filled the last full one. Only Run uses these.
	nextBatch time.Time
	fullBatch int64

	mu          sync.Mutex // guards the rest
	at          store.Position
	failure     error
	damage      error
	waiting     int
	mustRebuild bool // whatever the index's mark says
}

// New returns an Indexer that does nothing until Run.
func New(db *store.DB, ix *index.Index) *Indexer {
	x := &Indexer{db: db, index: ix, damage: ix.Damage(), wake: worker.NewSignal(), fullBatch: batchDocs}
	// A mark that does not parse is no database's, which means a rebuild.
	_, _ = fmt.Sscan(ix.Mark(), &x.at.Database, &x.at.Epoch, &x.at.Seq, &x.at.Erasures)
	return x
}

func mark(at store.Position) string {
	return fmt.Sprint(at.Database, " ", at.Epoch, " ", at.Seq, " ", at.Erasures)
}

// Run follows the database until ctx ends.
func (x *Indexer) Run(ctx context.Context) {
	worker.Loop{Wake: x.wake, Changed: x.db.Subscribe(), MaxBackoff: time.Minute, Warning: "indexing failed"}.Run(ctx, func(ctx context.Context) error {
		err := x.catchUp(ctx)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		x.update(func() { x.failure = err })

		return err
	})
}

// Wait returns once all that is stored now is searchable, and all that is erased has left the index's files.
func (x *Indexer) Wait(ctx context.Context) error {
	goal, err := store.Read(ctx, x.db, store.View.Position)
	if err != nil {
		return err
	}
	x.update(func() {
		x.failure = nil // an old failure is worth another try
		x.waiting++
	})
	defer x.update(func() { x.waiting-- })
	var failure error
	ended := func() bool {
		x.mu.Lock()
		defer x.mu.Unlock()
		failure = x.failure
		return failure != nil || !x.mustRebuild && x.at.Database == goal.Database && x.at.Epoch >= goal.Epoch &&
			x.at.Seq >= goal.Seq && x.at.Erasures >= goal.Erasures
	}
	if !ended() {
		x.wake.Send()
	}
	err = x.updated.Until(ctx, ended)
	return cmp.Or(err, failure)
}

// Position returns how much of the database is searchable, and a channel that is
// closed when that may have changed.
func (x *Indexer) Position() (store.Position, <-chan struct{}) {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.at, x.updated.Next()
}

// Rebuild makes the index again from the database, and waits for it.
func (x *Indexer) Rebuild(ctx context.Context) error {
	if err := x.db.Update(ctx, (*store.Tx).RaiseEpoch); err != nil {
		return err
	}
	err := x.Wait(ctx)
	if err == nil {
		x.update(func() { x.damage = nil })
	}
	return err
}

// RebuildIfDamaged starts a rebuild if err says that the index is damaged, and reports
// whether it did.
func (x *Indexer) RebuildIfDamaged(err error) bool {
	if !errors.Is(err, index.ErrDamaged) {
		return false
	}
	x.update(func() { x.damage, x.mustRebuild = err, true })
	x.wake.Send()
	return true
}

// Verify starts a rebuild if the index's files are damaged.
func (x *Indexer) Verify() { x.RebuildIfDamaged(x.index.Verify()) }

// Ahead reports whether the index has seen commits that the database lacks. Ask
// before Run, which makes the index again.
func (x *Indexer) Ahead(now store.Position) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.at.Database == now.Database && (x.at.Epoch > now.Epoch || x.at.Seq > now.Seq || x.at.Erasures > now.Erasures)
}

// State is how far behind the index is, and what has gone wrong with it.
type State struct {
	Behind          int
	Failure, Damage error
}

// State reports on the index.
func (x *Indexer) State(v store.View) (State, error) {
	now, err := v.Position()
	if err != nil {
		return State{}, err
	}
	x.mu.Lock()
	state, seq := State{Failure: x.failure, Damage: x.damage}, x.at.Seq
	if x.outdated(now) {
		seq = 0
	}
	x.mu.Unlock()
	state.Behind, err = v.CountChanges(seq)
	return state, err
}

// outdated needs mu.
func (x *Indexer) outdated(now store.Position) bool {
	return x.mustRebuild || x.at.Database != now.Database || x.at.Epoch != now.Epoch || x.at.Seq > now.Seq || x.at.Erasures > now.Erasures
}

func (x *Indexer) update(change func()) {
	x.mu.Lock()
	defer x.mu.Unlock()
	change()
	x.updated.Send()
}

func (x *Indexer) catchUp(ctx context.Context) error {
	repaired := false
	for {
		now, err := store.Read(ctx, x.db, store.View.Position)
		if err != nil {
			return err
		}
		x.mu.Lock()
		at, outdated, mustRebuild := x.at, x.outdated(now), x.mustRebuild
		x.mu.Unlock()
		switch {
		case outdated:
			// Only an index of this database is worth searching meanwhile.
			at, err = x.rebuild(ctx, now, at.Database == now.Database && !mustRebuild)
		case at.Erasures < now.Erasures:
			at, err = x.scrub(ctx, at)
		case at.Seq < now.Seq:
			if now.Seq-at.Seq < x.fullBatch && x.holdsBack(ctx) {
				continue
			}
			at, err = x.applyNext(ctx, at)
		default:
			return nil
		}
		if errors.Is(err, index.ErrDamaged) {
			x.update(func() { x.damage, x.mustRebuild = err, true })
			if !repaired { // a second time, it waits like any failure
				repaired = true
				continue
			}
		}
		if err != nil {
			return err
		}
		x.update(func() { x.at, x.mustRebuild = at, x.mustRebuild && !outdated })
	}
}

// holdsBack waits a moment, if the next batch is not due and nobody waits for it, and reports whether it did.
func (x *Indexer) holdsBack(ctx context.Context) bool {
	const moment = 50 * time.Millisecond
	x.mu.Lock()
	awaited := x.waiting > 0
	x.mu.Unlock()
	if awaited || time.Now().After(x.nextBatch) {
		return false
	}
	select {
	case <-x.wake:
	case <-time.After(moment): // the batch may be full by then
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// applyNext applies a batch, and notes when the next is due.
func (x *Indexer) applyNext(ctx context.Context, from store.Position) (store.Position, error) {
	began := time.Now()
	at, end, err := x.applyBatch(ctx, x.index, from)
	if size := at.Seq - from.Seq; size >= bulkDocs {
		x.nextBatch = began.Add(bulkDelay)
		if at.Seq < end.Seq {
			x.fullBatch = size
		}
	}
	return at, err
}

// rebuild replaces the index: with a full one if the old one can serve
// meanwhile, and otherwise with an empty one that is searched as it fills.
func (x *Indexer) rebuild(ctx context.Context, goal store.Position, fill bool) (store.Position, error) {
	at := store.Position{Database: goal.Database, Epoch: goal.Epoch, Erasures: goal.Erasures}
	err := x.index.Rebuild(func(fresh *index.Index) error {
		err := fresh.Apply(nil, nil, mark(at))
		for fill && err == nil && at.Seq < goal.Seq {
			at, _, err = x.applyBatch(ctx, fresh, at)
		}
		return err
	})
	return at, err
}

// scrub applies a batch, and scrubs the index if that reached the end of the log. Reaching
// the erasure is not enough: a memory that has changed again since stands later in the log.
func (x *Indexer) scrub(ctx context.Context, at store.Position) (store.Position, error) {
	at, end, err := x.applyBatch(ctx, x.index, at)
	if at.Seq < end.Seq || err != nil {
		return at, err
	}
	x.update(func() { x.at = at })
	at.Erasures = end.Erasures
	return at, x.index.Scrub(ctx, mark(at))
}

// applyBatch also returns where the database stood when the batch was read.
func (x *Indexer) applyBatch(ctx context.Context, ix *index.Index, at store.Position) (_, end store.Position, err error) {
	var docs []index.Doc
	var deleted []uint32
	err = x.db.View(ctx, func(v store.View) (err error) {
		if end, err = v.Position(); err != nil {
			return err
		}
		size := 0
		err = v.EachChunkChange(at.Seq, func(change store.Change, m store.Memory) bool {
			worker.GiveWay()
			if at.Seq = change.Seq; m.Num == 0 {
				deleted = append(deleted, uint32(change.Memory))
			} else {
				doc := Document(m)
				doc.Chunk = uint32(change.Chunk)
				docs = append(docs, doc)
				size += len(doc.Prompt) + len(doc.Reply) + len(doc.Actions) + len(doc.Output)
			}
			return size < batchBytes && len(docs)+len(deleted) < batchDocs
		})
		return cmp.Or(err, ctx.Err())
	})
	if err != nil {
		return at, end, err
	}
	return at, end, ix.Apply(docs, deleted, mark(at))
}
