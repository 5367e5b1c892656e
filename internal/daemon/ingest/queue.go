package ingest

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"aforesaid/internal/base/worker"
	"aforesaid/internal/memory"
	"aforesaid/internal/memory/policy"
	"aforesaid/rpc"
	"aforesaid/transcript"
	"aforesaid/watcher"
)

// filesPerStep is how many files one step is offered.
const filesPerStep = 128

// A queue reads changed files, newest first, so that a live session never
// waits behind old history.
type queue struct {
	writer  *memory.Writer
	wake    worker.Signal
	stepped worker.Broadcast

	mu      sync.Mutex // guards the rest
	pending map[string]*job
	order   []*job // pending, oldest first while sorted
	sorted  bool
	tickets int64
	failed  map[string]*failure
	// listed has the files that hold many sessions.
	listed map[string]*listedFile
	// stalled is why nothing can be stored at present.
	stalled  error
	progress rpc.Progress
}

// item is a reported file, and whether the user offered it as a document.
type item struct {
	watcher.File
	offered bool
	// revision is set for a session in a file that holds many.
	revision int64
}

type listedFile struct {
	file item
	mark transcript.Mark
	// again, if set, is when to list it although no change was reported.
	again time.Time
}

type job struct {
	file item
	// first and last are the tickets of the earliest and latest unserved report.
	first, last int64
	counted     int64 // bytes already in the progress
}

// failure is a file that could not be read, and when to try it again.
type failure struct {
	file  item
	err   error
	tries int
	next  time.Time
}

func newQueue(writer *memory.Writer) *queue {
	return &queue{writer: writer, wake: worker.NewSignal(), pending: map[string]*job{}, failed: map[string]*failure{}, listed: map[string]*listedFile{}}
}

func (q *queue) add(files []watcher.File, offered func(path string) bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, file := range files {
		q.enqueue(item{File: file, offered: offered(file.Path)})
	}
	if q.stalled == nil { // or each append would be a retry
		q.wake.Send()
	}
}

// enqueue needs mu.
func (q *queue) enqueue(file item) *job {
	if len(q.pending) == 0 {
		q.progress = rpc.Progress{}
	}
	q.tickets++
	j := q.pending[file.Path]
	if j == nil {
		j = &job{first: q.tickets}
		q.pending[file.Path] = j
		q.order = append(q.order, j)
		q.progress.FilesTotal++
	}
	q.progress.BytesTotal += file.Size - j.file.Size
	j.file, j.last = file, q.tickets
	q.sorted = false
	return j
}

func (q *queue) run(ctx context.Context) {
	failures := 0
	for ctx.Err() == nil {
		sources, ticket, retry := q.next()
		if len(sources) > 0 {
			results, err := q.writer.Step(ctx, sources)
			q.finish(results, ticket, err)
			if err == nil {
				failures = 0
				continue
			}
			if ctx.Err() == nil {
				slog.Warn("storing failed", "error", err)
			}
			failures++
			retry = worker.Backoff(failures, 30*time.Second)
		}
		select {
		case <-ctx.Done():
		case <-q.wake:
		case <-time.After(retry):
		}
	}
}

// next returns the files to read now, or else how long nothing will be due.
func (q *queue) next() (sources []memory.Source, ticket int64, idle time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	idle = time.Hour
	for path, f := range q.failed {
		if wait := time.Until(f.next); wait > 0 {
			idle = min(idle, wait)
		} else if q.pending[path] == nil {
			q.enqueue(f.file)
		}
	}
	for _, l := range q.listed {
		if wait := time.Until(l.again); wait > 0 {
			idle = min(idle, wait)
		} else if !l.again.IsZero() {
			l.again = time.Time{}
			q.enqueue(l.file)
		}
	}
	if !q.sorted {
		// A file from a wrong clock's future must not go before every live one.
		horizon := time.Now().Add(time.Hour)
		written := func(j *job) time.Time {
			if j.file.ModTime.After(horizon) {
				return time.Time{}
			}
			return j.file.ModTime
		}
		slices.SortFunc(q.order, func(a, b *job) int {
			return cmp.Or(written(a).Compare(written(b)), cmp.Compare(b.file.Path, a.file.Path))
		})
		q.sorted = true
	}
	for _, j := range slices.Backward(q.order[max(0, len(q.order)-filesPerStep):]) {
		source := memory.Source{Path: j.file.Path, Offered: j.file.offered, Revision: j.file.revision}
		if l := q.listed[source.Path]; l != nil {
			source.Since = l.mark
		}
		sources = append(sources, source)
	}
	return sources, q.tickets, idle
}

