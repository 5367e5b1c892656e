package watcher

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// anchor is a name whose target no listed folder speaks for: a root, an added
// file or a symbolic link. It is watched from its nearest existing ancestor.
type anchor struct {
	given    string
	real     string
	fileOnly bool    // an added file
	in       *folder // the folder that holds a link

	trigger string // the entry of that ancestor which leads to real; empty if the roots cover it
	isDir   bool
	id      identity
	pass    uint32
}

// path is the name under which the anchor's target is reported.
func (a *anchor) path() string {
	if a.in != nil {
		return a.given
	}
	return a.real
}

func (t *tree) anchors() []*anchor {
	all := slices.Collect(maps.Values(t.roots))
	all = slices.AppendSeq(all, maps.Values(t.added))
	return slices.AppendSeq(all, maps.Values(t.links))
}

func (t *tree) addFile(given string) {
	t.added[given] = &anchor{given: given, fileOnly: true}
	t.follow(t.added[given], true)
}

func (t *tree) followLink(path string, in *folder) {
	link := t.links[path]
	if link == nil {
		link = &anchor{given: path}
		t.links[path] = link
	}
	link.in, link.pass = in, t.pass
	t.follow(link, true)
}

// follow looks at an anchor's target. Unless deep, it walks a folder only if
// that is not the one it saw last time.
func (t *tree) follow(a *anchor, deep bool) {
	real := Resolve(a.given)
	moved := a.real != "" && a.real != real
	if moved {
		t.revisited[a.path()] = true
	}
	a.real = real
	if (a.fileOnly || a.in != nil) && t.listedFile(real) {
		a.trigger = ""
		return
	}
	t.arm(a)

	path := a.path()
	info, err := os.Stat(real)
	wasDir := a.isDir
	a.isDir = err == nil && info.IsDir() && !a.fileOnly
	switch {
	case a.isDir:
		if !deep && !moved && wasDir && a.id == identify(info) {
			return
		}
		a.id, a.pass = identify(info), t.pass
		t.revisited[path] = true
		// A link to one of its own ancestors would walk in a circle, or the whole disk.
		if a.in == nil || !within(real, a.in.real) && !within(real, path) {
			t.walk(path, real, info)
		}
		return
	case err == nil && info.Mode().IsRegular() && (a.in == nil || t.opts.Match(path)):
		t.observe(path, info, nil)
	default:
		t.checkFile(path)
	}
	if wasDir {
		a.pass = t.pass
		t.revisited[path] = true
	}
}

// arm watches the nearest existing ancestor of the anchor's target.
func (t *tree) arm(a *anchor) {
	before := a.trigger
	// Repeat until stable: the next folder down may appear before the watch does.
	for last := ""; ; last = a.trigger {
		a.trigger = a.real
		info, err := os.Stat(filepath.Dir(a.trigger))
		for (err != nil || !info.IsDir()) && filepath.Dir(a.trigger) != a.trigger {
			a.trigger = filepath.Dir(a.trigger)
			info, err = os.Stat(filepath.Dir(a.trigger))
		}
		// Where a watch opens every entry, an ancestor such as the home folder is off limits.
		if a.trigger == last || err != nil || t.opts.WatchActiveOnly {
			break
		}
		t.watches.add(filepath.Dir(a.trigger), identify(info))
	}
	if a.trigger != before {
		t.reshaped = true
	}
}

// armed reports whether events will tell of changes to the anchor.
func (t *tree) armed(a *anchor) bool {
	return a.trigger == "" || t.watches.has(filepath.Dir(a.trigger))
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

func (t *tree) rootsReach(real string) bool {
	for _, root := range t.roots {
		if reaches(root.real, real) {
			return true
		}
	}
	return false
}

func (t *tree) underRoot(path string) bool {
	for _, root := range t.roots {
		if within(root.real, path) {
			return true
		}
	}
	return false
}

func (t *tree) isAdded(path string) bool {
	for _, file := range t.added {
		if file.real == path {
			return true
		}
	}
	return false
}
