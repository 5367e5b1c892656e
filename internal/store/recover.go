package store

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"aforesaid/internal/base/disk"
	"aforesaid/transcript"
)

// Recovery is what Recover saved.
type Recovery struct {
	// Kept is where the damaged file now is, unless there was none.
	Kept               string
	Sessions, Memories int
	// Incomplete names the tables that may have lost rows.
	Incomplete []string
}

// damagedInfix names the damaged files, which Scrub deletes like backups.
const damagedInfix = ".damaged-"

// Recover replaces the closed database at path with a new one, which has every
// row that can still be read. The damaged files are renamed, and not changed.
func Recover(ctx context.Context, path string) (r Recovery, err error) {
	fresh, scratch := path+damagedInfix+"new", path+damagedInfix+"copy"
	clean := func() {
		for _, suffix := range []string{"", "-wal", "-shm", "-journal"} {
			_, _ = os.Remove(fresh+suffix), os.Remove(scratch+suffix) // most do not exist
		}
	}
	clean()
	defer clean()
	if r, err = salvageInto(ctx, fresh, scratch, path); err != nil {
		return r, fmt.Errorf("nothing was changed: %w", err)
	}
	kept := ""
	for n := 1; kept == "" || exists(kept) || exists(kept+"-wal"); n++ {
		kept = fmt.Sprint(path, damagedInfix, n)
	}
	if exists(path) {
		r.Kept = kept
	}
	_ = os.Remove(path + "-shm") // it is derived from the log
	for _, suffix := range []string{"", "-wal", "-journal"} {
		if err := os.Rename(path+suffix, kept+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return r, err
		}
	}
	return r, os.Rename(fresh, path)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func salvageInto(ctx context.Context, fresh, scratch, path string) (r Recovery, err error) {
	db, err := Open(fresh)
	if err == nil {
		err = db.Close() // which leaves all of it in one file
	}
	if err != nil {
		return r, err
	}
	firstPage, err := disk.ReadStart(fresh, pageSize)
	if err != nil {
		return r, err
	}
	if db, err = Open(fresh); err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	// Every new database starts alike, which can stand in for a lost header, or
	// for the lost root of the list of tables.
	var from *conn
	for _, graft := range [][]byte{nil, firstPage[:headerSize], firstPage} {
		var closeCopy func()
		if from, closeCopy, err = openCopy(path, scratch, graft); err != nil {
			return r, err
		}
		if from != nil {
			defer closeCopy()
			break
		}
	}
	err = db.Update(ctx, func(tx *Tx) (err error) {
		r, err = salvage(ctx, tx, from)
		return err
	})
	return r, err
}

// pageSize is SQLite's default, which all of our databases have.
const pageSize = 4096

// openCopy returns no connection if even the copy's tables cannot be listed.
func openCopy(path, scratch string, graft []byte) (c *conn, closeCopy func(), err error) {
	_ = os.Remove(scratch + "-shm") // from the previous try, if any
	if err := errors.Join(copyFile(path, scratch, graft), copyFile(path+"-wal", scratch+"-wal", nil)); err != nil {
		return nil, nil, fmt.Errorf("recovery needs room for two copies of the database: %w", err)
	}
	// SQLite would fill a page that is cut short with zeros, and read those as rows.
	if info, err := os.Stat(scratch); err == nil {
		_ = os.Truncate(scratch, info.Size()/pageSize*pageSize) // removeOrphans catches the same
	}
	db, err := newDB(scratch)
	if err != nil {
		return nil, nil, err
	}
	closeCopy = func() { _ = db.Close() } // it is about to be deleted
	// This has SQLite put up with a file that is shorter than its header says.
	c, err = db.connect("PRAGMA writable_schema = ON")
	if err == nil {
		_, err = list(c, column[int64], "SELECT num FROM memories WHERE 0")
	}
	if err == nil {
		return c, closeCopy, nil
	}
	closeCopy()
	if Unwritable(err) {
		return nil, nil, err
	}
	return nil, nil, nil
}

// copyFile puts graft in place of the file's start. What is not a file is empty.
func copyFile(from, to string, graft []byte) error {
	out, err := os.OpenFile(to, os.O_CREATE|os.O_TRUNC|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	if info, statErr := os.Stat(from); statErr == nil && info.Mode().IsRegular() && info.Size() > 0 {
		var in *os.File
		if in, err = os.Open(from); err == nil {
			_, err = io.Copy(out, in)
			err = errors.Join(err, in.Close())
		}
		graft = bytes.Clone(graft)
		if err == nil && graft != nil {
			const pageCountOffset = 28
			binary.BigEndian.PutUint32(graft[pageCountOffset:], 0) // the file's size then decides
			_, err = out.WriteAt(graft, 0)
		}
	}
	return errors.Join(err, out.Close())
}

// The triggers count these again as the rows arrive.
var recounted = []string{"human_messages", "own_messages", "exchanges", "duplicates", "observations"}

func salvage(ctx context.Context, tx *Tx, from *conn) (r Recovery, err error) {
	// In order of creation, so that each trigger finds the row that it counts in.
	tables, err := list(tx.conn, column[string], `SELECT name FROM sqlite_schema
		WHERE type = 'table' AND name NOT IN ('meta', 'changes') AND name NOT LIKE 'sqlite%' ORDER BY rowid`)
	for _, table := range tables {
		whole := false
		if from != nil && err == nil {
			whole, err = salvageTable(ctx, tx, from, table)
		}
		if !whole {
			r.Incomplete = append(r.Incomplete, table)
		}
	}
	if err == nil {
		// The log of changes starts again.
		err = cmp.Or(removeOrphans(tx, tables), tx.run("UPDATE remotes SET sent = 0, forgettings = -1"))
	}
	if err != nil {
		return r, err
	}
	counts, err := first(tx.conn, func(r *Recovery) []any { return []any{&r.Sessions, &r.Memories} },
		"SELECT (SELECT count(*) FROM sessions), (SELECT count(*) FROM memories)")
	r.Sessions, r.Memories = counts.Sessions, counts.Memories
	return r, err
}

// salvageTable copies the rows on both sides of each damaged page.
func salvageTable(ctx context.Context, tx *Tx, from *conn, table string) (whole bool, err error) {
	const columnsOf = "SELECT name FROM pragma_table_info(?)"
	columns, err := list(tx.conn, column[string], columnsOf, table)
	theirs, readErr := list(from, column[string], columnsOf, table)
	if err != nil || readErr != nil || len(theirs) == 0 { // an older format lacks some
		return readErr == nil, err
	}
	columns = slices.DeleteFunc(columns, func(name string) bool {
		return !slices.Contains(theirs, name) || table == "sessions" && slices.Contains(recounted, name)
	})
	names := `"` + strings.Join(columns, `", "`) + `"`
	insert := fmt.Sprintf("INSERT OR IGNORE INTO %q (%s) VALUES (?%s)", table, names, strings.Repeat(", ?", len(columns)-1))
	// pass returns the key of the last row that it read, and whether it read them all.
	pass := func(key, clause string, args ...any) (last int64, done bool) {
		stmt, readErr := from.statement(fmt.Sprintf("SELECT %s, %s FROM %q %s", key, names, table, clause))
		if readErr != nil {
			return 0, false
		}
		rows, readErr := stmt.Query(args...)
		if readErr != nil {
			return 0, false
		}
		defer rows.Close()
		row, into := make([]any, len(columns)), []any{&last}
		for i := range row {
			into = append(into, &row[i])
		}
		for err == nil && rows.Next() && rows.Scan(into...) == nil {
			// A row that the schema refuses is garbage.
			if err = tx.run(insert, row...); !Unwritable(err) {
				err = ctx.Err()
			}
		}
		return last, rows.Err() == nil
	}

	keyless, err := first(tx.conn, column[bool], "SELECT wr FROM pragma_table_list(?)", table)
	if keyless || err != nil {
		_, whole = pass("0", "NOT INDEXED")
		if !whole {
			// Only in the order of its key is a table read from the end, and formats differ in that.
			key, _ := first(from, column[string], "SELECT name FROM pragma_table_info(?) WHERE pk = 1", table) // if not, the pass fails
			pass("0", fmt.Sprintf("NOT INDEXED ORDER BY %q DESC", key))
		}
		return whole, err
	}
	// Past a damaged page, ever longer strides look for the next sound one.
	const highest = 1 << 40
	whole = true
	for next, gap, stride := int64(0), int64(0), int64(1); next < highest && err == nil; {
		limit := -1
		if stride > 1 {
			limit = 1
		}
		last, done := pass("rowid", "NOT INDEXED WHERE rowid >= ? ORDER BY rowid LIMIT ?", next, limit)
		whole = whole && done
		switch {
		case stride > 1 && (done || last > 0): // too far, perhaps
			next, gap, stride = next-stride+1, 0, 1
		case done:
			return whole, err
		case last >= next && last > 0:
			next, gap = last+1, 0
		default:
			stride = 1 + gap/64
			next, gap = next+stride, gap+stride
		}
	}
	return false, err
}

// removeOrphans removes what refers to lost rows, and has every transcript read again.
func removeOrphans(tx *Tx, tables []string) error {
	paths, err := list(tx.conn, column[string], "SELECT path FROM files")
	for _, path := range paths {
		if file, _ := transcript.SplitPath(path); err == nil && !exists(file) {
			err = tx.run("UPDATE files SET missing = 1 WHERE path = ?", path)
		}
	}
	if err != nil {
		return err
	}
	// No stored text has a NUL, so that is a zeroed page's.
	// An exchange that has lost all its text keeps its place if it can be read again.
	err = tx.script(`
		DELETE FROM entries WHERE instr(CAST(text AS BLOB), x'00') OR instr(CAST(input AS BLOB), x'00');
		INSERT INTO projects (num, id, workspace, name, root, purged_at)
			SELECT project, 'recovered-' || project, 'default', 'recovered-' || project, '', 0
			FROM (SELECT project FROM sessions UNION SELECT project FROM memories UNION SELECT project FROM project_keys)
			WHERE project <> 0 AND project NOT IN (SELECT num FROM projects);
		DELETE FROM memories WHERE session <> 0 AND session NOT IN (SELECT num FROM sessions)
			OR NOT EXISTS (SELECT 1 FROM entries WHERE memory = memories.num)
			AND NOT (kind = 'exchange' AND session IN (SELECT session FROM files WHERE NOT missing));
		UPDATE memories SET previous = 0 WHERE previous NOT IN (SELECT num FROM memories);
		UPDATE files SET session = 0 WHERE session NOT IN (SELECT num FROM sessions);
		UPDATE files SET offset = 0, state = NULL, size = -1;
		DELETE FROM vectors WHERE embedder NOT IN (SELECT num FROM embedders);
		DELETE FROM chunks; -- a long memory is cut again when it next changes
		UPDATE vectors SET seq = 0; -- the changes are numbered anew
		INSERT OR REPLACE INTO changes (memory) SELECT num FROM memories ORDER BY num`)
	for _, table := range tables {
		columns, listErr := list(tx.conn, column[string], "SELECT name FROM pragma_table_info(?) WHERE type = 'INTEGER'", table)
		err = cmp.Or(err, listErr)
		for _, name := range columns {
			if owner := map[string]string{"memory": "memories", "exchange": "memories", "session": "sessions", "use": "uses"}[name]; owner != "" && err == nil {
				err = tx.script(fmt.Sprintf("DELETE FROM %q WHERE %[2]q <> 0 AND %[2]q NOT IN (SELECT num FROM %[3]s)", table, name, owner))
			}
		}
	}
	return err
}
