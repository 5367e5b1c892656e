package daemon

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"aforesaid/internal/memory"
	"aforesaid/internal/project"
	"aforesaid/rpc"
	"aforesaid/watcher"
)

// filesPerStep is how many files one step is offered.
const filesPerStep = 128

// importer reads changed files, newest first, so that a live session never
// waits behind old history.
type importer struct {
	memory *memory.Writer
	wake   chan struct{}

	mu      sync.Mutex // guards the rest
	pending map[string]*job
	order   []*job // pending, oldest first while sorted
	sorted  bool
	tickets int64
	failed  map[string]*failure
	// stalled is why nothing can be stored at present.
	stalled  error
	progress rpc.Progress
	stepped  chan struct{}
}

// item is a reported file, and whether the user offered it as a document.
type item struct {
	watcher.File
	offered bool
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
	delay time.Duration
	next  time.Time
}

func newImporter(m *memory.Writer) *importer {
	return &importer{
		memory: m, wake: make(chan struct{}, 1), stepped: make(chan struct{}),
		pending: map[string]*job{}, failed: map[string]*failure{},
	}
}

func (im *importer) add(files []watcher.File, offered func(path string) bool) {
	im.mu.Lock()
	defer im.mu.Unlock()
	for _, file := range files {
		im.enqueue(item{file, offered(file.Path)})
	}
	if im.stalled == nil { // or each append would be a retry
		im.nudge()
	}
}

func (im *importer) nudge() {
	select {
	case im.wake <- struct{}{}:
	default:
	}
}

// enqueue needs mu.
func (im *importer) enqueue(file item) {
	if len(im.pending) == 0 {
		im.progress = rpc.Progress{}
	}
	im.tickets++
	j := im.pending[file.Path]
	if j == nil {
		j = &job{first: im.tickets}
		im.pending[file.Path] = j
		im.order = append(im.order, j)
		im.progress.FilesTotal++
	}
	im.progress.BytesTotal += file.Size - j.file.Size
	j.file, j.last, im.sorted = file, im.tickets, false
}

func (im *importer) run(ctx context.Context) {
	backoff := time.Second
	for ctx.Err() == nil {
		sources, ticket, retry := im.next()
		if len(sources) > 0 {
			outcomes, err := im.memory.Step(ctx, sources)
			if im.finish(outcomes, ticket, err); err == nil {
				backoff = time.Second
				continue
			}
			if ctx.Err() == nil {
				slog.Warn("storing failed", "error", err)
			}
			retry, backoff = backoff, min(2*backoff, 30*time.Second)
		}
		select {
		case <-ctx.Done():
		case <-im.wake:
		case <-time.After(retry):
		}
	}
}

// next returns the files to read now, or else how long nothing will be due.
func (im *importer) next() (sources []memory.Source, ticket int64, idle time.Duration) {
	im.mu.Lock()
	defer im.mu.Unlock()
	idle = time.Hour
	for path, f := range im.failed {
		if wait := time.Until(f.next); wait > 0 {
			idle = min(idle, wait)
		} else if im.pending[path] == nil {
			im.enqueue(f.file)
		}
	}
	if !im.sorted {
		// A file from a wrong clock's future must not go before every live one.
		horizon := time.Now().Add(time.Hour)
		written := func(j *job) time.Time {
			if j.file.ModTime.After(horizon) {
				return time.Time{}
			}
			return j.file.ModTime
		}
		slices.SortFunc(im.order, func(a, b *job) int {
			return cmp.Or(written(a).Compare(written(b)), cmp.Compare(b.file.Path, a.file.Path))
		})
		im.sorted = true
	}
	for _, j := range slices.Backward(im.order[max(0, len(im.order)-filesPerStep):]) {
		sources = append(sources, memory.Source{Path: j.file.Path, Offered: j.file.offered})
	}
	return sources, im.tickets, idle
}

