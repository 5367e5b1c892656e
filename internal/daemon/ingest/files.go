package ingest

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"aforesaid/internal/agent"
	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/look"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/config"
	"aforesaid/internal/memory"
	"aforesaid/internal/project"
	"aforesaid/internal/store"
	"aforesaid/transcript"
	"aforesaid/watcher"
)

// mayReturnFor is how long after its last change a missing file is still looked for.
const mayReturnFor = 7 * 24 * time.Hour

// Files watches the folders in which history is kept, and reads what changes.
type Files struct {
	db      *store.DB
	home    paths.Home
	watcher *watcher.Watcher
	queue   *queue
	scanned atomic.Bool
	// offered are the resolved ingest_dirs.
	offered atomic.Pointer[[]string]
	// limitedDirs leads from each path that has been one of them to its name in the settings.
	limitedDirs sync.Map

	mu    sync.Mutex // guards roots
	roots []transcript.Root

	reporting sync.Mutex // guards the rest
	// stamps are the files as the last run left them. The first report uses them up.
	stamps []store.Stamp
	// unresolved are the reported files whose folder then stopped answering.
	unresolved []item
}

// NewFiles watches nothing until it is configured.
func NewFiles(ctx context.Context, home paths.Home, db *store.DB, writer *memory.Writer) (*Files, error) {
	stamps, err := store.Read(ctx, db, store.View.Stamps)
	f := &Files{home: home, db: db, queue: newQueue(writer), stamps: stamps}
	f.offered.Store(new([]string))
	f.watcher = watcher.New(watcher.Options{Changed: f.changed, Limit: f.limit, SkipFolder: transcript.IsOtherFolder, Match: func(path string) bool {
		return transcript.Candidate(changedBy(path)) || f.isOffered(path) && f.offerable(path) || isClaudeMemory(path)
	}})
	return f, err
}

// Run watches and reads until ctx ends.
func (f *Files) Run(ctx context.Context) {
	var watching sync.WaitGroup
	defer watching.Wait()
	watching.Go(func() { _ = f.watcher.Run(ctx) }) // which fails only if run twice
	f.queue.run(ctx)
}

// Watch adds a transcript, or a session's file, that may lie outside the watched folders.
func (f *Files) Watch(path string) {
	file, _ := transcript.SplitPath(path)
	for _, path := range withLog(file) {
		f.watcher.AddFile(path)
	}
}

// withLog lists the paths that a change to a file may go to.
func withLog(path string) []string {
	if transcript.HoldsSessions(path) {
		return []string{path, path + transcript.LogSuffix}
	}
	return []string{path}
}

// changedBy returns the database whose log is at path, or else path.
func changedBy(path string) string {
	if file, ok := strings.CutSuffix(path, transcript.LogSuffix); ok && transcript.HoldsSessions(file) {
		return file
	}
	return path
}

// Database returns the file in which an agent keeps all its sessions, or "".
func (f *Files) Database(agent string) string {
	f.mu.Lock()
	roots := f.roots
	f.mu.Unlock()
	for _, root := range roots {
		if root.Agent == agent && transcript.HoldsSessions(root.Dir) && disk.Exists(root.Dir) {
			return root.Dir
		}
	}
	return ""
}

// Scanned reports whether the folders have been listed since the start.
func (f *Files) Scanned() bool { return f.scanned.Load() }

// RetryFixed retries the files whose error isFixed says no longer holds.
func (f *Files) RetryFixed(isFixed func(error) bool) {
	if f.Scanned() {
		f.changed(nil) // for the unresolved
	}
	f.queue.retryFixed(isFixed)
}

// offerable reports whether a file in a folder of the user's choosing is worth
// reading. Our own files never are: they would feed memory on itself.
func (f *Files) offerable(path string) bool {
	return (transcript.Candidate(path) || memory.HasDocumentName(path)) && !project.Within(watcher.Resolve(f.home.String()), path)
}

func (f *Files) isOffered(path string) bool {
	return slices.ContainsFunc(*f.offered.Load(), func(dir string) bool { return project.Within(dir, path) })
}

func isClaudeMemory(path string) bool { return agent.ClaudeMemoryFolder(path) != "" }

