package watcher

import (
	"cmp"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/worker"

	"github.com/fsnotify/fsnotify"
)

// tree is what was last seen on disk. A pass marks what it visits, and then
// drops what it should have found but did not.
//
// An entry has two names: its path, under which it is reported, and its real
// path, under which it is watched. They differ only below a symbolic link.
type tree struct {
	opts    Options
	watches *watches

	files   map[string]record      // by path
	folders map[string]*folder     // by real path
	roots   map[string]*entryPoint // by the name given
	added   map[string]*entryPoint // by the name given
	links   map[string]*entryPoint // by path

	activeFiles   map[string]bool // paths for pollActive
	activeFolders []string        // real paths for pollActive
	sweeps        int
	hasActive     atomic.Bool // whether pollActive has work; read without the lock

	pass          uint32
	cancelled     <-chan struct{}
	revisited     map[string]bool // paths whose whole subtree this pass has seen
	changes       map[string]File // found but not yet reported
	layoutChanged bool            // files, folders or entry points came or went
	missed        bool            // a call was given up since the last scan began
	summary       Status
}

type identity struct{ device, inode uint64 }

// A stamp is what is compared to tell whether a file or folder has changed.
type stamp struct {
	size, modified int64
	id             identity
}

// A record is a file as it was last seen.
type record struct {
	stamp
	pass uint32
	in   *folder // nil for a file that an entry point follows
}

type folder struct {
	path, real    string
	stamp         stamp
	stampReliable bool  // the stamp was old enough when listed for any change to alter it
	active        int64 // newest modification of it or its files, in Unix nanoseconds
	entries       int
	unreadable    bool
	pass          uint32
}

func stampOf(info fs.FileInfo) stamp {
	return stamp{info.Size(), info.ModTime().UnixNano(), identify(info)}
}

func newTree(opts Options) *tree {
	return &tree{
		opts:        opts,
		watches:     newWatches(opts.WatchBudget),
		files:       map[string]record{},
		folders:     map[string]*folder{},
		roots:       map[string]*entryPoint{},
		added:       map[string]*entryPoint{},
		links:       map[string]*entryPoint{},
		activeFiles: map[string]bool{},
		changes:     map[string]File{},
	}
}

func (t *tree) begin(cancelled <-chan struct{}) {
	t.pass++
	t.cancelled = cancelled
	t.revisited = map[string]bool{}
}

// scan visits everything.
func (t *tree) scan(roots []string) {
	t.pass++ // whatever this pass has already visited, the roots may have changed
	t.layoutChanged, t.missed = true, false
	before := t.roots
	t.roots = map[string]*entryPoint{}
	for _, given := range roots {
		if given != "" {
			last := cmp.Or(before[given], &entryPoint{real: given})
			t.roots[given] = &entryPoint{given: given, real: t.resolve(given, last.real)}
		}
	}
	for _, given := range roots {
		if root := t.roots[given]; root != nil {
			t.follow(root, true)
		}
	}
	for _, file := range t.added {
		t.follow(file, true)
	}
}

// applyEvents visits the real paths that events named.
func (t *tree) applyEvents(dirty map[string]fsnotify.Op) {
	if len(dirty) == 0 {
		return
	}
	for real, op := range dirty {
		if f := t.folders[real]; f != nil {
			// Some systems report a write to a folder for each change inside it.
			if op == fsnotify.Write {
				t.relist(f)
				continue
			}
			t.revisit(f)
		}
		if parent := t.folders[filepath.Dir(real)]; parent != nil {
			t.visit(parent, filepath.Base(real))
		}
	}
	for _, e := range t.entryPoints() {
		if dirty[e.watchedEntry] != 0 || dirty[filepath.Dir(e.watchedEntry)]&^fsnotify.Write != 0 {
			t.follow(e, true)
		}
	}
}

// visit looks at one entry of a folder, and at everything below it.
func (t *tree) visit(parent *folder, name string) {
	if skipped(name) {
		return
	}
	path := filepath.Join(parent.path, name)
	if t.links[path] != nil {
		t.revisited[path] = true
	}
	info, err := t.lstat(path, path)
	switch {
	case err != nil:
		t.checkFile(path)
	case info.IsDir():
		t.checkFile(path)
		if t.opts.SkipFolder == nil || !t.opts.SkipFolder(path) {
			t.walk(path, filepath.Join(parent.real, name), info)
		}
	case info.Mode().IsRegular():
		if t.opts.Match(path) {
			t.observe(path, info, parent)
		}
	case info.Mode()&linkModes != 0:
		t.followLink(path, parent)
	default:
		t.checkFile(path)
	}
}

// linkModes includes irregular files because Windows junctions appear as such.
const linkModes = fs.ModeSymlink | fs.ModeIrregular

// revisit looks again at a known folder and everything below it.
func (t *tree) revisit(f *folder) {
	t.revisited[f.path] = true
	if info, err := t.lstat(f.path, f.real); err == nil && info.IsDir() {
		t.walk(f.path, f.real, info)
	}
}

