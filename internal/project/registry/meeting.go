package registry

import (
	"errors"
	"slices"
	"strings"

	"aforesaid/internal/project"
	"aforesaid/internal/store"
)

// IsPortable reports whether a key names a project whatever its path: by a marker or a git remote.
func IsPortable(key string) bool {
	return strings.HasPrefix(key, namePrefix) || strings.HasPrefix(key, remotePrefix)
}

// MeetingKeys returns those of a project's keys by which it is the same project on
// another machine. Its folders count only where it has nothing better.
func MeetingKeys(keys []string) []string {
	wanted := IsPortable
	if !slices.ContainsFunc(keys, IsPortable) {
		wanted = func(key string) bool { return strings.HasPrefix(key, rootPrefix) }
	}
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !wanted(key) })
}

// Repositories returns the git remotes among a project's keys.
func Repositories(keys []string) (remotes []string) {
	for _, key := range keys {
		if rest, isRemote := strings.CutPrefix(key, remotePrefix); isRemote {
			remote, _, _ := strings.Cut(rest, " ")
			remotes = append(remotes, remote)
		}
	}
	return remotes
}

// ArrivalKey leads from another machine's id of a project to the one that its memories went to.
func ArrivalKey(machine, project string) string { return "arrival:" + machine + "/" + project }

// elsewhereKey is bound to a project for as long as its folder is another machine's.
func elsewhereKey(p store.Project) string { return "elsewhere:" + p.ID }

// MarkElsewhere records that of a project which a remote has brought.
func MarkElsewhere(tx *store.Tx, p store.Project) error { return tx.BindKey(elsewhereKey(p), p.Num) }

// IsElsewhere reports whether nothing has been done in the project on this machine. Its path may be anything here.
func IsElsewhere(v store.View, p store.Project) (bool, error) {
	bound, err := v.ProjectByKey(elsewhereKey(p))
	return bound.Num != 0, err
}

// settleHere gives such a project the first folder in which it is met.
func settleHere(tx *store.Tx, p store.Project, at project.Location) (store.Project, error) {
	if elsewhere, err := IsElsewhere(tx.View, p); !elsewhere || !at.Exists || err != nil {
		return p, err
	}
	p.Root = Proposed(at).Root
	return p, errors.Join(tx.UnbindKey(elsewhereKey(p)), tx.UpdateProject(p))
}
