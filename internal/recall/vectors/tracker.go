package vectors

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"aforesaid/internal/recall/indexer"
	"aforesaid/internal/store"
)

// A job is a memory whose vector is missing, or older than its text.
type job struct {
	memory int64
	time   time.Time
	due    time.Time
	// withheld is set while the text may not leave the machine.
	withheld *store.Source
	// refused is set for a text that fails while others succeed.
	refused, done bool
	hasOld        bool
}

// A tracker keeps a table in step with the database, and knows what is left to embed.
type tracker struct {
	db         *store.DB
	embedderID int64
	table      *table
	// tally is for status, which must not wait for a commit.
	tally atomic.Pointer[tally]

	// mu guards the rest. It is held from a commit of vectors until the table
	// has them, so that a later erasure finds them there.
	mu       sync.Mutex
	seq      int64
	jobs     map[int64]*job
	order    []*job // oldest first, once sorted
	unsorted bool
}

type tally struct {
	seq                        int64
	pending, withheld, refused int
	// lacking counts the jobs that have not even an old vector.
	vectors, lacking int
}

// edit runs change under the lock, and publishes the outcome.
func (tr *tracker) edit(change func()) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	change()
	tr.order = slices.DeleteFunc(tr.order, func(j *job) bool { return j.done })
	now := tally{seq: tr.seq, vectors: tr.table.size()}
	for _, j := range tr.order {
		if !j.hasOld {
			now.lacking++
		}
		switch {
		case j.withheld != nil:
			now.withheld++
		case j.refused:
			now.refused++
		default:
			now.pending++
		}
	}
	tr.tally.Store(&now)
}

// follow applies the database's changes. From the start, that loads the table.
func (tr *tracker) follow(ctx context.Context) (err error) {
	const page = 2000
	tr.edit(func() {
		for more := true; more && err == nil; {
			var changes []store.VectorChange
			changes, err = store.Read(ctx, tr.db, func(v store.View) ([]store.VectorChange, error) { return v.VectorChanges(tr.embedderID, tr.seq, page) })
			for _, c := range changes {
				tr.apply(c)
			}
			more = len(changes) == page
		}
	})
	return err
}

func (tr *tracker) apply(c store.VectorChange) {
	tr.seq = c.Seq
	gone := c.Num == 0
	c.Num = c.Memory
	tr.table.put(indexer.Facts(c.Heading, c.Session), stored(c.Vector))
	switch j := tr.jobs[c.Memory]; {
	case gone || c.Vector.Seq == c.Seq:
		tr.finish(c.Memory)
	case j == nil:
		j = &job{memory: c.Memory, time: c.Time, due: dueAfterChange(c.Time, c.Vector.Seq != 0)}
		tr.jobs[c.Memory] = j
		tr.order = append(tr.order, j)
		tr.unsorted = true
	case j.refused || j.withheld != nil: // its text or its project may be another now
		j.refused, j.withheld = false, nil
		j.due = dueAfterChange(c.Time, true)
	}
	if j := tr.jobs[c.Memory]; j != nil {
		j.hasOld = len(c.Vector.Bytes) == tr.table.width
	}
}

// dueAfterChange says when to embed a memory that has changed. The longer an
// exchange has been growing, the less often it is embedded again.
func dueAfterChange(began time.Time, embedded bool) time.Time {
	switch age := time.Since(began); {
	case embedded:
		return time.Now().Add(min(max(age/2, 10*time.Second), 2*time.Minute))
	case age < time.Hour: // its reply may be a moment away
		return time.Now().Add(time.Second)
	}
	return time.Time{}
}

func (tr *tracker) finish(memory int64) {
	if j := tr.jobs[memory]; j != nil {
		j.done = true
		delete(tr.jobs, memory)
	}
}

// take returns the newest jobs that are due, or else when the next one is.
func (tr *tracker) take(most int) (memories []int64, next time.Time) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	if tr.unsorted {
		slices.SortFunc(tr.order, func(a, b *job) int { return cmp.Or(a.time.Compare(b.time), cmp.Compare(a.memory, b.memory)) })
		tr.unsorted = false
	}
	now := time.Now()
	for _, j := range slices.Backward(tr.order) {
		switch {
		case len(memories) == most:
			return memories, next
		case j.withheld != nil || j.refused:
		case !j.due.After(now):
			memories = append(memories, j.memory)
		case next.IsZero() || j.due.Before(next):
			next = j.due
		}
	}
	return memories, next
}

// store commits a batch's vectors, and says which were still wanted.
func (tr *tracker) store(ctx context.Context, batch []*item) (kept []bool, err error) {
	kept = make([]bool, len(batch))
	if !slices.ContainsFunc(batch, (*item).embedded) {
		return kept, nil
	}
	return kept, tr.db.Update(ctx, func(tx *store.Tx) (err error) {
		for i, t := range batch {
			if t.embedded() {
				if kept[i], err = tx.PutVector(tr.embedderID, t.Vector); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// save stores a batch's vectors, and notes why the others have none.
func (tr *tracker) save(ctx context.Context, batch []*item) (err error) {
	tr.edit(func() {
		var kept []bool
		if kept, err = tr.store(ctx, batch); err != nil {
			return
		}
		for i, t := range batch {
			switch j := tr.jobs[t.Memory]; {
			case j == nil:
			case kept[i]:
				tr.table.put(t.facts, stored(t.Vector))
				tr.finish(t.Memory)
			case t.embedded(): // it has changed meanwhile
				j.due = dueAfterChange(j.time, true)
			default:
				j.withheld, j.refused = t.withheld, t.refused
			}
		}
	})
	return err
}

// recheck makes every job due, and stops withholding those that may now be sent.
func (tr *tracker) recheck(maySend func(store.Source) bool) {
	allowed := tr.withheldSources()
	// maySend looks at project folders, so the lock is not held meanwhile.
	maps.DeleteFunc(allowed, func(from store.Source, _ bool) bool { return !maySend(from) })
	tr.edit(func() {
		for _, j := range tr.order {
			j.due = time.Time{}
			if j.withheld != nil && allowed[*j.withheld] {
				j.withheld = nil
			}
		}
	})
}

func (tr *tracker) withheldSources() map[store.Source]bool {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	sources := map[store.Source]bool{}
	for _, j := range tr.order {
		if j.withheld != nil {
			sources[*j.withheld] = true
		}
	}
	return sources
}
