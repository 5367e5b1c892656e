package store

import (
	"cmp"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/text/redact"
)

func TestTouchedFilesOutlastFormat5AndGoWithTheirMemories(t *testing.T) {
	older := fstest.MapFS{}
	names, err := fs.Glob(embedded, "migrations/00[1-5]/*")
	succeed(t, err)
	for _, name := range names {
		data, err := embedded.ReadFile(name)
		succeed(t, err)
		older[name] = &fstest.MapFile{Data: data}
	}
	migrations = older
	t.Cleanup(func() { migrations = embedded })
	path, text := filepath.Join(t.TempDir(), "memory.db"), new(redact.Redactor).Text
	db, err := Open(path)
	succeed(t, err)
	succeed(t, db.Update(t.Context(), func(tx *Tx) error {
		for _, files := range []string{"src/Überweisung.go\ndocs/a_b.md", "old/Überweisung.go", "lib/überweisung.go\ndocs/aXb.md"} {
			num, err := tx.AddMemory(Memory{ID: files, Kind: kinds.Observation}, Age{})
			succeed(t, cmp.Or(err, tx.PutCall(Slot{Memory: num, Key: files}, Call{Files: text(files)})))
		}
		return tx.DeleteMemory(2) // format 5 kept its row until the next erasure
	}))
	succeed(t, db.Close())

	migrations = embedded
	db, err = Open(path)
	succeed(t, err)
	defer db.Close()
	succeed(t, db.Update(t.Context(), func(tx *Tx) error {
		for file, want := range map[string][]int64{"ÜBERWEISUNG.GO": {1, 3}, "src/überweisung.go": {1}, "Öberweisung.go": nil, "a_b.md": {1}, "%.md": nil} {
			found, err := tx.touching(file)
			if got := slices.Sorted(maps.Keys(found)); err != nil || !slices.Equal(got, want) {
				t.Errorf("%s is touched by %v (%v), want %v", file, got, err, want)
			}
		}
		succeed(t, tx.DeleteMemory(1))
		left, err := list(tx.conn, column[string], "SELECT path FROM touched ORDER BY path")
		if !slices.Equal(left, []string{"docs/aXb.md", "lib/überweisung.go"}) {
			t.Errorf("%q are left", left)
		}
		return err
	}))
}
