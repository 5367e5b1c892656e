package registry

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"aforesaid/internal/base/look"
	"aforesaid/internal/project"
	"aforesaid/internal/store"
	"aforesaid/internal/text/remote"
)

// The clones of one remote are one project, unless markers name them apart.

const remotePrefix = "remote:"

// remoteKey is empty for a location with no remote. A remote on this machine may
// itself be a project's folder.
func remoteKey(p project.Location) string {
	switch {
	case p.Remote == "":
		return ""
	case remote.IsLocal(p.Remote):
		return RootKey(p.Remote)
	}
	return remotePrefix + p.Remote + " " + cmp.Or(p.Workspace, DefaultWorkspace)
}

// Ties are what leads to a project.
type Ties struct {
	// Roots are its own folder and those of its other checkouts, past and present.
	Roots   []string
	Remotes []string
	// named is set if a marker has named it.
	named bool
}

// TiesOf reads a project's keys.
func TiesOf(v store.View, p store.Project) (Ties, error) {
	keys, err := v.ProjectKeys(p.Num)
	ties := Ties{Roots: []string{p.Root}, Remotes: Repositories(keys)}
	for _, key := range keys {
		if root, ok := strings.CutPrefix(key, rootPrefix); ok && root != p.Root {
			ties.Roots = append(ties.Roots, root)
		}
		ties.named = ties.named || strings.HasPrefix(key, namePrefix)
	}
	return ties, err
}

// admit reports whether a remote can be the project's. A fork or a new owner keeps the
// repository's name. Another name is more likely another repository in the same
// folder, which must not tie two histories together.
func (t Ties) admit(name string) bool {
	return name == "" || len(t.Remotes) == 0 || slices.ContainsFunc(t.Remotes, func(own string) bool {
		return remote.Repository(own) == remote.Repository(name)
	})
}

// lookupClone is Lookup for a location that no marker names.
func lookupClone(v store.View, p project.Location) (store.Project, error) {
	found, err := projectAt(v, p.Root)
	if err != nil || p.Remote == "" || found.Num != 0 && found.Root == p.Root {
		return found, err
	}
	inWorkspace := func() bool { return p.Workspace == "" || p.Workspace == found.Workspace }
	if found.Num != 0 {
		if ties, err := TiesOf(v, found); err != nil || ties.admit(p.Remote) && (inWorkspace() || !p.Exists) {
			return found, err
		}
	}
	if found, err = v.ProjectByKey(remoteKey(p)); found.Num == 0 || err != nil {
		return found, err
	}
	ties, err := TiesOf(v, found)
	if ties.named || remote.IsLocal(p.Remote) && !inWorkspace() {
		found = store.Project{}
	}
	return found, err
}

// bindClone makes the location's folder lead to its project, and its remote too if that is free.
func bindClone(tx *store.Tx, p project.Location, own store.Project) error {
	if declaredName(p) != "" {
		return nil
	}
	rooted, err := tx.ProjectByKey(RootKey(p.Root))
	if err == nil && rooted.Num != own.Num && (rooted.Num == 0 || !p.Inferred) {
		err = tx.BindKey(RootKey(p.Root), own.Num)
	}
	if err != nil || p.Remote == "" {
		return err
	}
	if bound, err := tx.ProjectByKey(remoteKey(p)); bound.Num != 0 || err != nil {
		return err
	}
	if ties, err := TiesOf(tx.View, own); err != nil || ties.named || !ties.admit(p.Remote) {
		return err
	}
	return tx.BindKey(remoteKey(p), own.Num)
}

