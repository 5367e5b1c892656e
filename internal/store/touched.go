package store

import (
	"path"
	"strings"
)

func (tx *Tx) addTouches(memory int64, call Entry) error {
	for _, file := range call.Files() {
		file = slashed(file)
		if err := tx.run("INSERT OR IGNORE INTO touched VALUES (?, ?, ?)", path.Base(file), memory, file); err != nil {
			return err
		}
	}
	return nil
}

func slashed(file string) string { return path.Clean(strings.ReplaceAll(file, `\`, "/")) }

// MemoriesTouching lists the memories whose tools named file: an absolute
// path, or the end of one.
func (v View) MemoriesTouching(file string) (map[int64]bool, error) {
	type touch struct {
		memory    int64
		dir, path string
	}
	file = slashed(file)
	touches, err := list(v.conn, func(t *touch) []any { return []any{&t.memory, &t.dir, &t.path} },
		"SELECT t.memory, m.dir, t.path FROM touched t JOIN memories m ON m.num = t.memory WHERE t.name = ?", path.Base(file))
	nums := map[int64]bool{}
	for _, t := range touches {
		if t.path == file || strings.HasSuffix(t.path, "/"+file) || strings.HasSuffix("/"+path.Join(slashed(t.dir), t.path), "/"+file) {
			nums[t.memory] = true
		}
	}
	return nums, err
}
