package watcher

import (
	"cmp"
	"math"
	"path/filepath"
	"slices"
	"time"
)

// maxActive bounds the files, and the folders, that each quick poll looks at.
const maxActive = 64

// polled reports whether a file belongs in the quick poll while it is active.
func (t *tree) polled(file record) bool {
	return t.opts.PollActive || file.in != nil && !t.watches.has(file.in.real)
}

// pollActive checks the few things most likely to change without an event.
func (t *tree) pollActive() {
	for path := range t.activeFiles {
		t.checkFile(path)
	}
	for _, real := range t.activeFolders {
		if f := t.folders[real]; f != nil {
			t.pollFolder(f)
		}
	}
}

// pollAll checks everything that has no watch. It checks the roots regardless,
// since no event tells of a renamed ancestor, a repointed link or a new mount.
func (t *tree) pollAll() {
	for _, e := range t.entryPoints() {
		if (t.roots[e.given] == e || !t.isWatched(e)) && !t.isStillMissing(e) {
			t.follow(e, false)
		}
	}
	unwatched := false
	for _, f := range t.folders {
		if !t.watches.has(f.real) {
			unwatched = true
			t.pollFolder(f)
		}
	}
	if unwatched {
		t.pollFiles()
	}
	if t.hasActive.Load() || t.opts.WatchActiveOnly {
		t.chooseActive()
	}
}

// isStillMissing takes one system call, where following takes dozens. Most agents' folders do not exist.
func (t *tree) isStillMissing(e *entryPoint) bool {
	if !e.missing {
		return false
	}
	_, err := t.stat(e.given, e.given)
	return missing(err)
}

// Where most files never have a watch, checking them all on every sweep would
// cost about 1% of a core all the time, so old files are checked less often.
const (
	oldAfter = 7 * 24 * time.Hour
	oldEvery = 12 // sweeps
)

func (t *tree) pollFiles() {
	t.sweeps++
	since := int64(math.MinInt64)
	if t.opts.WatchActiveOnly && t.sweeps%oldEvery != 0 {
		since = time.Now().Add(-oldAfter).UnixNano()
	}
	for path, file := range t.files {
		if file.modified >= since && file.in != nil && file.pass != t.pass && !t.watches.has(file.in.real) {
			t.checkFile(path)
		}
	}
}

func (t *tree) pollFolder(f *folder) {
	info, err := t.lstat(f.path, f.real)
	if err == nil && stampOf(info) == f.stamp && (f.stampReliable || f.unreadable) {
		return
	}
	t.relist(f)
}

// latestActivity is the latest time that counts as activity. Files dated in
// the future would otherwise keep every active one out of the quick poll.
func latestActivity() int64 { return time.Now().Add(time.Hour).UnixNano() }

// touch notes a modification of the folder or of a file in it.
func (f *folder) touch(modified int64) {
	if until := latestActivity(); modified < until && (modified > f.active || f.active >= until) {
		f.active = modified
	}
}

// chooseActive decides what the quick poll covers, newest first.
func (t *tree) chooseActive() {
	since := time.Now().Add(-t.opts.ActiveFor).UnixNano()
	until := latestActivity()
	var folders []*folder
	for _, f := range t.folders {
		if (f.active > since || t.opts.costsPerFolder) && f.active < until {
			folders = append(folders, f)
		}
	}
	slices.SortFunc(folders, func(a, b *folder) int { return cmp.Or(cmp.Compare(b.active, a.active), cmp.Compare(a.real, b.real)) })
	if t.opts.WatchActiveOnly {
		t.watchOnly(folders)
	}
	t.activeFolders = nil
	for _, f := range folders {
		if len(t.activeFolders) < maxActive && f.active > since && !t.watches.has(f.real) {
			t.activeFolders = append(t.activeFolders, f.real)
		}
	}

	unwatched := map[string]bool{}
	for _, e := range t.entryPoints() {
		unwatched[e.path()] = !t.isWatched(e)
	}
	var paths []string
	for path, file := range t.files {
		if file.modified > since && file.modified < until && (t.polled(file) || unwatched[path]) {
			paths = append(paths, path)
		}
	}
	slices.SortFunc(paths, func(a, b string) int { return cmp.Compare(t.files[b].modified, t.files[a].modified) })
	clear(t.activeFiles)
	for _, path := range paths[:min(len(paths), maxActive)] {
		t.activeFiles[path] = true
	}
	t.hasActive.Store(len(t.activeFiles)+len(t.activeFolders) > 0)
}

// watchOnly moves the watches to as many of folders as the budget allows, in order.
func (t *tree) watchOnly(folders []*folder) {
	chosen := map[string]bool{}
	left := t.opts.WatchBudget
	for _, f := range folders {
		cost := 1
		if !t.opts.costsPerFolder {
			cost += f.entries
		}
		if cost <= left {
			chosen[f.real] = true
			left -= cost
		}
	}
	t.watches.keep(func(real string) bool { return chosen[real] })
	for _, f := range folders {
		if !chosen[f.real] || t.watches.has(f.real) {
			continue
		}
		t.watches.add(f.real, f.stamp.id)
		if t.watches.has(f.real) {
			t.recheck(f)
		}
	}
}

// recheck finds what changed in a folder between its last poll and its new watch.
func (t *tree) recheck(f *folder) {
	t.relist(f)
	for path, file := range t.files {
		if file.in == f {
			t.checkFile(path)
		}
	}
	for _, e := range t.entryPoints() {
		if filepath.Dir(e.watchedEntry) == f.real {
			t.follow(e, false)
		}
	}
}

// releaseWatches gives up the watches that no folder or entry point needs any more.
func (t *tree) releaseWatches() {
	ancestors := map[string]bool{}
	for _, e := range t.entryPoints() {
		if !t.watchesItself(e) {
			ancestors[filepath.Dir(e.watchedEntry)] = true
		}
	}
	t.watches.keep(func(real string) bool { return t.folders[real] != nil || ancestors[real] })
}
