package store

import (
	"path"
	"strings"
	"unicode/utf8"
)

func (tx *Tx) addTouches(memory int64, call Entry) error {
	for _, file := range call.Files() {
		file = slashed(file)
		if err := tx.run("INSERT OR IGNORE INTO touched (name, memory, path) VALUES (?, ?, ?)", path.Base(file), memory, file); err != nil {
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
	// SQLite folds the case of ASCII only, so other letters become wildcards. So do i and k, which İ and the Kelvin sign fold to.
	like := strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf || r == 'i' || r == 'k' {
			return '_'
		}
		return r
	}, path.Base(file))
	err := each(v.conn, func(t *Memory) []any { return []any{&t.Num, &t.Session, &t.Dir, &t.Path} }, func(t Memory) error {
		for _, named := range []string{t.Path, path.Join(slashed(t.Dir), t.Path)} {
			if strings.HasSuffix("/"+strings.ToLower(named), "/"+file) {
				found[t.Num] = t.Session
			}
		}
		return nil
	}, "SELECT m.num, m.session, m.dir, t.path FROM touched t CROSS JOIN memories m ON m.num = t.memory WHERE t.name LIKE ?", like)
	return found, err
}
