package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"aforesaid/internal/base/disk"
)

// ErrDamaged is matched by errors after which only Recover helps.
var ErrDamaged = errors.New("the database is damaged")

// checkedAtOpen is the size up to which a full check does not delay a start.
const checkedAtOpen = 16 << 20

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrDamaged, fmt.Errorf(format, args...))
}

func sqliteCode(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff
	}
	return 0
}

// classify makes SQLite's reports of damage match ErrDamaged.
func classify(err error) error {
	if code := sqliteCode(err); (code == sqlite3.SQLITE_CORRUPT || code == sqlite3.SQLITE_NOTADB) && !errors.Is(err, ErrDamaged) {
		return damaged("%w", err)
	}
	return err
}

// Unwritable is disk.Unwritable, for SQLite's errors too.
func Unwritable(err error) bool {
	return disk.Unwritable(err) ||
		slices.Contains([]int{sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN}, sqliteCode(err))
}

// Damaged is closed once damage has been met. Every use fails from then on,
// with the error of Damage.
func (db *DB) Damaged() <-chan struct{} { return db.damaged }

// Damage returns the damage that has been met, if any. It also notices a file
// that was deleted or replaced, which SQLite would go on writing to.
func (db *DB) Damage() error {
	if now, err := os.Stat(db.path); errors.Is(err, fs.ErrNotExist) || err == nil && (!os.SameFile(db.file, now) || now.Size() == 0 && db.migrated) {
		return db.note(damaged("%s was deleted, emptied or replaced while in use", filepath.Base(db.path)))
	}
	return db.known()
}

func (db *DB) known() error {
	if damage := db.damage.Load(); damage != nil {
		return *damage
	}
	return nil
}

// note passes on an error, and remembers it if it is the first damage.
func (db *DB) note(err error) error {
	if err == nil {
		return nil
	}
	if damage := classify(err); errors.Is(damage, ErrDamaged) {
		if db.damage.CompareAndSwap(nil, &damage) {
			close(db.damaged)
		}
		return damage
	}
	return err
}

// Large reports whether Open left the database unchecked, for the time that it takes.
func (db *DB) Large() bool { return db.file.Size() > checkedAtOpen }

// Check reads every page. It holds up no other reader, nor the writer.
func (db *DB) Check(ctx context.Context) error {
	if err := db.Damage(); err != nil {
		return err
	}
	raw, err := db.pool.Conn(ctx)
	if err != nil {
		return db.note(err)
	}
	var verdict string
	err = raw.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&verdict)
	if err = errors.Join(err, raw.Close()); err == nil && verdict != "ok" {
		err = damaged("%s", verdict[strings.LastIndexByte(verdict, '\n')+1:])
	}
	return db.note(err)
}
