package transcript

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// A database is a snapshot of another program's SQLite file. After an error,
// which err keeps, later queries give nothing.
type database struct {
	tx     *sql.Tx
	tables map[string]bool
	// modified is the time of its latest write.
	modified time.Time
	// small is set if a look at all of its rows is cheap.
	small bool
	err   error
}

const smallDatabase = 16 << 20

var (
	errBeingWritten = errors.New("the database is locked, or half-written; it is read once its program has finished with it")
	errLogAlone     = errors.New("the database has a -wal file but no -shm file; it is read once its program has opened it")
	errNotOpened    = errors.New("the database cannot be opened; check its permissions, and those of its -wal and -shm files")
	errOtherTables  = errors.New("the database's tables are not the known ones; a newer aforesaid may read it")
)

// withDatabase calls use with a snapshot of file. If a write gets in the way, it does so again.
func withDatabase(file string, use func(db *database) error) error {
	const tries, pause = 4, 20 * time.Millisecond
	for try := 1; ; try++ {
		err := useSnapshot(file, use)
		// The log and its index come and go one after the other, as the program starts and exits.
		if try == tries || !errors.Is(err, errBeingWritten) && !errors.Is(err, errLogAlone) && !errors.Is(err, errNotOpened) {
			return err
		}
		time.Sleep(pause)
	}
}

// useSnapshot writes nothing, and takes no lock that a writer waits for. It creates
// no file, but for an empty log if the program removes its own just as it is opened.
func useSnapshot(file string, use func(db *database) error) error {
	before, err := statWithLog(file)
	if err != nil {
		return err
	}
	if hasContent(file + LogSuffix) {
		if _, err := os.Stat(file + "-shm"); errors.Is(err, fs.ErrNotExist) {
			return errLogAlone
		}
		return explained(useOpened(file, "readonly_shm=1", before, use))
	}
	// With no log, SQLite would create one or lock the writer out. So the file is
	// read without locks, and the result counts only if nothing wrote meanwhile.
	if hasContent(file + "-journal") {
		return errBeingWritten
	}
	err = useOpened(file, "immutable=1", before, use)
	if after, statErr := statWithLog(file); statErr != nil || !after.ModTime().Equal(before.ModTime()) || hasContent(file+"-journal") {
		return cmp.Or(statErr, errBeingWritten)
	}
	return explained(err)
}

func hasContent(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() > 0
}

func useOpened(file, option string, info fs.FileInfo, use func(db *database) error) error {
	file, err := filepath.Abs(file)
	if err != nil {
		return err
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(file), "/")}
	pool, err := sql.Open("sqlite", uri.String()+"?mode=ro&_pragma=temp_store(memory)&"+option)
	if err != nil {
		return err
	}
	defer pool.Close()
	tx, err := pool.Begin()
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it wrote nothing
	db := &database{tx: tx, tables: map[string]bool{}, modified: info.ModTime()}
	db.rows("SELECT page_count * page_size <= ? FROM pragma_page_count, pragma_page_size", smallDatabase).first(&db.small)
	var name string
	for range db.rows("SELECT name FROM sqlite_master WHERE type = 'table'").into(&name) {
		db.tables[name] = true
	}
	err = use(db)
	return cmp.Or(db.err, err)
}

// explained says what SQLite's error means to the user.
func explained(err error) error {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return err
	}
	switch failure.Code() & 0xff { // the rest is detail
	case codes.SQLITE_BUSY, codes.SQLITE_PROTOCOL, codes.SQLITE_READONLY:
		return errBeingWritten
	case codes.SQLITE_CANTOPEN:
		return errNotOpened
	case codes.SQLITE_ERROR:
		return fmt.Errorf("%w: %w", errOtherTables, err)
	case codes.SQLITE_CORRUPT, codes.SQLITE_NOTADB:
		return fmt.Errorf("the database is damaged, or only partly copied: %w", err)
	}
	return err
}

// A query has yet to run.
type query struct {
	db   *database
	text string
	args []any
}

func (db *database) rows(text string, args ...any) query { return query{db, text, args} }

// into runs the query, and stops at each row with its columns in the variables.
func (q query) into(columns ...any) func(yield func() bool) {
	return func(yield func() bool) {
		if q.db.err != nil {
			return
		}
		rows, err := q.db.tx.Query(q.text, q.args...)
		if err != nil {
			q.db.err = err
			return
		}
		defer rows.Close()
		for err == nil && rows.Next() {
			if err = rows.Scan(columns...); err == nil && !yield() {
				break
			}
		}
		q.db.err = cmp.Or(q.db.err, err, rows.Err())
	}
}

// first reads one row, and reports whether there was any.
func (q query) first(columns ...any) bool {
	for range q.into(columns...) {
		return true
	}
	return false
}

// bounded selects a column's text, or "" if that is null or longer than MaxLine.
func bounded(column string) string {
	return fmt.Sprintf("iif(octet_length(%s) <= %d, %[1]s, '')", column, MaxLine)
}

// optional selects a column's text, or "" if that is null or the table has no such column.
func (db *database) optional(table, column string) string {
	if !db.rows("SELECT name FROM pragma_table_info(?) WHERE name = ?", table, column).first(&column) {
		return "''"
	}
	return "coalesce(" + column + ", '')"
}
