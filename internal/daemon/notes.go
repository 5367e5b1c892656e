package daemon

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"aforesaid/internal/base/paths"
	"aforesaid/internal/store"
	"aforesaid/internal/vault"
	"aforesaid/watcher"
)

// notes is the state of following the vault.
type notes struct {
	dir     vault.Dir
	watcher *watcher.Watcher
	// root is dir with its links followed, as the watcher names it.
	root atomic.Pointer[string]
	wake chan struct{}

	reading  sync.Mutex // admits one pass at a time, and guards surveyed
	surveyed bool

	mu sync.Mutex // guards the rest
	// pending has the files to read, and whether each seemed to be gone.
	pending  map[string]bool
	troubles map[string]error
	failure  error
}

func (d *daemon) openNotes() {
	n := &d.notes
	n.dir, n.wake = vault.Dir(d.home.Path(paths.Vault)), make(chan struct{}, 1)
	n.pending, n.troubles = map[string]bool{}, map[string]error{}
	d.memory.UseVault(n.dir)
	_ = os.Mkdir(string(n.dir), 0o700) // else the first write says why
	n.resolve()
	options := watcher.Options{Match: func(path string) bool { return vault.MayBeNote(n.fileOf(path)) }, Changed: n.changed}
	if runtime.GOOS != "windows" { // where active files are polled
		options.ActiveFor = 365 * 24 * time.Hour // unlike a transcript, an old note is as likely to change as a new one
	}
	n.watcher = watcher.New(options)
	n.watcher.SetRoots([]string{string(n.dir)})
}

func (n *notes) resolve() { n.root.Store(new(watcher.Resolve(string(n.dir)))) }

// fileOf returns a path within the vault, or "".
func (n *notes) fileOf(path string) string {
	for range 2 {
		if file, err := filepath.Rel(*n.root.Load(), path); err == nil && filepath.IsLocal(file) {
			return filepath.ToSlash(file)
		}
		n.resolve() // the vault may have become a link
	}
	return ""
}

func (n *notes) changed(files []watcher.File) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, f := range files {
		if file := n.fileOf(f.Path); file != "" {
			n.pending[file] = f.Gone
		}
	}
	select {
	case n.wake <- struct{}{}:
	default:
	}
}

// followNotes keeps the record in step with the vault's notes, and files summaries.
func (d *daemon) followNotes(ctx context.Context) {
	// An editor's save may empty or remove the file before it writes it.
	const settle = 100 * time.Millisecond
	var watching sync.WaitGroup
	defer watching.Wait()
	watching.Go(func() { _ = d.notes.watcher.Run(ctx) }) // which fails only if run twice
	committed := d.db.Subscribe()
	for backoff := time.Second; ; {
		var retry <-chan time.Time
		if d.readNotes(ctx) != nil {
			retry, backoff = time.After(backoff), min(2*backoff, time.Minute)
		} else {
			backoff = time.Second
		}
		select {
		case <-ctx.Done():
			return
		case <-d.notes.wake:
		case <-committed:
		case <-retry:
		}
		time.Sleep(settle)
	}
}

// readNotes makes one pass. What fails stays pending.
func (d *daemon) readNotes(ctx context.Context) error {
	n := &d.notes
	n.reading.Lock()
	defer n.reading.Unlock()
	err := d.surveyNotes(ctx)
	if err == nil {
		err = d.readPendingNotes(ctx)
	}
	if err == nil {
		err = d.memory.FileSummaries(ctx)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if ctx.Err() == nil {
		n.failure = err
	}
	return err
}

// surveyNotes finds what was deleted while the daemon was down.
func (d *daemon) surveyNotes(ctx context.Context) error {
	n := &d.notes
	if n.surveyed {
		return nil
	}
	known, err := store.Read(ctx, d.db, store.View.NoteFiles)
	if err = errors.Join(err, n.watcher.Scan(ctx)); err != nil {
		return err
	}
	n.surveyed = true
	n.queue(known, true)
	return nil
}

// queue adds the files that the watcher has not reported meanwhile.
func (n *notes) queue(files []string, gone bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, file := range files {
		if _, reported := n.pending[file]; !reported {
			n.pending[file] = gone
		}
	}
}

func (d *daemon) readPendingNotes(ctx context.Context) error {
	n := &d.notes
	var changed, gone []string
	n.mu.Lock()
	for file, isGone := range n.pending {
		if isGone {
			gone = append(gone, file)
		} else {
			changed = append(changed, file)
		}
	}
	clear(n.pending)
	n.mu.Unlock()
	troubles, err := d.memory.ReadNotes(ctx, changed, gone)
	if err != nil {
		n.queue(changed, false)
		n.queue(gone, true)
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, file := range slices.Concat(changed, gone) {
		delete(n.troubles, file)
	}
	maps.Copy(n.troubles, troubles)
	return nil
}

// syncNotes returns once every note on disk, and every summary, is stored.
// Trouble with the vault is a warning, and holds nothing else up.
func (d *daemon) syncNotes(ctx context.Context) error {
	n := &d.notes
	if err := n.watcher.Scan(ctx); err != nil {
		return err
	}
	n.mu.Lock()
	troubled := slices.Collect(maps.Keys(n.troubles)) // a change of permissions is no change to the watcher
	n.mu.Unlock()
	n.queue(troubled, false)
	if d.readNotes(ctx) != nil {
		n.changed(nil) // for followNotes to go on trying
	}
	return ctx.Err()
}

// scrubNotes deletes the files of forgotten notes.
func (d *daemon) scrubNotes(ctx context.Context) error { return d.memory.ScrubNotes(ctx) }

func (d *daemon) noteWarnings(context.Context) (lines []string) {
	n := &d.notes
	unlisted := n.watcher.Status().Unreadable
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.failure != nil {
		lines = append(lines, fmt.Sprintf("notes are waiting to be stored (%v); nothing is lost, and it will try again", n.failure))
	}
	for _, dir := range unlisted {
		lines = append(lines, fmt.Sprintf("cannot list %s, so its notes stay as they were; check its permissions", dir))
	}
	for _, file := range slices.Sorted(maps.Keys(n.troubles)) {
		lines = append(lines, fmt.Sprintf("the note %s cannot be read: %v; search keeps its last good state, if it had one, until the file is mended",
			n.dir.Path(file), n.troubles[file]))
	}
	return lines
}
