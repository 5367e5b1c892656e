package registry

import (
	"cmp"
	"strings"

	"aforesaid/internal/project"
	"aforesaid/internal/store"
)

// Follow makes each folder under to lead to the project that it had under from.
// The old folders stay bound, since old transcripts go on naming them.
func Follow(tx *store.Tx, from, to string) error {
	keys, err := tx.KeysStarting(rootPrefix)
	for _, key := range keys {
		root := strings.TrimPrefix(key, rootPrefix)
		moved, ok := project.Rebase(root, from, to)
		if !ok {
			continue
		}
		own, ownErr := tx.ProjectByKey(key)
		there, thereErr := tx.ProjectByKey(RootKey(moved))
		if err = cmp.Or(err, ownErr, thereErr); err != nil || there.Num != 0 && there.Num != own.Num {
			continue
		}
		err = tx.BindKey(RootKey(moved), own.Num)
		if own.Root == root && project.IsGone(tx.Looks, root) {
			own.Root = moved
			err = cmp.Or(err, tx.UpdateProject(own))
		}
	}
	return err
}

// projectAt returns the project of a root, also where the disk ignores case and the root was stored in another.
func projectAt(v store.View, root string) (store.Project, error) {
	if found, err := v.ProjectByKey(RootKey(root)); found.Num != 0 || err != nil {
		return found, err
	}
	keys, err := v.KeysStarting(rootPrefix)
	for _, key := range keys {
		if same, err := project.IsSpellingOf(v.Looks, root, strings.TrimPrefix(key, rootPrefix)); err != nil {
			return store.Project{}, err
		} else if same {
			return v.ProjectByKey(key)
		}
	}
	return store.Project{}, err
}