// walk visits a folder and everything below it, once in a pass and under one name.
func (t *tree) walk(path, real string, info fs.FileInfo) {
	if worker.IsClosed(t.cancelled) || path != real && t.rootsReach(real) {
		return
	}
	f := t.folders[real]
	if f != nil && f.path != path {
		if path != real && t.underRoot(f.path) && t.resolve(f.path, real) == real {
			return // it is already reported under another link
		}
		t.revisited[f.path] = true
		f = nil
	}
	if f == nil {
		f = &folder{path: path, real: real}
		t.folders[real] = f
		t.layoutChanged = true
	} else if f.pass == t.pass {
		return
	}
	f.pass = t.pass
	// Watch before listing, or files created in between would be missed.
	if !t.opts.WatchActiveOnly || t.watches.has(real) {
		t.watches.add(real, identify(info))
	}
	for _, entry := range t.list(f, info) {
		if t.wanted(f, entry) {
			t.visit(f, entry.Name())
		}
	}
}

// relist visits only the entries of a folder that are not known yet.
func (t *tree) relist(f *folder) {
	info, err := t.lstat(f.path, f.real)
	if err != nil || !info.IsDir() || identify(info) != f.stamp.id {
		t.revisit(f)
		return
	}
	for _, entry := range t.list(f, info) {
		var known bool
		if entry.IsDir() {
			_, known = t.folders[filepath.Join(f.real, entry.Name())]
		} else if entry.Type().IsRegular() {
			_, known = t.files[filepath.Join(f.path, entry.Name())]
		}
		if !known && t.wanted(f, entry) {
			t.visit(f, entry.Name())
		}
	}
}

// wanted saves a system call for each plain file that does not match.
func (t *tree) wanted(f *folder, entry fs.DirEntry) bool {
	return !entry.Type().IsRegular() || t.opts.Match(filepath.Join(f.path, entry.Name()))
}

func (t *tree) list(f *folder, info fs.FileInfo) []fs.DirEntry {
	f.stamp = stampOf(info)
	f.stampReliable = time.Since(info.ModTime()).Abs() > disk.TimestampStep
	f.touch(f.stamp.modified)
	entries, err := limited(t, f.path, f.real, disk.ReadDir)
	f.entries = len(entries)
	if unreadable := err != nil && !missing(err); unreadable != f.unreadable {
		f.unreadable = unreadable
		t.layoutChanged = true
	}
	return entries
}

// observe notes a regular file, and queues a report if it differs from the last.
func (t *tree) observe(path string, info fs.FileInfo, in *folder) {
	old, known := t.files[path]
	now := record{stampOf(info), t.pass, in}
	t.files[path] = now
	if known && old.stamp == now.stamp {
		return
	}
	t.changes[path] = File{Path: path, Size: info.Size(), ModTime: info.ModTime()}
	if in != nil {
		in.touch(now.modified)
	}
	if !known || t.polled(now) && !t.activeFiles[path] {
		t.layoutChanged = true
	}
}

// checkFile looks again at a known file. One that cannot be looked at is not gone.
func (t *tree) checkFile(path string) {
	old, known := t.files[path]
	if !known {
		return
	}
	info, err := t.stat(path, path)
	switch {
	case err == nil && info.Mode().IsRegular():
		t.observe(path, info, old.in)
	case err == nil || missing(err):
		delete(t.files, path)
		t.changes[path] = File{Path: path, Gone: true}
		t.layoutChanged = true
	}
}

// finish ends a pass and returns its changes.
func (t *tree) finish(everything bool) []File {
	if everything || len(t.revisited) > 0 {
		t.dropUnseen(everything)
	}
	if t.layoutChanged {
		t.releaseWatches()
		t.chooseActive()
		t.summarise()
		t.layoutChanged = false
	}
	if len(t.changes) == 0 {
		return nil
	}
	changes := slices.Collect(maps.Values(t.changes))
	t.changes = map[string]File{}
	return changes
}

func (t *tree) dropUnseen(everything bool) {
	unseen := func(path string, pass uint32) bool {
		return pass != t.pass && (everything || withinAny(t.revisited, path))
	}
	maps.DeleteFunc(t.folders, func(_ string, f *folder) bool { return unseen(f.path, f.pass) })
	maps.DeleteFunc(t.links, func(path string, link *entryPoint) bool { return unseen(path, link.pass) })
	for path, file := range t.files {
		switch {
		case !unseen(path, file.pass):
		case t.underRoot(path) || t.isAdded(path):
			t.checkFile(path)
		default:
			delete(t.files, path)
		}
	}
	t.layoutChanged = true
}

func (t *tree) summarise() {
	t.summary = Status{Files: make(map[string]int, len(t.roots))}
	for given, root := range t.roots {
		count := 0
		for path := range t.files {
			if disk.Within(root.real, path) {
				count++
			}
		}
		t.summary.Files[given] = count
	}
	for _, f := range t.folders {
		if f.unreadable {
			t.summary.Unreadable = append(t.summary.Unreadable, f.path)
		}
	}
	slices.Sort(t.summary.Unreadable)
}

func (t *tree) status() Status {
	status := t.summary
	status.Reason = t.watches.pollingReason()
	status.Polling = status.Reason != ""
	return status
}