// Configure sets the folders to watch.
func (f *Files) Configure(settings config.Settings) {
	user, _ := os.UserHomeDir() // without one, only the agents' own variables count
	var roots []transcript.Root
	for _, saved := range config.SavedRoots(f.home) {
		roots = append(roots, transcript.Root(saved))
	}
	// A home that was installed for another profile stays out of the default one.
	installed := slices.Clone(roots)
	defaults := transcript.Roots(user, func(string) string { return "" })
	for _, root := range transcript.Roots(user, os.Getenv) {
		elsewhere := slices.Contains(defaults, root) && slices.ContainsFunc(installed, func(r transcript.Root) bool {
			return r.Agent == root.Agent && !slices.Contains(defaults, r)
		})
		if !elsewhere && !slices.Contains(roots, root) {
			roots = append(roots, root)
		}
	}
	var offered []string
	for _, dir := range settings.IngestDirs {
		f.limitedDirs.Store(dir, dir)
		resolved, err := look.At(nil, dir, "offered", func() string { return watcher.Resolve(dir) })
		if err == nil && (slices.Contains(*f.offered.Load(), resolved) || Answers(dir) == nil) {
			roots = append(roots, transcript.Root{Dir: dir})
			offered = append(offered, resolved)
			f.limitedDirs.Store(resolved, dir)
		}
	}
	f.offered.Store(&offered)
	f.mu.Lock()
	defer f.mu.Unlock()
	if slices.Equal(roots, f.roots) {
		return
	}
	f.roots = roots
	var dirs []string
	for _, root := range roots {
		dirs = append(dirs, withLog(root.Dir)...)
	}
	f.watcher.SetRoots(dirs)
}

// Sync returns once all that the files hold now is stored.
func (f *Files) Sync(ctx context.Context) error {
	if err := f.watcher.Scan(ctx); err != nil {
		return err
	}
	f.changed(nil) // the watcher reports nothing when it finds nothing
	return f.queue.wait(ctx)
}

func (f *Files) changed(files []watcher.File) {
	f.reporting.Lock()
	defer f.reporting.Unlock()
	if !f.scanned.Load() {
		files = f.sinceLastRun(files)
		defer f.scanned.Store(true)
	}
	reported := f.unresolved
	f.unresolved = nil
	for _, file := range files {
		reported = append(reported, item{File: file, offered: f.isOffered(file.Path)})
	}
	var found []watcher.File
	offered := map[string]bool{} // a link in an offered folder offers its target
	for _, file := range reported {
		real, err := limited(f, file.Path, func() watcher.File { return resolved([]watcher.File{file.File})[0] })
		if err != nil {
			f.unresolved = append(f.unresolved, file)
			continue
		}
		found = append(found, real)
		offered[real.Path] = offered[real.Path] || file.offered && changedBy(file.Path) == file.Path
	}
	if len(found) > 0 {
		f.queue.add(found, func(path string) bool { return offered[path] || isClaudeMemory(path) })
	}
}

// resolved gives each file the name under which its cursor is kept.
func resolved(files []watcher.File) []watcher.File {
	for i := range files {
		files[i].Path = watcher.Resolve(changedBy(files[i].Path))
	}
	return files
}

// sinceLastRun drops the files that have not changed since they were read, and
// adds those that the scan did not find: they are gone, or a hook named them.
// It keeps those that better readers than the last run's may get more from.
func (f *Files) sinceLastRun(files []watcher.File) []watcher.File {
	stamps := make(map[string]store.Stamp, len(f.stamps))
	for _, stamp := range f.stamps {
		stamps[stamp.Path] = stamp
	}
	f.stamps = nil
	var outdated []watcher.File
	unchanged := func(file watcher.File) bool {
		stamp, known := stamps[file.Path]
		if !known {
			stamp, known = stamps[store.Unnamed(file.Path)]
		}
		delete(stamps, file.Path)
		if !known || stamp.Missing || stamp.Size != file.Size || stamp.ModTime != file.ModTime.UnixNano() {
			return false
		}
		info, err := f.stat(file.Path)
		if err != nil || disk.Identity(info) != stamp.Identity {
			return false
		}
		if stamp.Readers < transcript.Version && !stamp.Document {
			// It is read again, once all that has changed is stored.
			file.ModTime = file.ModTime.AddDate(-100, 0, 0)
			outdated = append(outdated, file)
		}
		return true
	}
	files = slices.DeleteFunc(files, unchanged)
	listed := map[string]bool{}
	for path, stamp := range stamps {
		if stamp.Document && !isClaudeMemory(path) || store.IsUnnamed(path) { // read once, on request, or nothing of it is stored
			continue
		}
		if file, session := transcript.SplitPath(path); session != "" { // its file's listing tells what has changed
			if !transcript.Candidate(file) && disk.Exists(file) { // an export is read only on request
				continue
			}
			if !listed[file] && (!stamp.Missing || disk.Exists(file)) {
				listed[file] = true
				f.Watch(file)
				files = append(files, watcher.File{Path: file, ModTime: time.Now()})
			}
			continue
		}
		info, err := f.stat(path)
		if errors.As(err, new(*look.Stall)) {
			continue // the folder is scanned once it answers
		}
		if err == nil || time.Since(time.Unix(0, stamp.ModTime)) < mayReturnFor {
			f.watcher.AddFile(path)
		}
		if err != nil && !stamp.Missing {
			files = append(files, watcher.File{Path: path, Gone: true})
		} else if err == nil {
			if file := (watcher.File{Path: path, Size: info.Size(), ModTime: info.ModTime()}); !unchanged(file) {
				files = append(files, file)
			}
		}
	}
	return append(files, outdated...)
}
