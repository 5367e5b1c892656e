package store

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/text/redact"
)

// openInFormat makes a database as the version that wrote that format did.
func openInFormat(t *testing.T, format int) *DB {
	t.Helper()
	migrations = migrationsIn(t, fmt.Sprintf("00[1-%d]", format))
	defer func() { migrations = embedded }()
	db, err := Open(filepath.Join(t.TempDir(), "memory.db"))
	succeed(t, err)
	return db
}

func addCall(t *testing.T, tx *Tx, files string) {
	t.Helper()
	num, err := tx.AddMemory(Memory{ID: files, Kind: kinds.Observation}, Age{})
	succeed(t, cmp.Or(err, tx.PutCall(Slot{Memory: num, Key: files}, Call{Files: new(redact.Redactor).Text(files)})))
}

func TestTouchedFilesOutlastFormat5AndGoWithTheirMemories(t *testing.T) {
	db := openInFormat(t, 5)
	succeed(t, db.Update(t.Context(), func(tx *Tx) error {
		for _, files := range []string{"src/Überweisung.go\ndocs/a_b.md\nİstanbul.md", "old/Überweisung.go", "lib/überweisung.go\ndocs/aXb.md"} {
			addCall(t, tx, files)
		}
		return tx.DeleteMemory(2) // format 5 kept its row until the next erasure
	}))
	succeed(t, db.Close())

	db, err := Open(db.path)
	succeed(t, err)
	defer db.Close()
	succeed(t, db.Update(t.Context(), func(tx *Tx) error {
		for file, want := range map[string][]int64{"ÜBERWEISUNG.GO": {1, 3}, "src/überweisung.go": {1}, "Öberweisung.go": nil, "a_b.md": {1}, "%.md": nil, "İstanbul.md": {1}} {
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

func TestRecoveryKeepsTheTouchesOnBothSidesOfADamagedPage(t *testing.T) {
	const memories, pageSize, mostOnAPage = 1500, 4096, 200
	for _, format := range []int{5, Format()} {
		db := openInFormat(t, format)
		var page int64
		succeed(t, db.Update(t.Context(), func(tx *Tx) (err error) {
			for i := range memories {
				addCall(t, tx, fmt.Sprintf("folder%d/ledger.go", i))
			}
			page, err = first(tx.conn, column[int64], "SELECT pageno FROM dbstat WHERE name = 'touched' AND pagetype = 'leaf' ORDER BY path LIMIT 1 OFFSET 2")
			return err
		}))
		succeed(t, db.Close())
		file, err := os.OpenFile(db.path, os.O_WRONLY, 0)
		succeed(t, err)
		_, err = file.WriteAt(make([]byte, pageSize), (page-1)*pageSize)
		succeed(t, cmp.Or(err, file.Close()))

		_, err = Recover(t.Context(), db.path)
		succeed(t, err)
		db, err = Open(db.path)
		succeed(t, err)
		touches, err := Read(t.Context(), db, func(v View) ([]Touch, error) { return v.Touches("ledger.go", PageKey{}) })
		succeed(t, cmp.Or(err, db.Close()))
		if len(touches) < memories-mostOnAPage || len(touches) >= memories {
			t.Errorf("of format %d, %d touches are left", format, len(touches))
		}
	}
}
