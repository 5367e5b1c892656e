package indexer

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"aforesaid/index"
	"aforesaid/internal/base/worker"
	"aforesaid/internal/store"
)

// A batch's size bounds the memory that indexing takes.
const (
	batchDocs  = 3000
	batchBytes = 5 << 20
)

// Many small segments cost far more to build and merge than a few large ones.
// So after bulk changes, the next are left to gather unless someone waits for them.
const (
	bulk      = 100
	gatherFor = 1500 * time.Millisecond
)

// Indexer is the index's only writer.
type Indexer struct {
	db    *store.DB
	index *index.Index
	wake  chan struct{}
	// gathered is when the next batch is due. Only Run uses it.
	gathered time.Time

	mu       sync.Mutex // guards the rest
	at       store.Position
	failure  error
	damage   error
	waiting  int
	unsound  bool // the index must be rebuilt, whatever its mark says
	progress chan struct{}
}

// New returns a follower that has not started.
func New(db *store.DB, ix *index.Index) *Indexer {
	f := &Indexer{db: db, index: ix, damage: ix.Damage(), wake: make(chan struct{}, 1), progress: make(chan struct{})}
	// A mark that does not parse is no database's, which means a rebuild.
	_, _ = fmt.Sscan(ix.Mark(), &f.at.Database, &f.at.Epoch, &f.at.Seq)
	return f
}

func mark(at store.Position) string { return fmt.Sprint(at.Database, " ", at.Epoch, " ", at.Seq) }

// Run follows the record until ctx ends.
func (f *Indexer) Run(ctx context.Context) {
	worker.Loop{Wake: f.wake, Changed: f.db.Subscribe(), MaxBackoff: time.Minute}.Run(ctx, func(ctx context.Context) error {
		err := f.catchUp(ctx)
		if ctx.Err() != nil {
			return nil
		}
		f.update(func() { f.failure = err })
		if err != nil {
			slog.Warn("indexing failed", "error", err)
		}
		return err
	})
}

// Wait returns once all that is stored now is searchable.
func (f *Indexer) Wait(ctx context.Context) error {
	goal, err := store.Read(ctx, f.db, store.View.Position)
	if err != nil {
		return err
	}
	f.update(func() { f.failure, f.waiting = nil, f.waiting+1 }) // an old failure is worth another try
	defer f.update(func() { f.waiting-- })
	for asked := false; ; asked = true {
		f.mu.Lock()
		done := !f.unsound && f.at.Database == goal.Database && f.at.Epoch >= goal.Epoch && f.at.Seq >= goal.Seq
		failure, progress := f.failure, f.progress
		f.mu.Unlock()
		if done || failure != nil {
			return failure
		}
		if !asked {
			f.nudge()
		}
		select {
		case <-progress:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Position returns how much of the record is searchable, and a channel that is
// closed when that may have changed.
func (f *Indexer) Position() (store.Position, <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.at, f.progress
}

// Rebuild makes the index again from the record, and waits for it.
func (f *Indexer) Rebuild(ctx context.Context) error {
	if err := f.db.Update(ctx, (*store.Tx).RaiseEpoch); err != nil {
		return err
	}
	f.nudge()
	err := f.Wait(ctx)
	if err == nil {
		f.update(func() { f.damage = nil })
	}
	return err
}

// RebuildIfDamaged starts a rebuild if err says that the index is damaged, and reports
// whether it did.
func (f *Indexer) RebuildIfDamaged(err error) bool {
	if !errors.Is(err, index.ErrDamaged) {
		return false
	}
	f.update(func() { f.damage, f.unsound = err, true })
	f.nudge()
	return true
}

// State is how far behind the index is, and what has gone wrong with it.
type State struct {
	Behind          int
	Failure, Damage error
}

// State reports on the index.
func (f *Indexer) State(v store.View) (State, error) {
	now, err := v.Position()
	if err != nil {
		return State{}, err
	}
	f.mu.Lock()
	state, seq := State{Failure: f.failure, Damage: f.damage}, f.at.Seq
	if f.outdated(now) {
		seq = 0
	}
	f.mu.Unlock()
	state.Behind, err = v.CountChanges(seq)
	return state, err
}

// outdated needs mu.
func (f *Indexer) outdated(now store.Position) bool {
	return f.unsound || f.at.Database != now.Database || f.at.Epoch != now.Epoch || f.at.Seq > now.Seq
}

func (f *Indexer) nudge() {
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

func (f *Indexer) update(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
	close(f.progress)
	f.progress = make(chan struct{})
}

func (f *Indexer) catchUp(ctx context.Context) error {
	for repaired := false; ; {
		now, err := store.Read(ctx, f.db, store.View.Position)
		if err != nil {
			return err
		}
		f.mu.Lock()
		at, outdated, unsound := f.at, f.outdated(now), f.unsound
		f.mu.Unlock()
		switch {
		case outdated:
			// Only an index of this database is worth searching meanwhile.
			at, err = f.rebuild(ctx, now, at.Database == now.Database && !unsound)
		case at.Seq < now.Seq:
			f.gather(ctx, now.Seq-at.Seq)
			began, from := time.Now(), at.Seq
			if at, err = f.applyBatch(ctx, f.index, at); at.Seq-from >= bulk {
				f.gathered = began.Add(gatherFor)
			}
		default:
			return nil
		}
		if errors.Is(err, index.ErrDamaged) {
			f.update(func() { f.damage, f.unsound = err, true })
			if !repaired { // a second time, it waits like any failure
				repaired = true
				continue
			}
		}
		if err != nil {
			return err
		}
		f.update(func() { f.at, f.unsound = at, f.unsound && !outdated })
	}
}

func (f *Indexer) gather(ctx context.Context, behind int64) {
	due := time.After(time.Until(f.gathered))
	for behind < batchDocs {
		f.mu.Lock()
		awaited, progress := f.waiting > 0, f.progress
		f.mu.Unlock()
		if awaited {
			return
		}
		select {
		case <-progress:
		case <-due:
			return
		case <-ctx.Done():
			return
		}
	}
}

// rebuild replaces the index: with a full one if the old one can serve
// meanwhile, and otherwise with an empty one to be filled in the open.
func (f *Indexer) rebuild(ctx context.Context, goal store.Position, fill bool) (store.Position, error) {
	at := store.Position{Database: goal.Database, Epoch: goal.Epoch}
	err := f.index.Rebuild(func(fresh *index.Index) error {
		err := fresh.Apply(nil, nil, mark(at))
		for fill && err == nil && at.Seq < goal.Seq {
			at, err = f.applyBatch(ctx, fresh, at)
		}
		return err
	})
	return at, err
}

func (f *Indexer) applyBatch(ctx context.Context, ix *index.Index, at store.Position) (store.Position, error) {
	var docs []index.Doc
	var deleted []uint32
	err := f.db.View(ctx, func(v store.View) error {
		changes, err := v.Changes(at.Seq, batchDocs)
		for size := 0; err == nil && len(changes) > 0 && size < batchBytes; changes = changes[1:] {
			var m store.Memory
			at.Seq = changes[0].Seq
			if m, err = v.Memory(changes[0].Memory, store.Whole); m.Num == 0 {
				deleted = append(deleted, uint32(changes[0].Memory))
				continue
			}
			doc := Document(m)
			docs = append(docs, doc)
			size += len(doc.Prompt) + len(doc.Reply) + len(doc.Actions) + len(doc.Output)
		}
		return err
	})
	if err == nil {
		err = ctx.Err()
	}
	if err != nil {
		return at, err
	}
	return at, ix.Apply(docs, deleted, mark(at))
}