// finish records a step that began when ticket was the latest.
func (q *queue) finish(results []memory.FileResult, ticket int64, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.stalled = err
	finished := 0
	for _, result := range results {
		j := q.pending[result.Path]
		done := j.file.Size
		if result.More {
			done = min(result.Offset, done)
		}
		q.progress.BytesDone += done - j.counted
		j.counted = done
		q.noteFailure(j.file, result.Err)
		if result.Listing != nil {
			q.noteListing(j, *result.Listing)
		}
		switch {
		case result.More:
		case j.last > ticket: // it changed again while being read
			j.first = ticket + 1
		default:
			delete(q.pending, result.Path)
			q.progress.FilesDone++
			finished++
		}
	}
	// They are near the end. A look at every job in every step would grow with the square of the history.
	for at := len(q.order) - 1; finished > 0; at-- {
		if j := q.order[at]; q.pending[j.file.Path] != j {
			q.order = slices.Delete(q.order, at, at+1)
			finished--
		}
	}
	if len(q.pending) == 0 { // both keep the room that an import needed
		q.pending, q.order = map[string]*job{}, nil
	}
	q.stepped.Send()
}

// noteListing queues a file's sessions. Whoever waits for the file waits for them too. It needs mu.
func (q *queue) noteListing(file *job, listing memory.Listing) {
	q.listed[file.file.Path] = &listedFile{file: file.file, mark: listing.Next, again: listing.Again}
	for _, session := range listing.Sessions {
		j := q.enqueue(item{File: watcher.File{Path: session.Path, ModTime: session.Updated}, revision: session.Revision})
		j.first = min(j.first, file.first)
	}
}

// noteFailure needs mu.
func (q *queue) noteFailure(file item, err error) {
	if err == nil {
		delete(q.failed, file.Path)
		return
	}
	tries := 1
	if earlier := q.failed[file.Path]; earlier != nil {
		tries += earlier.tries
	}
	delay := worker.Backoff(tries, time.Hour)
	if policy.IsHeld(err) {
		delay = time.Hour // retryFixed comes sooner
	} else if tries == 1 {
		slog.Warn("cannot read a file", "path", file.Path, "error", err)
	}
	q.failed[file.Path] = &failure{file: file, err: err, tries: tries, next: time.Now().Add(delay)}
}

// wait returns once every file reported so far has been read or has failed
// again. Files that go on changing cannot hold it up.
func (q *queue) wait(ctx context.Context) error {
	q.mu.Lock()
	for _, f := range q.failed {
		q.enqueue(f.file)
	}
	for _, l := range q.listed {
		if !l.again.IsZero() {
			q.enqueue(l.file)
		}
	}
	ticket := q.tickets
	q.stalled = nil
	q.mu.Unlock()
	q.wake.Send()
	var stalled error
	err := q.stepped.Until(ctx, func() bool {
		q.mu.Lock()
		defer q.mu.Unlock()
		stalled = q.stalled
		return stalled != nil || !slices.ContainsFunc(q.order, func(j *job) bool { return j.first <= ticket })
	})
	return cmp.Or(err, stalled)
}

// retryFixed retries the files whose error isFixed says no longer holds.
func (q *queue) retryFixed(isFixed func(error) bool) {
	_, failed, _ := q.state()
	fixed := map[string]bool{} // by message, since one marker may hold back many files
	for _, f := range failed {
		if _, asked := fixed[f.err.Error()]; !asked {
			fixed[f.err.Error()] = isFixed(f.err)
		}
		if fixed[f.err.Error()] {
			q.add([]watcher.File{f.file.File}, func(string) bool { return f.file.offered })
		}
	}
}

func (q *queue) busy() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.pending) > 0
}

// abandon stops retrying a file and its sessions, and returns why one failed, if any did.
func (q *queue) abandon(path string) (err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for failed, f := range q.failed {
		if file, _ := transcript.SplitPath(failed); file == path {
			err = cmp.Or(err, f.err)
			delete(q.failed, failed)
		}
	}
	return err
}

// relist has the files' next listings give every session.
func (q *queue) relist(files []watcher.File) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, file := range files {
		delete(q.listed, file.Path)
	}
}

// state reports progress, the files that cannot be read, and why nothing can
// be stored, if that is so.
func (q *queue) state() (progress rpc.Progress, failed []*failure, stalled error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	progress = q.progress
	progress.Active = len(q.pending) > 0
	failed = slices.SortedFunc(maps.Values(q.failed), func(a, b *failure) int { return cmp.Compare(a.file.Path, b.file.Path) })
	return progress, failed, q.stalled
}
