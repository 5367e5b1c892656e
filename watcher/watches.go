package watcher

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"syscall"

	"github.com/fsnotify/fsnotify"
)

var errBudget = errors.New("watch budget spent")

// watches is the set of folders that the system watches for us, by real path.
type watches struct {
	budget int
	// Tests replace these two to make the system refuse.
	create   func() (*fsnotify.Watcher, error)
	register func(*fsnotify.Watcher, string) error

	source  *fsnotify.Watcher // nil outside Run, or if it could not be made
	openErr error
	held    map[string]identity // the folders that are watched
	holder  map[identity]string // the reverse of held
	refused map[string]error    // the folders that could not be watched
}

func newWatches(budget int) *watches {
	return &watches{
		budget:   budget,
		create:   fsnotify.NewWatcher,
		register: (*fsnotify.Watcher).Add,
		held:     map[string]identity{},
		holder:   map[identity]string{},
		refused:  map[string]error{},
	}
}

// open returns the source of events if this call created it.
func (w *watches) open() *fsnotify.Watcher {
	if w.source != nil || w.budget < 0 {
		return nil
	}
	w.source, w.openErr = w.create()
	return w.source
}

func (w *watches) close() {
	if w.source != nil {
		_ = w.source.Close() // nothing is left to do with it either way
	}
	w.source, w.openErr = nil, nil
	clear(w.held)
	clear(w.holder)
	clear(w.refused)
}

func (w *watches) has(real string) bool {
	_, ok := w.held[real]
	return ok
}

// add asks the system even for a folder that is held: one that was deleted and
// recreated has lost its watch, yet may have the same inode.
func (w *watches) add(real string, id identity) {
	if w.source == nil {
		return
	}
	if old, ok := w.held[real]; ok && old != id {
		w.remove(real)
	}
	// A watch follows a renamed folder, but would keep naming the old path.
	if other, ok := w.holder[id]; ok && other != real && id != (identity{}) {
		w.remove(other)
	}
	err := errBudget
	if w.has(real) || len(w.held) < w.budget {
		err = w.register(w.source, real)
	}
	if err == nil {
		w.held[real] = id
		w.holder[id] = real
		delete(w.refused, real)
		return
	}
	w.remove(real)
	if !missing(err) && !errors.Is(err, fs.ErrPermission) {
		w.refused[real] = err
	}
}

func (w *watches) remove(real string) {
	if id, ok := w.held[real]; ok {
		_ = w.source.Remove(real) // fails if the system has already dropped it
		delete(w.held, real)
		delete(w.holder, id)
	}
}

// keep forgets every folder that is not needed.
func (w *watches) keep(needed func(real string) bool) {
	for real := range w.held {
		if !needed(real) {
			w.remove(real)
		}
	}
	maps.DeleteFunc(w.refused, func(real string, _ error) bool { return !needed(real) })
}

// pollingReason says why something is polled that should be watched, if anything is.
func (w *watches) pollingReason() string {
	if w.budget < 0 {
		return "file watches are turned off, so all folders are polled"
	}
	if w.openErr != nil {
		return "all folders are polled because " + explain(w.openErr)
	}
	for _, err := range w.refused {
		return fmt.Sprintf("%d of %d folders are polled because %s",
			len(w.refused), len(w.refused)+len(w.held), explain(err))
	}
	return ""
}

func explain(err error) string {
	switch {
	case errors.Is(err, errBudget), errors.Is(err, syscall.ENOSPC):
		return "the limit on file watches is reached; follow fewer folders, or on Linux raise fs.inotify.max_user_watches with sysctl, then restart"
	case errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE):
		return "too many files are open; raise the limit (ulimit -n, and on Linux fs.inotify.max_user_instances), then restart"
	default:
		return fmt.Sprintf("watching failed (%v); changes are still found, and a local disk would show them sooner", err)
	}
}
