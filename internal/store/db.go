// Package store is the database: all SQL, the migrations and the single writer.
//
// Agents delete their transcripts, so this is the only copy. It takes content
// only as redact.Text, which nothing but redaction can make.
package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"aforesaid/internal/base/look"
	"aforesaid/internal/base/worker"

	_ "modernc.org/sqlite" // the driver
)

const (
	readers    = 4
	busyMillis = "1000"
)

// DB is safe for concurrent use. Readers never wait for the writer.
type DB struct {
	path    string
	pool    *sql.DB
	writer  chan *conn
	readers chan *conn
	all     []*conn

	// checkpointing is held for the checkpoints that are not the writer's, and by a scrub, which must make them all.
	checkpointing sync.Mutex

	subscribing sync.Mutex
	subscribers []worker.Signal

	// raw stays open until the connections have closed: on Unix, closing any
	// descriptor of a file drops all of the process's locks on it, SQLite's too.
	raw      *os.File
	file     fs.FileInfo // as it was opened
	migrated bool        // and so never empty again
	damage   atomic.Pointer[error]
	damaged  chan struct{}
}

// Open opens or creates the database and brings its schema up to date.
func Open(path string) (*DB, error) {
	if err := refuseNewer(path); err != nil {
		return nil, err
	}
	db, err := newDB(path)
	if err != nil {
		return nil, err
	}
	if err := db.connectAll(); err != nil {
		return nil, errors.Join(classify(fmt.Errorf("open %s: %w", path, err)), db.Close())
	}
	return db, nil
}

// newDB returns a database with no connections yet.
func newDB(path string) (*DB, error) {
	// SQLite would create it 0644, and gives its other files the same mode.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	pool, err := sql.Open("sqlite", dataSource(path))
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	pool.SetMaxIdleConns(0) // a check's connection has a large cache
	return &DB{path: path, pool: pool, writer: make(chan *conn, 1), readers: make(chan *conn, readers), raw: file, file: info, damaged: make(chan struct{})}, nil
}

func dataSource(path string) string {
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	// On macOS a plain fsync leaves the data in the drive's cache. Other systems ignore these two.
	return uri.String() + "?_pragma=busy_timeout(" + busyMillis + ")&_pragma=fullfsync(1)&_pragma=checkpoint_fullfsync(1)"
}

func (db *DB) connectAll() error {
	writer, err := db.connect("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA cache_size = -8000;" +
		"PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 16777216;" + autoCheckpoint)
	if err != nil {
		return err
	}
	if !db.Large() {
		if err := db.Check(context.Background()); err != nil {
			return err
		}
	}
	if err := migrate(writer); err != nil {
		return err
	}
	db.migrated = true
	db.writer <- writer
	for range readers {
		reader, err := db.connect("PRAGMA query_only = ON; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -1000")
		if err != nil {
			return err
		}
		db.readers <- reader
	}
	return nil
}

func (db *DB) connect(pragmas string) (*conn, error) {
	raw, err := db.pool.Conn(context.Background())
	if err != nil {
		return nil, err
	}
	c := &conn{raw: raw, prepared: map[string]*sql.Stmt{}}
	db.all = append(db.all, c)
	return c, c.script(pragmas)
}

// Close must come after every Update and View has returned.
func (db *DB) Close() (err error) {
	for _, c := range db.all {
		err = errors.Join(err, c.close())
	}
	return errors.Join(err, db.pool.Close(), db.raw.Close())
}

// Bytes reads the database's file, which nothing else in this process may open.
func (db *DB) Bytes() io.ReaderAt { return db.raw }

// DropCache frees the pages that the connections hold in memory.
func (db *DB) DropCache(ctx context.Context) error {
	shrink := func(c *conn) error { return c.script("PRAGMA shrink_memory") }
	err := borrow(ctx, db.writer, shrink)
	for range readers { // each goes to the back of the line
		err = errors.Join(err, borrow(ctx, db.readers, shrink))
	}
	return err
}

// borrow waits for one of the connections, and lends it to work.
func borrow(ctx context.Context, conns chan *conn, work func(*conn) error) error {
	select {
	case c := <-conns:
		defer func() { conns <- c }() // also after a panic, or the connection would be lost
		return work(c)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Subscribe returns a signal that is sent after each commit that changed a memory.
func (db *DB) Subscribe() worker.Signal {
	db.subscribing.Lock()
	defer db.subscribing.Unlock()
	signal := worker.NewSignal()
	db.subscribers = append(db.subscribers, signal)
	return signal
}

func (db *DB) notifySubscribers() {
	db.subscribing.Lock()
	defer db.subscribing.Unlock()
	for _, signal := range db.subscribers {
		signal.Send()
	}
}

// View is one consistent state of the database.
type View struct {
	*conn
	// Looks is the only way to a folder of the user's while the connection is held.
	Looks *look.Set
}

// Tx is the one write transaction.
type Tx struct {
	View
	changed []changed
	// added is the latest new entry, and addedAt the connection's count of writes just after it.
	added   KeyedEntry
	addedAt int64
}

// View runs read against one state of the database. If read looks at a folder, it runs again: see package look.
func (db *DB) View(ctx context.Context, read func(View) error) error {
	return db.transact(ctx, db.readers, "BEGIN", read)
}

// Update commits what write does, or nothing if it fails or ctx has ended. Like View, it may run write again.
func (db *DB) Update(ctx context.Context, write func(*Tx) error) error {
	if err := db.Damage(); err != nil {
		return err
	}
	tx := &Tx{}
	err := db.transact(ctx, db.writer, "BEGIN IMMEDIATE", func(v View) error {
		*tx = Tx{View: v}
		if err := write(tx); err != nil {
			return err
		}
		if err := tx.logChanges(); err != nil {
			return err
		}
		return ctx.Err()
	})
	if err == nil && len(tx.changed) > 0 {
		db.notifySubscribers()
	}
	return err
}

// Read returns what one read of the database gives.
func Read[T any](ctx context.Context, db *DB, read func(View) (T, error)) (value T, err error) {
	err = db.View(ctx, func(v View) error {
		value, err = read(v)
		return err
	})
	return value, err
}

func (db *DB) transact(ctx context.Context, conns chan *conn, begin string, work func(View) error) error {
	return look.Run(ctx, func(ctx context.Context) error {
		if err := db.known(); err != nil {
			return err
		}
		return db.note(borrow(ctx, conns, func(c *conn) error { return attempt(View{c, look.In(ctx)}, begin, work) }))
	})
}

func attempt(v View, begin string, work func(View) error) error {
	committed := false
	defer func() { // also after a panic
		if !committed {
			_ = v.script("ROLLBACK") // SQLite may have rolled back already
		}
		v.aborted = nil
	}()
	if err := v.run(begin); err != nil {
		return err
	}
	if err := cmp.Or(work(v), v.Looks.Err()); err != nil {
		return err
	}
	err := v.run("COMMIT")
	committed = err == nil
	return err
}
