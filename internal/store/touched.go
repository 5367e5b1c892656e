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

// touching selects the memories whose tools named file: an absolute path, or the end of one, in any case.
func (v View) touching(file string) (Selection, error) {
	file = strings.ToLower(slashed(file))
	found := Selection{}
	// SQLite folds the case of ASCII only.
	names, err := list(v.conn, column[string], "SELECT DISTINCT name FROM touched")
	for _, name := range names {
		if strings.ToLower(name) != path.Base(file) {
			continue
		}
		touches, err := list(v.conn, func(t *Memory) []any { return []any{&t.Num, &t.Session, &t.Dir, &t.Path} },
			"SELECT m.num, m.session, m.dir, t.path FROM touched t JOIN memories m ON m.num = t.memory WHERE t.name = ?", name)
		if err != nil {
			return nil, err
		}
		for _, t := range touches {
			for _, named := range []string{t.Path, path.Join(slashed(t.Dir), t.Path)} {
				if strings.HasSuffix("/"+strings.ToLower(named), "/"+file) {
					found[t.Num] = t.Session
				}
			}
		}
	}
	return found, err
}
