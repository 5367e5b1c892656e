package registry

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"aforesaid/internal/project"
	"aforesaid/internal/store"
	"aforesaid/internal/text/remote"
)

// Locate is project.Find, with a directory that has vanished keeping the project
// and the rules that it had. A *project.MarkerError comes with a usable Location.
func Locate(v store.View, dir string) (project.Location, error) { return LocateClone(v, dir, "") }

// LocateClone is Locate with the remote that a transcript recorded for dir, if any.
// That counts only if dir has vanished, and nothing better is known of it.
func LocateClone(v store.View, dir, recorded string) (project.Location, error) {
	location, err := project.Find(dir)
	if location.Exists || dir == "" {
		return location, err
	}
	if recorded != "" && project.IsHomeRemote(recorded) {
		recorded = ""
	}
	at, was, readErr := lastKnown(v, dir)
	switch {
	case readErr != nil:
		return location, readErr
	case at != "" && !was.Inferred && (at == filepath.Clean(dir) || was.Top+was.ScopeMarker != "" || recorded == "" && !location.Inferred):
		return asItWas(location, was, at == filepath.Clean(dir), recorded), err
	case location.Top != "" && !location.Inferred, location.Remote != "":
		return location, err
	}
	location.Remote = cmp.Or(recorded, was.Remote)
	if location.Remote == "" {
		return location, err
	}
	if location.Top == "" {
		location.Top = folderNamed(location.Dir, remote.Repository(location.Remote))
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
		text, err := v.Location(filepath.Clean(dir))
		if json.Unmarshal([]byte(text), &was) != nil || !was.Inferred {
			return "", project.Location{}, err
		}
		return dir, was, nil
	}
	for at := filepath.Clean(dir); at != filepath.Dir(at); at = filepath.Dir(at) {
		if _, err := os.Lstat(at); err == nil {
			break
		}
		text, err := v.Location(at)
		if err != nil || json.Unmarshal([]byte(text), &was) == nil {
			return at, was, err
		}
	}
	return "", project.Location{}, nil
}

// asItWas adds the rules that still reach a vanished directory to those that it had.
func asItWas(now, was project.Location, sameDir bool, recorded string) project.Location {
	if !sameDir && was.Top == "" && was.ScopeMarker == "" {
		was.Root = now.Root // a plain folder does not own those under it
	}
	if was.Top != "" {
		was.Remote = cmp.Or(project.RemoteOf(was.Root), was.Remote, recorded)
	}
	was.Dir, was.Exists = now.Dir, false
	return was.Under(now)
}

// folderNamed returns the nearest folder with that name at or above dir, or else dir.
func folderNamed(dir, name string) string {
	for at := dir; at != filepath.Dir(at); at = filepath.Dir(at) {
		if _, err := os.Lstat(at); err == nil {
			break
		}
		if strings.EqualFold(filepath.Base(at), name) {
			return at
		}
	}
	return dir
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
		worktree, findErr := project.FindWorktree(p.Dir, p.Top, root)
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
	text, err := json.Marshal(location)
	if err == nil {
		err = tx.PutLocation(filepath.Clean(dir), string(text))
	}
	if err != nil || !location.Exists || location.Top == "" || location.Top == location.Dir {
		return err
	}
	if top, err := project.Find(location.Top); err == nil {
		return Remember(tx, location.Top, top)
	}
	return nil
}
