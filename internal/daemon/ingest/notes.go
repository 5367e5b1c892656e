package ingest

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

	"aforesaid/internal/base/look"
	"aforesaid/internal/base/worker"
	"aforesaid/internal/memory"
	"aforesaid/internal/store"
	"aforesaid/internal/vault"
	"aforesaid/watcher"
)

// Notes keeps the database in step with the vault's notes, and files summaries there.
type Notes struct {
	db      *store.DB
	writer  *memory.Writer
	dir     vault.Dir
	watcher *watcher.Watcher
	// root is dir with its links followed, as the watcher names it.
	root atomic.Pointer[string]
	// wake is also sent by commits, which may have stored a summary.
	wake worker.Signal

	reading  sync.Mutex // admits one pass at a time, and guards surveyed
	surveyed bool

	mu sync.Mutex // guards the rest
	// pending has the files to read, and whether each seemed to be gone.
	pending  map[string]bool
	problems map[string]error
	failure  error
}

// NewNotes returns the follower of the vault at dir.
func NewNotes(dir vault.Dir, db *store.DB, writer *memory.Writer) *Notes {
	n := &Notes{db: db, writer: writer, dir: dir, wake: db.Subscribe(), pending: map[string]bool{}, problems: map[string]error{}}
	_ = os.Mkdir(string(n.dir), 0o700) // else the first write says why
	n.resolve()
	options := watcher.Options{Match: func(path string) bool { return vault.MayBeNote(n.fileOf(path)) }, Changed: n.changed}
	if runtime.GOOS != "windows" { // where active files are polled
		options.ActiveFor = 365 * 24 * time.Hour // unlike a transcript, an old note is as likely to change as a new one
	}
	n.watcher = watcher.New(options)
	n.watcher.SetRoots([]string{string(n.dir)})
	return n
}

func (n *Notes) resolve() { n.root.Store(new(watcher.Resolve(string(n.dir)))) }

// fileOf returns a path within the vault, or "".
func (n *Notes) fileOf(path string) string {
	for range 2 {
		if file, err := filepath.Rel(*n.root.Load(), path); err == nil && filepath.IsLocal(file) {
			return filepath.ToSlash(file)
		}
		n.resolve() // the vault may have become a link
	}
	return ""
}

func (n *Notes) changed(files []watcher.File) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, f := range files {
		if file := n.fileOf(f.Path); file != "" {
			n.pending[file] = f.Gone
		}
	}
	n.wake.Send()
}

// Run follows the vault until ctx ends.
func (n *Notes) Run(ctx context.Context) {
	var watching sync.WaitGroup
	defer watching.Wait()
	watching.Go(func() { _ = n.watcher.Run(ctx) }) // which fails only if run twice
	worker.Loop{Wake: n.wake, MaxBackoff: time.Minute}.Run(ctx, func(ctx context.Context) error {
		// An editor's save may empty or remove the file before it writes it.
		if err := worker.Sleep(ctx, 100*time.Millisecond); err != nil {
			return err
		}
		return n.read(ctx)
	})
}

// read makes one pass. What fails stays pending.
func (n *Notes) read(ctx context.Context) error { return look.Run(ctx, n.attempt) }

func (n *Notes) attempt(ctx context.Context) error {
	n.reading.Lock()
	defer n.reading.Unlock()
	err := n.findDeleted(ctx)
	if err == nil {
		err = n.readPending(ctx)
	}
	if err == nil {
		err = n.writer.FileSummaries(ctx)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if ctx.Err() == nil && look.In(ctx).Err() == nil {
		n.failure = err
	}
	return err
}

// findDeleted finds what was deleted while the daemon was down.
func (n *Notes) findDeleted(ctx context.Context) error {
	if n.surveyed {
		return nil
	}
	known, err := store.Read(ctx, n.db, store.View.NoteFiles)
	if err = errors.Join(err, n.watcher.Scan(ctx)); err != nil {
		return err
	}
	n.surveyed = true
	n.queue(known, true)
	return nil
}

// queue adds the files that the watcher has not reported meanwhile.
func (n *Notes) queue(files []string, gone bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, file := range files {
		if _, reported := n.pending[file]; !reported {
			n.pending[file] = gone
		}
	}
}

func (n *Notes) readPending(ctx context.Context) error {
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
	problems, err := n.writer.ReadNotes(ctx, changed, gone)
	if err != nil {
		n.queue(changed, false)
		n.queue(gone, true)
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, file := range slices.Concat(changed, gone) {
		delete(n.problems, file)
	}
	maps.Copy(n.problems, problems)
	return nil
}

// Sync returns once every note on disk, and every summary, is stored.
// A problem with the vault is a warning, and holds nothing else up.
func (n *Notes) Sync(ctx context.Context) error {
	if err := n.watcher.Scan(ctx); err != nil {
		return err
	}
	n.mu.Lock()
	failing := slices.Collect(maps.Keys(n.problems)) // a change of permissions is no change to the watcher
	n.mu.Unlock()
	n.queue(failing, false)
	if n.read(ctx) != nil {
		n.wake.Send() // for Run to go on trying
	}
	return ctx.Err()
}

// RetryFixed reads again the notes whose problem isFixed says no longer holds.
func (n *Notes) RetryFixed(isFixed func(error) bool) {
	n.mu.Lock()
	problems := maps.Clone(n.problems)
	n.mu.Unlock()
	for file, err := range problems {
		if isFixed(err) {
			n.queue([]string{file}, false)
			n.wake.Send()
		}
	}
}

// Warnings tells of the notes that cannot be read or stored.
func (n *Notes) Warnings() (lines []string) {
	unlisted := n.watcher.Status().Unreadable
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.failure != nil {
		lines = append(lines, fmt.Sprintf("notes are waiting to be stored (%v); nothing is lost, and it will try again", n.failure))
	}
	for _, dir := range unlisted {
		lines = append(lines, fmt.Sprintf("cannot list %s, so its notes stay as they were; check its permissions", dir))
	}
	for _, file := range slices.Sorted(maps.Keys(n.problems)) {
		lines = append(lines, fmt.Sprintf("the note %s cannot be read: %v; search keeps its last good state, if it had one, until the file is fixed",
			n.dir.Path(file), n.problems[file]))
	}
	return FirstFew(lines)
}
