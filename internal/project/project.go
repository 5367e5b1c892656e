// Package project says which project a directory belongs to, and what may be
// captured there.
package project

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"aforesaid/internal/base/disk"
)

// The values of project_strategy.
const (
	RepoRoot = "repo-root"
	Basename = "basename"
)

// A Location is what the file system says about a directory. It is stored as JSON.
type Location struct {
	// Dir has its symbolic links resolved, as far as it exists.
	Dir    string `json:"dir"`
	Exists bool   `json:"exists,omitempty"`
	// Top is the top of the checkout or worktree that holds Dir, if any does.
	Top string `json:"top,omitempty"`
	// Root is the main repository, else the folder of ScopeMarker, else Dir.
	Root string `json:"root"`
	// Remote is what Root was cloned from, as package remote names it.
	Remote string `json:"remote,omitempty"`
	// Inferred is set if Top was gone before it was seen, so that it and Root are
	// known only from a path or a remote. Clones are the checkouts that it may have belonged to.
	Inferred bool     `json:"inferred,omitempty"`
	Clones   []string `json:"-"`
	// Workspace and Name are empty unless a marker decides them.
	Workspace     string `json:"workspace,omitempty"`
	Name          string `json:"name,omitempty"`
	Strategy      string `json:"strategy"`
	Disabled      bool   `json:"disabled,omitempty"`
	ScopeMarker   string `json:"scope_marker,omitempty"`
	CaptureMarker string `json:"capture_marker,omitempty"`
	// Ignore holds absolute globs with forward slashes.
	Ignore []string `json:"ignore,omitempty"`

	topIsUserFolder bool
}

func findNow(dir string) (Location, error) {
	p := Location{Strategy: RepoRoot}
	p.Dir = disk.Resolve(dir)
	info, err := os.Stat(p.Dir)
	p.Exists = err == nil && info.IsDir()
	var gitErr *MarkerError
	p.Top, p.Root, gitErr = repository(p.Dir)
	if p.Top == "" && !p.Exists {
		p.Top, p.Root = deletedWorktree(p.Dir)
		p.Inferred = p.Top != ""
	}
	return describe(p, gitErr)
}

// describe adds the remote and what markers say to a location whose checkout is known.
func describe(p Location, gitErr *MarkerError) (Location, error) {
	if p.Root != "" {
		p.Remote = remoteOf(p.Root)
	}
	p.topIsUserFolder = p.Top == p.Dir && isUserFolder(p.Top)
	var found markers
	if filepath.IsAbs(p.Dir) { // or it would be looked for in our own directory
		found = markersAbove(p.Dir)
	}
	if p.Top != p.Root {
		found = found.withMain(markersAbove(filepath.Join(p.Root, p.Dir[len(p.Top):])), p.Top)
		found.capture.ignore = inBoth(found.capture.ignore, p.Top, p.Root)
	}
	p.Disabled = found.enabled.disabled
	p.CaptureMarker, p.Ignore = found.capture.file, found.capture.ignore
	p.ScopeMarker, p.Workspace, p.Name = found.scope.file, found.scope.workspace, found.scope.project
	p.Strategy = cmp.Or(found.scope.strategy, RepoRoot)
	if p.Strategy == Basename && p.Name == "" {
		p.Name = Names(p.Dir)[0]
	}
	if p.Root == "" && p.ScopeMarker != "" {
		p.Root = filepath.Dir(p.ScopeMarker)
	}
	p.Root = cmp.Or(p.Root, p.Dir)
	if err := cmp.Or(found.err, gitErr); err != nil {
		return p, err
	}
	return p, nil
}

// Under returns p with other's limits on capture added to its own.
func (p Location) Under(other Location) Location {
	p.Disabled = p.Disabled || other.Disabled
	p.Ignore = union(p.Ignore, other.Ignore)
	return p
}

// Like gives a worktree the scope and the rules that its main checkout had, whose markers are gone.
func (p Location) Like(main Location) Location {
	p.ScopeMarker, p.Workspace, p.Name, p.Strategy = main.ScopeMarker, main.Workspace, main.Name, main.Strategy
	main.Ignore = inBoth(main.Ignore, p.Top, p.Root)
	return p.Under(main)
}

// IsNestedIn reports whether p is in a repository of its own within outer's checkout, as a submodule is.
func (p Location) IsNestedIn(outer Location) bool {
	return p.Top != outer.Top && Within(outer.Top, p.Top) && !outer.topIsUserFolder
}

// markers holds the nearest marker that sets each subject.
type markers struct {
	scope, enabled, capture marker
	err                     *MarkerError
}

func markersAbove(dir string) (found markers) {
	for at := dir; ; at = filepath.Dir(at) {
		m, err := markerIn(at)
		found.err = cmp.Or(found.err, err)
		if found.scope.file == "" && m.workspace+m.project+m.strategy != "" {
			found.scope = m
		}
		if found.enabled.file == "" && m.setsEnabled {
			found.enabled = m
		}
		if found.capture.file == "" && m.setsCapture {
			found.capture = m
		}
		if at == filepath.Dir(at) || found.scope.file != "" && found.enabled.file != "" && found.capture.file != "" {
			return found
		}
	}
}

// withMain fills in, from the main checkout, what the worktree at top does not
// say itself: markers are often untracked, or lie above the repository.
func (own markers) withMain(main markers, top string) markers {
	if !Within(top, own.scope.file) && main.scope.file != "" {
		own.scope = main.scope
	}
	if !Within(top, own.enabled.file) && main.enabled.disabled {
		own.enabled = main.enabled
	}
	if !Within(top, own.capture.file) && main.capture.file != "" {
		own.capture.file = main.capture.file
		own.capture.ignore = union(main.capture.ignore, own.capture.ignore)
	}
	own.err = cmp.Or(own.err, main.err)
	return own
}

// inBoth repeats the globs that lie in a worktree for its main checkout, and the reverse.
func inBoth(globs []string, top, root string) []string {
	top, root = escape(top), escape(root)
	var repeated []string
	for _, glob := range globs {
		if Within(top, glob) {
			repeated = append(repeated, root+glob[len(top):])
		} else if Within(root, glob) {
			repeated = append(repeated, top+glob[len(root):])
		}
	}
	return union(globs, repeated)
}

// union returns a, then what is new in b. It changes neither.
func union(a, b []string) []string {
	a = slices.Clip(a)
	for _, item := range b {
		if !slices.Contains(a, item) {
			a = append(a, item)
		}
	}
	return a
}

// Within reports whether path is dir or lies under it.
func Within(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimRight(dir, `/\`))
	return ok && dir != "" && (rest == "" || rest[0] == '/' || rest[0] == '\\')
}

// Rebase returns path with to in the place of from, if it lies there and not already in a to within from.
func Rebase(path, from, to string) (moved string, ok bool) {
	path = filepath.FromSlash(path)
	if !Within(from, path) || Within(from, to) && Within(to, path) {
		return "", false
	}
	return filepath.Join(to, path[len(from):]), true
}

// Names proposes names for the project at root, shortest first: its folder's
// name, then that with more and more of its parents.
func Names(root string) []string {
	folders := strings.FieldsFunc(root, func(r rune) bool { return r == '/' || r == '\\' })
	if len(folders) == 0 {
		return []string{"unknown"}
	}
	var names []string
	for from := len(folders) - 1; from >= 0; from-- {
		names = append(names, strings.Join(folders[from:], "/"))
	}
	return names
}
