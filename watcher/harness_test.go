package watcher

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// harness records what a Watcher reports about a temporary folder.
type harness struct {
	*Watcher
	t   *testing.T
	dir string

	mu    sync.Mutex
	calls [][]File
	last  map[string]File
}

// eventsOnly leaves no timer that could cover for a missed event.
var eventsOnly = Options{PollInterval: time.Hour, SweepInterval: time.Hour, RescanInterval: time.Hour}

func newHarness(t *testing.T, opts Options, roots ...string) *harness {
	h := &harness{t: t, dir: Resolve(t.TempDir()), last: map[string]File{}}
	opts.Match = func(path string) bool { return strings.HasSuffix(path, ".jsonl") }
	opts.Changed = func(files []File) {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.calls = append(h.calls, files)
		for _, file := range files {
			h.last[file.Path] = file
		}
	}
	h.Watcher = New(opts)
	h.setRoots(roots...)
	return h
}

func (h *harness) path(name string) string { return filepath.Join(h.dir, name) }

func (h *harness) setRoots(names ...string) {
	var roots []string
	for _, name := range names {
		roots = append(roots, h.path(name))
	}
	h.SetRoots(roots)
}

func (h *harness) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

// run starts the watcher and waits for its first scan.
func (h *harness) run() {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- h.Run(ctx) }()
	h.t.Cleanup(func() {
		cancel()
		h.must(<-done)
	})
	h.until("the first scan", func() bool { return h.Status().Files != nil })
}

// scan returns what one Scan reports.
func (h *harness) scan() (files []File) {
	h.t.Helper()
	h.mu.Lock()
	h.calls = nil
	h.mu.Unlock()
	h.must(h.Scan(context.Background()))
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.calls) > 1 {
		h.t.Fatalf("one scan made %d calls", len(h.calls))
	}
	for _, call := range h.calls {
		files = call
	}
	return files
}

func (h *harness) append(name string) {
	h.t.Helper()
	h.must(os.MkdirAll(filepath.Dir(h.path(name)), 0o700))
	file, err := os.OpenFile(h.path(name), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	h.must(err)
	_, err = file.WriteString("{}\n")
	h.must(err)
	h.must(file.Close())
}

func (h *harness) link(target, name string) {
	h.must(os.MkdirAll(filepath.Dir(h.path(name)), 0o700))
	if err := os.Symlink(h.path(target), h.path(name)); err != nil {
		h.t.Skip("cannot make symbolic links:", err)
	}
}

func (h *harness) until(what string, done func() bool) {
	h.t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			h.t.Fatal("timed out waiting for", what)
		}
	}
}

// sees waits until the last report of a file agrees with the disk.
func (h *harness) sees(name string) {
	h.t.Helper()
	info, err := os.Stat(h.path(name))
	h.until(name, func() bool {
		h.mu.Lock()
		defer h.mu.Unlock()
		file, reported := h.last[h.path(name)]
		if err != nil {
			return !reported || file.Gone
		}
		return reported && !file.Gone && file.Size == info.Size()
	})
}

// follows checks two appends, since the walk that finds a file also finds the first.
func (h *harness) follows(name string) {
	h.t.Helper()
	for range 2 {
		h.append(name)
		h.sees(name)
	}
}

func (h *harness) age(names ...string) {
	old := time.Now().Add(-2 * oldAfter)
	for _, name := range names {
		h.must(os.Chtimes(h.path(name), old, old))
	}
}
