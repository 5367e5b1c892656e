package registry

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"aforesaid/internal/project"
	"aforesaid/internal/store"
)

// A purged project is deleted, with its name and its folders. Its cut-off stays under
// hashes of its keys, and of these two further keys for its directories that vanish.
const (
	placePrefix    = "place:"
	checkoutPrefix = "checkout:" // which also covers the directories under it
)

// PurgeHashes returns the hashes of keys. spellings gives the forms that a path in one may have.
func PurgeHashes(keys []string, spellings func(path string) []string) (hashes []string) {
	for _, key := range keys {
		kind, path, _ := strings.Cut(key, ":")
		if kind += ":"; kind == namePrefix || kind == remotePrefix {
			hashes = append(hashes, store.ID("purge", key))
			continue
		}
		for _, spelling := range spellings(path) {
			hashes = append(hashes, store.ID("purge", kind+spelling), store.ID("purge", kind+project.Fold(spelling)))
		}
	}
	slices.Sort(hashes)
	return slices.Compact(hashes)
}

// AsWritten is the spellings of a path that has only one.
func AsWritten(path string) []string { return []string{path} }

// PurgeKeys lists the keys by which Lookup would have led from dir, at that location, to a purged project.
func PurgeKeys(v store.View, dir string, p project.Location) ([]string, error) {
	keys := []string{Key(p)}
	if declaredName(p) == "" && p.Remote != "" {
		keys = append(keys, remoteKey(p))
	} else if markerCoversRoot(p) {
		keys = append(keys, RootKey(p.Root))
	}
	if p.Exists {
		return keys, nil
	}
	keys = append(keys, RootKey(p.Dir), placePrefix+dir)
	if !filepath.IsAbs(dir) {
		return keys, nil
	}
	vanished, err := project.Vanished(v.Looks, dir)
	for _, at := range vanished {
		keys = append(keys, checkoutPrefix+at)
	}
	return keys, err
}

// Purge records p's cut-off, once its memories have been erased. Unless it is still in
// use, as by a pause that the user must be able to end, nothing else is left of it.
func Purge(tx *store.Tx, p store.Project) error {
	keys, err := tx.ProjectKeys(p.Num)
	if err := cmp.Or(err, tx.AddTravellingPurges(p.PurgedAt, PurgeHashes(MeetingKeys(keys), AsWritten)...)); err != nil {
		return err
	}
	if inUse, err := tx.IsInUse(p.Num); inUse || err != nil {
		return cmp.Or(err, tx.UpdateProject(p))
	}
	var dirs []string
	err = tx.EachLocation(func(dir, text string) error {
		var location project.Location
		if json.Unmarshal([]byte(text), &location) != nil {
			return nil //nolint:nilerr // it leads nowhere
		}
		found, err := Lookup(tx.View, location)
		// A plain folder under the root that is no project's was part of this one's sessions.
		if found.Num != p.Num && (found.Num != 0 || location.Disabled || !project.Within(p.Root, location.Dir)) {
			return err
		}
		dirs, keys = append(dirs, dir), append(keys, placePrefix+dir)
		if found.Num != 0 && location.Top+location.ScopeMarker != "" {
			keys = append(keys, checkoutPrefix+dir)
		}
		return err
	})
	return cmp.Or(err, tx.AddPurges(p.PurgedAt, PurgeHashes(keys, AsWritten)...), tx.DeleteProject(p.Num, dirs))
}
