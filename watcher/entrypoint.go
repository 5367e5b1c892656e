package watcher

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"aforesaid/internal/base/disk"
)

// An entryPoint is a path that must be followed on its own, since listing a
// folder does not show its target: a root, an added file or a symbolic link.
// It is watched from its nearest existing ancestor, unless it is a root that has a watch.
type entryPoint struct {
	given    string
	real     string
	fileOnly bool    // an added file
	in       *folder // the folder that holds a link

	watchedEntry string // the entry of that ancestor which leads to real; empty if the roots cover it
	isDir        bool
	missing      bool
	id           identity
	pass         uint32
}

// path is the name under which the entry point's target is reported.
func (e *entryPoint) path() string {
	if e.in != nil {
		return e.given
	}
	return e.real
}

func (t *tree) entryPoints() []*entryPoint {
	all := slices.Collect(maps.Values(t.roots))
	all = slices.AppendSeq(all, maps.Values(t.added))
	return slices.AppendSeq(all, maps.Values(t.links))
}

func (t *tree) addFile(given string) {
	t.added[given] = &entryPoint{given: given, fileOnly: true}
	t.follow(t.added[given], true)
}

func (t *tree) followLink(path string, in *folder) {
	link := t.links[path]
	if link == nil {
		link = &entryPoint{given: path}
		t.links[path] = link
	}
	link.in = in
	link.pass = t.pass
	t.follow(link, true)
}

// follow looks at an entry point's target. Unless deep, it walks a folder only if
// that is not the one it saw last time.
func (t *tree) follow(e *entryPoint, deep bool) {
	real := t.resolve(e.given, cmp.Or(e.real, e.given))
	moved := e.real != "" && e.real != real
	if moved {
		t.revisited[e.path()] = true
	}
	e.real = real
	if (e.fileOnly || e.in != nil) && t.listedFile(real) {
		e.watchedEntry, e.missing = "", false
		return
	}
	info, err := t.stat(e.given, real)
	if err != nil || moved || identify(info) != e.id || !t.watchesItself(e) {
		t.watchAncestor(e)
		info, err = t.stat(e.given, real) // it may have changed before the watch began
	}

	path := e.path()
	wasDir := e.isDir
	e.missing = missing(err)
	e.isDir = err == nil && info.IsDir() && !e.fileOnly
	switch {
	case e.isDir:
		if !deep && !moved && wasDir && e.id == identify(info) {
			if f := t.folders[real]; f != nil && t.watchesItself(e) { // a new folder may have the old one's inode
				t.watches.add(real, e.id)
				t.pollFolder(f)
			}
			return
		}
		e.id = identify(info)
		e.pass = t.pass
		t.revisited[path] = true
		// A link to one of its own ancestors would walk in a circle, or the whole disk.
		if e.in == nil || !disk.Within(real, e.in.real) && !disk.Within(real, path) {
			t.walk(path, real, info)
		}
		return
	case err == nil && info.Mode().IsRegular() && (e.in == nil || t.opts.Match(path)):
		t.observe(path, info, nil)
	default:
		t.checkFile(path)
	}
	if wasDir {
		e.pass = t.pass
		t.revisited[path] = true
	}
}

// watchAncestor watches the nearest existing ancestor of the entry point's target.
func (t *tree) watchAncestor(e *entryPoint) {
	before := e.watchedEntry
	// Repeat until stable: the next folder down may appear before the watch does.
	for last := ""; ; last = e.watchedEntry {
		e.watchedEntry = e.real
		info, err := t.stat(e.given, filepath.Dir(e.watchedEntry))
		for (err != nil || !info.IsDir()) && filepath.Dir(e.watchedEntry) != e.watchedEntry {
			e.watchedEntry = filepath.Dir(e.watchedEntry)
			info, err = t.stat(e.given, filepath.Dir(e.watchedEntry))
		}
		// Where a watch opens every entry, an ancestor such as the user's folder would cost too much.
		if e.watchedEntry == last || err != nil || t.opts.WatchActiveOnly {
			break
		}
		t.watches.add(filepath.Dir(e.watchedEntry), identify(info))
	}
	if e.watchedEntry != before {
		t.layoutChanged = true
	}
}

// isWatched reports whether events will tell of changes to the entry point.
func (t *tree) isWatched(e *entryPoint) bool {
	return e.watchedEntry == "" || t.watchesItself(e) || t.watches.has(filepath.Dir(e.watchedEntry))
}

// watchesItself reports a root whose own watch tells of its removal, though not while a file in it is
// open; the sweep finds that. Watching its parent would report each write to a neighbour, such as a database.
func (t *tree) watchesItself(e *entryPoint) bool {
	return e.in == nil && e.isDir && t.watches.has(e.real)
}

// listedFile reports whether real is a file that walking the roots reports.
func (t *tree) listedFile(real string) bool {
	f := t.folders[filepath.Dir(real)]
	if f == nil || f.unreadable {
		return false
	}
	path := filepath.Join(f.path, filepath.Base(real))
	file, known := t.files[path]
	return known && file.in != nil && t.underRoot(path) && t.opts.Match(path)
}

func anyOf(points map[string]*entryPoint, is func(real string) bool) bool {
	for _, e := range points {
		if is(e.real) {
			return true
		}
	}
	return false
}

func (t *tree) rootsReach(real string) bool {
	return anyOf(t.roots, func(root string) bool { return reaches(root, real) })
}

func (t *tree) underRoot(path string) bool {
	return anyOf(t.roots, func(root string) bool { return disk.Within(root, path) })
}

func (t *tree) isAdded(path string) bool {
	return anyOf(t.added, func(file string) bool { return file == path })
}
