package daemon

import (
	"context"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/config"
	"aforesaid/internal/memory"
	"aforesaid/internal/project"
	"aforesaid/internal/store"
	"aforesaid/rpc"
	"aforesaid/transcript"
	"aforesaid/watcher"
)

// mayReturnFor is how long after its last change a missing file is still looked for.
const mayReturnFor = 7 * 24 * time.Hour

// sources knows where history is kept, and tells the importer what changed.
type sources struct {
	home     paths.Home
	watcher  *watcher.Watcher
	importer *importer
	scanned  atomic.Bool
	// offered are the resolved ingest_dirs.
	offered atomic.Pointer[[]string]

	mu    sync.Mutex // guards the rest
	roots []transcript.Root
	// stamps are the files as the last run left them. The first report uses them up.
	stamps []store.Stamp
}

func newSources(ctx context.Context, home paths.Home, db *store.DB, importer *importer) (*sources, error) {
	stamps, err := store.Read(ctx, db, store.View.Stamps)
	s := &sources{home: home, importer: importer, stamps: stamps}
	s.offered.Store(new([]string))
	s.watcher = watcher.New(watcher.Options{Changed: s.changed, Match: func(path string) bool {
		return transcript.Candidate(path) || s.isOffered(path) && offerable(home, path)
	}})
	return s, err
}

// offerable reports whether a file in a folder of the user's choosing is worth
// reading. Our own files never are: they would feed memory on itself.
func offerable(home paths.Home, path string) bool {
	return (transcript.Candidate(path) || memory.HasDocumentName(path)) && !project.Within(watcher.Resolve(string(home)), path)
}

func (s *sources) isOffered(path string) bool {
	return slices.ContainsFunc(*s.offered.Load(), func(dir string) bool { return project.Within(dir, path) })
}

func (s *sources) configure(settings config.Settings) {
	user, _ := os.UserHomeDir() // without one, only the agents' own variables count
	var roots []transcript.Root
	for _, saved := range config.SavedRoots(s.home) {
		roots = append(roots, transcript.Root(saved))
	}
	// A home that was installed for another profile stays out of the default one.
	installed, defaults := slices.Clone(roots), transcript.Roots(user, func(string) string { return "" })
	for _, root := range transcript.Roots(user, os.Getenv) {
		elsewhere := slices.Contains(defaults, root) && slices.ContainsFunc(installed, func(r transcript.Root) bool { return r.Agent == root.Agent })
		if !elsewhere && !slices.Contains(roots, root) {
			roots = append(roots, root)
		}
	}
	var offered []string
	for _, dir := range settings.IngestDirs {
		roots = append(roots, transcript.Root{Dir: dir})
		offered = append(offered, watcher.Resolve(dir))
	}
	s.offered.Store(&offered)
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
	// A link in an offered folder offers its target.
	offered := map[string]bool{}
	for _, file := range files {
		if s.isOffered(file.Path) {
			offered[watcher.Resolve(file.Path)] = true
		}
	}
	s.importer.add(resolved(files), func(path string) bool { return offered[path] })
}

// resolved gives each file the name under which its cursor is kept.
func resolved(files []watcher.File) []watcher.File {
	for i := range files {
		files[i].Path = watcher.Resolve(files[i].Path)
	}
	return files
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
		// This release may understand what an earlier one did not.
		outdated := stamp.State != nil && transcript.Cursor{Offset: stamp.Offset, State: stamp.State}.Outdated()
		if !known || outdated || stamp.Missing || stamp.Size != file.Size || stamp.ModTime != file.ModTime.UnixNano() {
			return false
		}
		info, err := os.Stat(file.Path)
		return err == nil && disk.Identity(info) == stamp.Identity
	}
	files = slices.DeleteFunc(files, unchanged)
	for path, stamp := range stamps {
		if stamp.Document { // read once, on request
			continue
		}
		info, err := os.Stat(path)
		if err == nil || time.Since(time.Unix(0, stamp.ModTime)) < mayReturnFor {
			s.watcher.AddFile(path)
		}
		if err != nil && !stamp.Missing {
			files = append(files, watcher.File{Path: path, Gone: true})
		} else if err == nil {
			if file := (watcher.File{Path: path, Size: info.Size(), ModTime: info.ModTime()}); !unchanged(file) {
				files = append(files, file)
			}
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