// Join merges the stored projects that a location shows to be one. Projects and
// pauses that were read earlier in the transaction are out of date afterwards.
func Join(tx *store.Tx, p project.Location) error {
	if p.Remote == "" && !p.Inferred {
		return nil
	}
	own, err := Lookup(tx.View, p)
	if own.Num == 0 || err != nil {
		return err
	}
	// A worktree that was met before its checkout had no marker to go by.
	for _, key := range []string{Key(p), RootKey(p.Root), remoteKey(p), remoteKey(project.Location{Remote: p.Remote})} {
		other, err := tx.ProjectByKey(key)
		if err == nil && other.Num != 0 && other.Num != own.Num {
			own, err = mergeIfSame(tx, p, own, other)
		}
		if err != nil {
			return err
		}
	}
	return errors.Join(bindClone(tx, p, own), takeCheckout(tx, p, own))
}

// mergeIfSame returns the project that the location has afterwards.
func mergeIfSame(tx *store.Tx, p project.Location, own, other store.Project) (store.Project, error) {
	there, err := Locate(tx.View, other.Root)
	if IsUnknown(err) { // it may name the project
		return own, nil
	}
	ownTies, ownErr := TiesOf(tx.View, own)
	otherTies, otherErr := TiesOf(tx.View, other)
	if err := cmp.Or(err, ownErr, otherErr); err != nil {
		return own, err
	}
	if declaredName(p) != declaredName(there) || p.Workspace != there.Workspace || ownTies.named && otherTies.named ||
		!ownTies.admit(p.Remote) || !otherTies.admit(p.Remote) {
		return own, nil
	}
	ownSeen, ownErr := wasSeen(tx.View, own)
	otherSeen, otherErr := wasSeen(tx.View, other)
	if err := cmp.Or(ownErr, otherErr); err != nil || ownSeen && otherSeen && own.Workspace != other.Workspace {
		return own, err
	}
	// The one that stays has a marker's name, else a real folder, else the repository's folder. Or it is the older.
	isRoot := func(stored store.Project) bool { return p.Inferred && stored.Root == p.Root }
	if cmp.Or(compare(otherTies.named, ownTies.named), compare(otherSeen, ownSeen), compare(isRoot(other), isRoot(own)), cmp.Compare(own.Num, other.Num)) > 0 {
		own, other = other, own
	}
	if own, err = tx.MergeProject(other.Num, own.Num); err != nil {
		return own, err
	}
	return reroot(tx, own, own.Root)
}

func compare(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// wasSeen reports whether the project's folder is known from more than transcripts.
func wasSeen(v store.View, p store.Project) (bool, error) {
	location, err := Locate(v, p.Root)
	if IsUnknown(err) {
		err = nil
	}
	return !location.Inferred && (location.Exists || location.Top != ""), err
}

// takeCheckout gives a project that began in a deleted worktree the folder of its repository.
func takeCheckout(tx *store.Tx, p project.Location, own store.Project) error {
	if own.Root == p.Root || declaredName(p) != "" || p.Inferred && (p.Top == p.Root || !project.Within(p.Top, own.Root)) {
		return nil
	}
	seen, err := wasSeen(tx.View, own)
	if err == nil && !seen {
		_, err = reroot(tx, own, p.Root)
	}
	return err
}

// reroot sets a project's folder. A name that nobody chose becomes the shortest that is free.
func reroot(tx *store.Tx, p store.Project, root string) (store.Project, error) {
	ties, err := TiesOf(tx.View, p)
	if err != nil {
		return p, err
	}
	chosen := ties.named || !slices.Contains(project.Names(p.Root), p.Name)
	p.Root = root
	if !chosen {
		p.Name, err = freeName(tx.View, p)
	}
	return p, cmp.Or(err, tx.UpdateProject(p))
}

// JoinStored joins the projects that an earlier release stored apart. It does so once.
func JoinStored(tx *store.Tx) error {
	roots, err := tx.TakeUnjoinedRoots()
	for _, root := range roots {
		location, err := Locate(tx.View, root)
		if IsUnknown(err) || errors.Is(err, look.ErrNotYet) { // its next exchange joins it
			continue
		}
		if err == nil && location.Exists {
			err = Remember(tx, root, location) // now with its remote
		}
		if err := cmp.Or(err, Join(tx, location)); err != nil {
			return err
		}
	}
	return err
}