// finish records a step that began when ticket was the latest.
func (im *importer) finish(outcomes []memory.Outcome, ticket int64, err error) {
	im.mu.Lock()
	defer im.mu.Unlock()
	im.stalled = err
	for _, outcome := range outcomes {
		j := im.pending[outcome.Path]
		done := j.file.Size
		if outcome.More {
			done = min(outcome.Offset, done)
		}
		im.progress.BytesDone += done - j.counted
		j.counted = done
		im.noteFailure(j.file, outcome.Err)
		switch {
		case outcome.More:
		case j.last > ticket: // it changed again while being read
			j.first = ticket + 1
		default:
			delete(im.pending, outcome.Path)
			im.progress.FilesDone++
		}
	}
	im.order = slices.DeleteFunc(im.order, func(j *job) bool { return im.pending[j.file.Path] != j })
	close(im.stepped)
	im.stepped = make(chan struct{})
}

// noteFailure needs mu.
func (im *importer) noteFailure(file item, err error) {
	if err == nil {
		delete(im.failed, file.Path)
		return
	}
	delay := time.Second
	if earlier := im.failed[file.Path]; memory.Held(err) {
		delay = time.Hour // releaseMended comes sooner
	} else if earlier != nil {
		delay = min(4*earlier.delay, time.Hour)
	} else {
		slog.Warn("cannot read a file", "path", file.Path, "error", err)
	}
	im.failed[file.Path] = &failure{file: file, err: err, delay: delay, next: time.Now().Add(delay)}
}

// wait returns once every file reported so far has been read or has failed
// again. Files that go on changing cannot hold it up.
func (im *importer) wait(ctx context.Context) error {
	im.mu.Lock()
	for _, f := range im.failed {
		im.enqueue(f.file)
	}
	ticket := im.tickets
	im.stalled = nil
	im.nudge()
	for {
		waiting := slices.ContainsFunc(im.order, func(j *job) bool { return j.first <= ticket })
		stalled, stepped := im.stalled, im.stepped
		im.mu.Unlock()
		if !waiting || stalled != nil {
			return stalled
		}
		select {
		case <-stepped:
		case <-ctx.Done():
			return ctx.Err()
		}
		im.mu.Lock()
	}
}

// releaseMended retries the files that were held back by what is now in order.
// A folder that may not be read is left alone: each try can raise a dialog.
func (im *importer) releaseMended(settingsSound bool) {
	_, failed, _ := im.state()
	mended := map[string]bool{}
	for _, f := range failed {
		var marker *project.MarkerError
		if errors.As(f.err, &marker) && !marker.Unreadable {
			if _, asked := mended[marker.File]; !asked {
				_, err := project.Find(filepath.Dir(marker.File))
				mended[marker.File] = err == nil || err.Error() != marker.Error()
			}
		}
		if marker != nil && mended[marker.File] || settingsSound && errors.Is(f.err, memory.ErrPrivacyUnknown) {
			im.add([]watcher.File{f.file.File}, func(string) bool { return f.file.offered })
		}
	}
}

func (im *importer) busy() bool {
	im.mu.Lock()
	defer im.mu.Unlock()
	return len(im.pending) > 0
}

// abandon stops retrying a file, and returns why it failed, if it did.
func (im *importer) abandon(path string) (err error) {
	im.mu.Lock()
	defer im.mu.Unlock()
	if f := im.failed[path]; f != nil {
		err = f.err
	}
	delete(im.failed, path)
	return err
}

// state reports progress, the files that cannot be read, and why nothing can
// be stored, if that is so.
func (im *importer) state() (progress rpc.Progress, failed []*failure, stalled error) {
	im.mu.Lock()
	defer im.mu.Unlock()
	progress = im.progress
	progress.Active = len(im.pending) > 0
	failed = slices.SortedFunc(maps.Values(im.failed), func(a, b *failure) int { return cmp.Compare(a.file.Path, b.file.Path) })
	return progress, failed, im.stalled
}
