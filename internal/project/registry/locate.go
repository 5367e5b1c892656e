package registry

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"aforesaid/internal/base/look"
	"aforesaid/internal/project"
	"aforesaid/internal/store"
	"aforesaid/internal/text/remote"
)

// Locate is project.Find, with a directory that has vanished keeping the project
// and the rules that it had.
func Locate(v store.View, dir string) (project.Location, error) { return LocateClone(v, dir, "") }

// LocateClone is Locate with the remote that a transcript recorded for dir, if any.
// That counts only if dir has vanished, and nothing better is known of it.
func LocateClone(v store.View, dir, recorded string) (project.Location, error) {
	location, err := project.Find(v.Looks, dir)
	if errors.As(err, new(*look.Stall)) { // its history can still be searched
		_, readErr := v.Location(filepath.Clean(dir), &location) // it may never have been seen
		return location, cmp.Or(readErr, err)
	}
	if location.Exists || dir == "" {
		return location, err
	}
	isHomes, lookErr := project.IsHomeRemote(v.Looks, recorded)
	if isHomes {
		recorded = ""
	}
	at, was, readErr := lastKnown(v, dir)
	switch {
	case readErr != nil || lookErr != nil:
		return location, cmp.Or(readErr, lookErr)
	case at != "" && !was.Inferred && (at == filepath.Clean(dir) || was.Top+was.ScopeMarker != "" || recorded == "" && !location.Inferred):
		location, lookErr = asItWas(v, location, was, at == filepath.Clean(dir), recorded)
		return location, cmp.Or(lookErr, err)
	case location.Top != "" && !location.Inferred, location.Remote != "":
		return location, err
	}
	location.Remote = cmp.Or(recorded, was.Remote)
	if location.Remote == "" {
		return location, err
	}
	if location.Top == "" {
		if location.Top, lookErr = folderNamed(v, location.Dir, remote.Repository(location.Remote)); lookErr != nil {
			return location, lookErr
		}
		if was.Remote == location.Remote && project.Within(was.Top, location.Dir) {
			location.Top = was.Top
		}
		location.Root, location.Inferred = location.Top, true
	}
	location, cloneErr := withKnownClones(v, location)
	return location, cmp.Or(cloneErr, err)
}

// lastKnown returns the nearest vanished directory at or above dir that is remembered.
func lastKnown(v store.View, dir string) (at string, was project.Location, err error) {
	if !filepath.IsAbs(dir) { // a path of another system
		if known, err := v.Location(filepath.Clean(dir), &was); !known || !was.Inferred {
			return "", project.Location{}, err
		}
		return dir, was, nil
	}
	vanished, err := project.Vanished(v.Looks, dir)
	for _, at := range vanished {
		if known, err := v.Location(at, &was); known || err != nil {
			return at, was, err
		}
	}
	return "", project.Location{}, err
}

// asItWas adds the rules that still reach a vanished directory to those that it had.
func asItWas(v store.View, now, was project.Location, sameDir bool, recorded string) (_ project.Location, err error) {
	if !sameDir && was.Top == "" && was.ScopeMarker == "" {
		was.Root = now.Root // a plain folder does not own those under it
	}
	if was.Top != "" {
		var present string
		present, err = project.RemoteOf(v.Looks, was.Root)
		was.Remote = cmp.Or(present, was.Remote, recorded)
	}
	was.Dir, was.Exists = now.Dir, false
	return was.Under(now), err
}

// folderNamed returns the nearest folder with that name at or above dir, or else dir.
func folderNamed(v store.View, dir, name string) (string, error) {
	vanished, err := project.Vanished(v.Looks, dir)
	for _, at := range vanished {
		if strings.EqualFold(filepath.Base(at), name) {
			return at, nil
		}
	}
	return dir, err
}

// withKnownClones takes a vanished checkout for a worktree of a clone of its remote
// that has been seen. If it could be of several, the rules of them all apply.
func withKnownClones(v store.View, p project.Location) (project.Location, error) {
	roots, err := v.ClonesOf(p.Remote)
	if len(roots) == 0 || err != nil {
		return p, err
	}
	// Agents name a worktree's folder after the checkout.
	namesakes := slices.DeleteFunc(slices.Clone(roots), func(root string) bool { return filepath.Base(root) != filepath.Base(p.Top) })
	if len(namesakes) > 0 {
		roots = namesakes
	}
	var chosen project.Location
	for i, root := range roots {
		clone, cloneErr := Locate(v, root)
		worktree, findErr := project.FindWorktree(v.Looks, p.Dir, p.Top, root)
		err = cmp.Or(err, cloneErr, findErr)
		if !clone.Exists {
			worktree = worktree.Like(clone)
		}
		if i == 0 || chosen.ScopeMarker != "" && worktree.ScopeMarker == "" {
			chosen = worktree.Under(chosen)
		} else {
			chosen = chosen.Under(worktree)
		}
	}
	chosen.Remote, chosen.Clones = p.Remote, append(roots, p.Root)
	return chosen.Under(p), err
}

// Remember keeps what Locate will need once dir is gone, or the remote of one that is gone already.
func Remember(tx *store.Tx, dir string, location project.Location) error {
	if !location.Exists && (!location.Inferred || location.Remote == "") {
		return nil
	}
	err := tx.PutLocation(filepath.Clean(dir), location)
	if err != nil || !location.Exists || location.Top == "" || location.Top == location.Dir {
		return err
	}
	if top, err := project.Find(tx.Looks, location.Top); err == nil {
		return Remember(tx, location.Top, top)
	}
	return nil
}

// IsUnknown reports whether err says that a folder's rules cannot be read. The Location that came with it is usable.
func IsUnknown(err error) bool {
	return errors.As(err, new(*project.MarkerError)) || errors.As(err, new(*look.Stall))
}
