package look

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"aforesaid/internal/base/worker"
)

const (
	quick = 10 * time.Millisecond
	limit = 2 * time.Second
	// slowLimit is for a look that was late the last time, or a disk that is merely slow would never be read.
	slowLimit = 15 * time.Second
)

// A Stall means that a look at a folder is past its time limit. Until that look
// returns, others at the folder fail at once, so that no more threads wait for it.
type Stall struct{ Folder string }

func (s *Stall) Error() string {
	return s.Folder + " does not answer; check that its disk is connected, or on macOS answer the dialog that asks for access to it"
}

// late is for the whole process, like the threads that it counts.
var late = struct {
	sync.Mutex
	folders map[string]int
	before  map[question]bool
}{folders: map[string]int{}, before: map[question]bool{}}

// Stalled lists the folders that do not answer at present.
func Stalled() []string {
	late.Lock()
	defer late.Unlock()
	return slices.Sorted(maps.Keys(late.folders))
}

// running is a look in a goroutine of its own, since a system call cannot be interrupted.
type running struct {
	question
	// done is closed once answer is set, or the limit has passed.
	done   chan struct{}
	answer answer
}

func start(q question, see func() any) *running {
	r := &running{question: q, done: make(chan struct{})}
	late.Lock()
	defer late.Unlock()
	if late.folders[q.folder] > 0 {
		r.end(answer{err: &Stall{q.folder}})
		return r
	}
	allowed := limit
	if late.before[q] {
		allowed = slowLimit
	}
	timer := time.AfterFunc(allowed, r.giveUp)
	go func() {
		found := call(see)
		timer.Stop()
		r.finish(found)
	}()
	return r
}

func call(see func() any) (found answer) {
	defer func() {
		if cause := recover(); cause != nil {
			found.err = fmt.Errorf("a look at a folder failed: %v", cause)
		}
	}()
	return answer{value: see()}
}

// end reports whether found is the first answer. It needs the lock.
func (r *running) end(found answer) bool {
	if worker.IsClosed(r.done) {
		return false
	}
	r.answer = found
	close(r.done)
	return true
}

func (r *running) giveUp() {
	late.Lock()
	defer late.Unlock()
	if r.end(answer{err: &Stall{r.folder}}) {
		late.folders[r.folder]++
		late.before[r.question] = true
	}
}

// finish drops an answer that is late, since the folder may have changed meanwhile.
func (r *running) finish(found answer) {
	late.Lock()
	defer late.Unlock()
	if r.end(found) {
		delete(late.before, r.question)
	} else if late.folders[r.folder]--; late.folders[r.folder] == 0 {
		delete(late.folders, r.folder)
	}
}

func (r *running) waitAtMost(ctx context.Context, d time.Duration) {
	select {
	case <-r.done:
	case <-time.After(d):
	case <-ctx.Done():
	}
}

func (r *running) wait(ctx context.Context) answer {
	select {
	case <-r.done:
		return r.answer
	case <-ctx.Done():
		return answer{err: ctx.Err()}
	}
}
