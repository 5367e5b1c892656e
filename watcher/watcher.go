// Package watcher reports which files under a set of folders have changed.
//
// File events are only hints to look again: every report comes from comparing
// a file's size, modification time and identity with its last report. Whatever
// cannot be watched is polled, and a slow rescan covers events that were lost.
// The package never reads a file.
package watcher

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fsnotify/fsnotify"

	"aforesaid/internal/base/worker"
)

// File is the state of a file that is new, changed or gone.
type File struct {
	// Path lies under the Resolve form of a root. Links below a root keep their
	// own names, so Resolve(Path) is the name to identify a file by.
	Path    string
	Size    int64
	ModTime time.Time
	Gone    bool
}

// Status describes the watcher as of its last check.
type Status struct {
	// Polling is true when watches were wanted but could not be had.
	Polling bool
	// Reason gives the cause of Polling and the next step.
	Reason string
	// Files counts the files under each root, keyed as given to SetRoots.
	Files map[string]int
	// Unreadable lists the folders that could not be listed.
	Unreadable []string
}

// maxDirty bounds the set of paths to look at. Past it, one scan is cheaper.
const maxDirty = 50_000

// Watcher follows folders and files. Its methods are safe for concurrent use.
type Watcher struct {
	opts    Options
	wake    worker.Signal
	running atomic.Bool

	treeLock worker.Lock
	tree     *tree

	mu      sync.Mutex // guards the fields below, and is never held during I/O
	pending request
	roots   []string
	added   map[string]bool
	status  Status
}

// request is the work that has gathered since the last pass.
type request struct {
	everything bool
	files      []string
	dirty      map[string]fsnotify.Op
}

// New returns a Watcher with no roots.
func New(opts Options) *Watcher {
	opts = opts.withDefaults(runtime.GOOS)
	return &Watcher{
		opts:     opts,
		wake:     worker.NewSignal(),
		treeLock: worker.NewLock(),
		tree:     newTree(opts),
		added:    map[string]bool{},
	}
}

// SetRoots replaces the folders that are followed, recursively. They may overlap
// and need not exist yet. A root that is a file is followed regardless of Match.
// Files that the new roots no longer cover are dropped without a report.
func (w *Watcher) SetRoots(dirs []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Equal(w.roots, dirs) {
		w.roots = slices.Clone(dirs)
		w.pending.everything = true
		w.wake.Send()
	}
}

// AddFile follows one file regardless of Match, even if it does not exist yet.
// It never blocks, and changes nothing for a file that the roots cover.
func (w *Watcher) AddFile(path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if path != "" && !w.added[path] {
		w.added[path] = true
		w.pending.files = append(w.pending.files, path)
		w.wake.Send()
	}
}

// Status returns at once, even during a scan.
func (w *Watcher) Status() Status {
	w.mu.Lock()
	defer w.mu.Unlock()
	status := w.status
	status.Files = maps.Clone(status.Files)
	status.Unreadable = slices.Clone(status.Unreadable)
	return status
}

// Scan looks at everything now, and returns once every change has been passed
// to Changed. It works with or without Run, and fails only when ctx ends.
func (w *Watcher) Scan(ctx context.Context) error {
	return w.runPass(ctx, func(r *request) { r.everything = true })
}

// Run scans, then reports changes until ctx ends, when it returns nil.
func (w *Watcher) Run(ctx context.Context) error {
	if !w.running.CompareAndSwap(false, true) {
		return errors.New("watcher: Run is already running")
	}
	defer w.running.Store(false)

	var listener sync.WaitGroup
	defer func() {
		_ = w.treeLock.Acquire(context.Background()) // this wait cannot be cancelled
		w.tree.watches.close()
		w.treeLock.Release()
		listener.Wait()
	}()
	rescan := func(r *request) {
		if source := w.tree.watches.open(); source != nil {
			listener.Go(func() { w.listen(source) })
		}
		r.everything = true
	}

	rescans := time.NewTicker(w.opts.RescanInterval)
	defer rescans.Stop()
	sweeps := time.NewTimer(worker.UntilTick(w.opts.SweepInterval))
	defer sweeps.Stop()
	var polls <-chan time.Time // nil while nothing needs polling

	step := rescan
	for w.runPass(ctx, step) == nil {
		if polls == nil && w.tree.hasActive.Load() {
			polls = time.After(w.opts.PollInterval)
		}
		step = func(*request) {}
		select {
		case <-ctx.Done():
		case <-w.wake:
			time.Sleep(w.opts.Coalesce)
		case <-polls:
			polls = nil
			step = func(*request) { w.tree.pollActive() }
		case <-sweeps.C:
			step = func(r *request) {
				r.everything = r.everything || w.tree.missed
				w.tree.pollAll()
				sweeps.Reset(worker.UntilTick(w.opts.SweepInterval))
			}
		case <-rescans.C:
			step = rescan
		}
	}
	return nil
}

// runPass runs step and the pending work, then reports what they found.
func (w *Watcher) runPass(ctx context.Context, step func(*request)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := w.treeLock.Acquire(ctx); err != nil {
		return err
	}
	defer w.treeLock.Release()
	w.mu.Lock()
	work, roots := w.pending, w.roots
	w.pending = request{}
	w.mu.Unlock()

	t := w.tree
	t.begin(ctx.Done())
	step(&work)
	for _, path := range work.files {
		t.addFile(path)
	}
	if work.everything {
		t.scan(roots)
	} else {
		t.applyEvents(work.dirty)
	}
	if err := ctx.Err(); err != nil {
		// What was found so far stays in the tree, for the next pass to report.
		w.requestScan()
		return err
	}
	changes := t.finish(work.everything)

	status := t.status()
	w.mu.Lock()
	w.status = status
	w.mu.Unlock()
	if len(changes) > 0 {
		w.opts.Changed(changes)
	}
	return nil
}

// listen empties the kernel's queue until source is closed. It does no other
// work, because fsnotify stalls as soon as either channel goes unread.
func (w *Watcher) listen(source *fsnotify.Watcher) {
	for {
		select {
		case event, ok := <-source.Events:
			if !ok {
				return
			}
			w.markDirty(event)
		case _, ok := <-source.Errors:
			if !ok {
				return
			}
			w.requestScan()
		}
	}
}

func (w *Watcher) markDirty(event fsnotify.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.pending.dirty == nil {
		w.pending.dirty = map[string]fsnotify.Op{}
	}
	if len(w.pending.dirty) < maxDirty {
		w.pending.dirty[filepath.Clean(event.Name)] |= event.Op
	} else {
		w.pending.everything = true
	}
	w.wake.Send()
}

func (w *Watcher) requestScan() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.pending.everything = true
	w.wake.Send()
}
