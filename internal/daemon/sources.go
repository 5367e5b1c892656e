package daemon

import (
	"context"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"aforesaid/internal/config"
	"aforesaid/internal/store"
	"aforesaid/rpc"
	"aforesaid/transcript"
	"aforesaid/watcher"
)

// sources knows where history is kept, and tells the importer what changed.
type sources struct {
	watcher  *watcher.Watcher
	importer *importer
	scanned  atomic.Bool

	mu    sync.Mutex // guards the rest
	roots []transcript.Root
	// stamps are the files as the last run left them. The first report uses them up.
	stamps []store.Stamp
}

func newSources(ctx context.Context, db *store.DB, importer *importer) (*sources, error) {
	stamps, err := store.Read(ctx, db, store.View.Stamps)
	s := &sources{importer: importer, stamps: stamps}
	s.watcher = watcher.New(watcher.Options{Match: transcript.Candidate, Changed: s.changed})
	return s, err
}

func (s *sources) configure(settings config.Settings) {
	var roots []transcript.Root
	if home, err := os.UserHomeDir(); err == nil {
		roots = transcript.Roots(home, os.Getenv)
	}
	for _, dir := range settings.IngestDirs {
		roots = append(roots, transcript.Root{Dir: dir})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if slices.Equal(roots, s.roots) {
		return
	}
	s.roots = roots
	var dirs []string
	for _, root := range roots {
		dirs = append(dirs, root.Dir)
	}
	s.watcher.SetRoots(dirs)
}

// scan returns once the importer knows of every change.
func (s *sources) scan(ctx context.Context) error {
	err := s.watcher.Scan(ctx)
	if err == nil && !s.scanned.Load() {
		s.changed(nil) // the watcher reports nothing when it finds nothing
	}
	return err
}

func (s *sources) changed(files []watcher.File) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.scanned.Load() {
		files = s.sinceLastRun(files)
		defer s.scanned.Store(true)
	}
	for i := range files {
		files[i].Path = watcher.Resolve(files[i].Path)
	}
	s.importer.add(files)
}

// sinceLastRun drops the files that have not changed since they were read, and
// adds those that the scan did not find: they are gone, or a hook named them.
func (s *sources) sinceLastRun(files []watcher.File) []watcher.File {
	stamps := make(map[string]store.Stamp, len(s.stamps))
	for _, stamp := range s.stamps {
		stamps[stamp.Path] = stamp
	}
	s.stamps = nil
	unchanged := func(file watcher.File) bool {
		stamp, known := stamps[file.Path]
		delete(stamps, file.Path)
		return known && stamp.Size == file.Size && stamp.ModTime == file.ModTime.UnixNano()
	}
	files = slices.DeleteFunc(files, unchanged)
	for path := range stamps {
		info, err := os.Stat(path)
		if err != nil {
			files = append(files, watcher.File{Path: path, Gone: true})
			continue
		}
		s.watcher.AddFile(path)
		if file := (watcher.File{Path: path, Size: info.Size(), ModTime: info.ModTime()}); !unchanged(file) {
			files = append(files, file)
		}
	}
	return files
}

func (s *sources) describe(files map[string]int) []rpc.Source {
	s.mu.Lock()
	defer s.mu.Unlock()
	described := []rpc.Source{}
	for _, root := range s.roots {
		_, err := os.Stat(root.Dir)
		described = append(described, rpc.Source{Agent: root.Agent, Path: root.Dir, Exists: err == nil, Files: files[root.Dir]})
	}
	return described
}
