package store

import (
	"database/sql"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"
)

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// migrationsIn copies the scripts of the folders that match.
func migrationsIn(t *testing.T, folders string) fstest.MapFS {
	t.Helper()
	files := fstest.MapFS{}
	names, err := fs.Glob(embedded, "migrations/"+folders+"/*")
	succeed(t, err)
	for _, name := range names {
		data, err := embedded.ReadFile(name)
		succeed(t, err)
		files[name] = &fstest.MapFile{Data: data}
	}
	return files
}

// asNewerVersion adds a migration for each script, until the test ends or undo is called.
func asNewerVersion(t *testing.T, scripts ...string) (undo func()) {
	t.Helper()
	files := migrationsIn(t, "*")
	for i, script := range scripts {
		files[fmt.Sprintf("migrations/9%02d/change.sql", i)] = &fstest.MapFile{Data: []byte(script)}
	}
	migrations, undo = files, func() { migrations = embedded }
	t.Cleanup(undo)
	return undo
}

// openWithARow makes a database whose one tombstone is only in its log so far.
func openWithARow(t *testing.T) *DB {
	t.Helper()
	db, err := Open(filepath.Join(t.TempDir(), "memory.db"))
	succeed(t, err)
	succeed(t, db.Update(t.Context(), func(tx *Tx) error { return tx.AddTombstones(Forgotten, "kept") }))
	return db
}

// crashed returns a copy of a database as a crash would leave it, and closes it.
func crashed(t *testing.T, db *DB) (path string) {
	t.Helper()
	dir := t.TempDir()
	for _, name := range []string{"memory.db", "memory.db-wal"} {
		data, err := os.ReadFile(filepath.Join(filepath.Dir(db.path), name))
		succeed(t, err)
		succeed(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	succeed(t, db.Close())
	return filepath.Join(dir, "memory.db")
}

func wantState(t *testing.T, path string, format, tombstones int) {
	t.Helper()
	raw, err := sql.Open("sqlite", dataSource(path))
	succeed(t, err)
	defer raw.Close()
	var gotFormat, gotTombstones int
	succeed(t, raw.QueryRow("SELECT user_version, (SELECT count(*) FROM tombstones) FROM pragma_user_version").Scan(&gotFormat, &gotTombstones))
	if gotFormat != format || gotTombstones != tombstones {
		t.Errorf("%s has format %d and %d tombstones, want %d and %d", filepath.Base(path), gotFormat, gotTombstones, format, tombstones)
	}
}

func backupOf(path string, format int) string { return fmt.Sprintf("%s.format-%d.bak", path, format) }

func TestAMigrationTakesABackupFirst(t *testing.T) {
	path, format := crashed(t, openWithARow(t)), Format()
	asNewerVersion(t, "DELETE FROM tombstones", "INSERT INTO tombstones VALUES ('a', 'withheld'), ('b', 'withheld')")
	for range 2 {
		db, err := Open(path)
		succeed(t, err)
		succeed(t, db.Close())
	}
	wantState(t, path, format+2, 2)
	wantState(t, backupOf(path, format), format, 1)
	if info, err := os.Stat(backupOf(path, format)); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the backup is %v (%v)", info, err)
	}

	db, err := Open(path)
	succeed(t, err)
	defer db.Close()
	succeed(t, db.Scrub(t.Context()))
	if left, _ := filepath.Glob(path + ".format-*"); len(left) > 0 {
		t.Errorf("an erasure left %v", left)
	}
}

func TestAFailedMigrationChangesNothing(t *testing.T) {
	path, format := crashed(t, openWithARow(t)), Format()
	undo := asNewerVersion(t, "DELETE FROM tombstones", "DROP TABLE pauses; DROP TABLE absent")
	if _, err := Open(path); err == nil || !strings.Contains(err.Error(), "is as it was") || !strings.Contains(err.Error(), "absent") {
		t.Fatalf("got %v", err)
	}
	wantState(t, path, format, 1)
	undo()
	db, err := Open(path)
	succeed(t, err)
	defer db.Close()
	_, err = Read(t.Context(), db, func(v View) ([]Pause, error) { return v.Pauses(true) })
	succeed(t, err)
}

func TestThereIsNoMigrationWithoutABackup(t *testing.T) {
	path, format := crashed(t, openWithARow(t)), Format()
	asNewerVersion(t, "DELETE FROM tombstones")
	succeed(t, os.MkdirAll(filepath.Join(backupOf(path, format), "in the way"), 0o700))
	if _, err := Open(path); err == nil || !strings.Contains(err.Error(), "needs a backup") {
		t.Fatalf("got %v", err)
	}
	wantState(t, path, format, 1)
}

func folderContents(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	succeed(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		succeed(t, err)
		files[entry.Name()] = string(data)
	}
	return files
}

func TestANewerDatabaseIsRefusedUntouched(t *testing.T) {
	older := openWithARow(t)
	succeed(t, older.Close())
	undo := asNewerVersion(t, "CREATE TABLE later (x)")
	db, err := Open(older.path)
	succeed(t, err)
	unfolded := crashed(t, db) // only its log has the new format
	undo()
	for _, path := range []string{older.path, unfolded} {
		before := folderContents(t, filepath.Dir(path))
		if _, err := Open(path); err == nil || !strings.Contains(err.Error(), "upgrade aforesaid") {
			t.Errorf("got %v", err)
		}
		if !maps.Equal(folderContents(t, filepath.Dir(path)), before) {
			t.Errorf("the files at %s were touched", path)
		}
	}
}
