package vectors

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"aforesaid/index"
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

// mirror keeps a table in step with the record, and knows what is left to embed.
type mirror struct {
	db       *store.DB
	embedder int64
	table    *table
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
func (m *mirror) edit(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
	m.order = slices.DeleteFunc(m.order, func(j *job) bool { return j.done })
	now := tally{seq: m.seq, vectors: m.table.size()}
	for _, j := range m.order {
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
	m.tally.Store(&now)
}

// follow applies the record's changes. From the start, that loads the table.
func (m *mirror) follow(ctx context.Context) (err error) {
	const page = 2000
	m.edit(func() {
		for more := true; more && err == nil; {
			var changes []store.VectorChange
			changes, err = store.Read(ctx, m.db, func(v store.View) ([]store.VectorChange, error) { return v.VectorChanges(m.embedder, m.seq, page) })
			for _, c := range changes {
				m.apply(c)
			}
			more = len(changes) == page
		}
	})
	return err
}

func (m *mirror) apply(c store.VectorChange) {
	m.seq = c.Seq
	gone := c.Num == 0
	c.Num = c.Memory
	m.table.put(Facts(c.Heading, c.Session), stored(c.Vector))
	switch j := m.jobs[c.Memory]; {
	case gone || c.Vector.Seq == c.Seq:
		m.finish(c.Memory)
	case j == nil:
		j = &job{memory: c.Memory, time: c.Time, due: dueAfterChange(c.Time, c.Vector.Seq != 0)}
		m.jobs[c.Memory], m.order, m.unsorted = j, append(m.order, j), true
	case j.refused || j.withheld != nil: // its text or its project may be another now
		j.refused, j.withheld, j.due = false, nil, dueAfterChange(c.Time, true)
	}
	if j := m.jobs[c.Memory]; j != nil {
		j.hasOld = len(c.Vector.Bytes) == m.table.width
	}
}

// Facts are what filters know of a memory.
func Facts(m store.Heading, session int64) index.Facts {
	return index.Facts{ID: uint32(m.Num), Session: uint32(session), Project: uint32(m.Project), Class: indexer.Class(m.Kind, m.Agent), Time: m.Time.Unix()}
}

// dueAfterChange spaces the embeddings of a growing exchange ever wider.
func dueAfterChange(began time.Time, embedded bool) time.Time {
	switch age := time.Since(began); {
	case embedded:
		return time.Now().Add(min(max(age/2, 10*time.Second), 2*time.Minute))
	case age < time.Hour: // its reply may be a moment away
		return time.Now().Add(time.Second)
	}
	return time.Time{}
}

func (m *mirror) finish(memory int64) {
	if j := m.jobs[memory]; j != nil {
		j.done = true
		delete(m.jobs, memory)
	}
}

// take returns the newest jobs that are due, or else when the next one is.
func (m *mirror) take(most int) (memories []int64, next time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.unsorted {
		slices.SortFunc(m.order, func(a, b *job) int { return cmp.Or(a.time.Compare(b.time), cmp.Compare(a.memory, b.memory)) })
		m.unsorted = false
	}
	now := time.Now()
	for _, j := range slices.Backward(m.order) {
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
func (m *mirror) store(ctx context.Context, batch []*text) (kept []bool, err error) {
	if kept = make([]bool, len(batch)); !slices.ContainsFunc(batch, (*text).embedded) {
		return kept, nil
	}
	return kept, m.db.Update(ctx, func(tx *store.Tx) (err error) {
		for i := 0; i < len(batch) && err == nil; i++ {
			if batch[i].embedded() {
				kept[i], err = tx.PutVector(m.embedder, batch[i].Vector)
			}
		}
		return err
	})
}

// settle stores a batch's vectors, and notes why the others have none.
func (m *mirror) settle(ctx context.Context, batch []*text) (err error) {
	m.edit(func() {
		var kept []bool
		kept, err = m.store(ctx, batch)
		for i := 0; i < len(batch) && err == nil; i++ {
			switch t, j := batch[i], m.jobs[batch[i].Memory]; {
			case j == nil:
			case kept[i]:
				m.table.put(t.facts, stored(t.Vector))
				m.finish(t.Memory)
			case t.embedded(): // it has changed meanwhile
				j.due = dueAfterChange(j.time, true)
			default:
				j.withheld, j.refused = t.withheld, t.refused
			}
		}
	})
	return err
}

// reconsider makes all that waits due, and releases what may now leave.
func (m *mirror) reconsider(mayLeave func(store.Source) bool) {
	m.edit(func() {
		for _, j := range m.order {
			if j.due = (time.Time{}); j.withheld != nil && mayLeave(*j.withheld) {
				j.withheld = nil
			}
		}
	})
}
