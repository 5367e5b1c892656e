package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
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

const (
	magic      = "SQLite format 3\x00"
	headerSize = 100
	// checkedAtOpen is the size up to which a full check does not delay a start.
	checkedAtOpen = 16 << 20
)

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrDamaged, fmt.Errorf(format, args...))
}

func sqliteCode(err error) int {
	var failure *sqlite.Error
	if errors.As(err, &failure) {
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

// Inspect finds the damage that SQLite would paper over, by making a new
// database or dropping part of its log. It writes nothing, and must come before
// Open. existed says that something else shows that there was a database.
func Inspect(path string, existed bool) error {
	name := filepath.Base(path)
	if log, err := os.Stat(path + "-wal"); err == nil && log.Size() > 0 {
		if err := inspectLog(path + "-wal"); err != nil {
			return err
		}
		if info, err := os.Stat(path); err != nil || info.Size() == 0 {
			existed = true
		}
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && existed:
		return damaged("%s is missing, though this home has had one", name)
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return damaged("%s is not a file", name)
	case info.Size() == 0 && existed:
		return damaged("%s is empty, though this home has had a database", name)
	case info.Size() == 0:
		return nil
	}
	header, err := readStart(path, headerSize)
	switch {
	case err != nil:
		return err
	case len(header) < headerSize || !bytes.HasPrefix(header, []byte(magic)):
		return damaged("%s does not start like a database", name)
	case existed && formatIn(header) == 0 && loggedFormat(path+"-wal") == 0:
		return damaged("%s has no tables, though this home has had a database; its log, %s-wal, may have been lost", name, name)
	}
	return nil
}

func readStart(path string, size int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, size))
}

// inspectLog finds commits that SQLite would drop, because it stops reading a
// write-ahead log at the first bad checksum. A power cut can tear only the last
// commit. See https://sqlite.org/fileformat2.html#walformat.
func inspectLog(path string) error {
	const headerSize, frameHeaderSize, littleEndianMagic = 32, 24, 0x377f0682
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	header := make([]byte, headerSize+frameHeaderSize)
	if _, err := file.ReadAt(header, 0); err != nil || len(bytes.Trim(header, "\x00")) == 0 {
		return nil //nolint:nilerr // it holds no commit
	}
	var order binary.ByteOrder = binary.BigEndian
	if binary.BigEndian.Uint32(header) == littleEndianMagic {
		order = binary.LittleEndian
	}
	sum := logSum{}.add(order, header[:24])
	pageSize := binary.BigEndian.Uint32(header[8:])
	if binary.BigEndian.Uint32(header)&^1 != littleEndianMagic || sum != storedSum(header[24:]) || pageSize > 65536 || pageSize%8 != 0 {
		return damaged("its log, %s, has a bad header", filepath.Base(path))
	}
	frame, salt := make([]byte, frameHeaderSize+pageSize), header[16:24]
	for at, sound, dropped := int64(headerSize), true, 0; dropped < 2; at += int64(len(frame)) {
		if _, err := file.ReadAt(frame, at); err != nil {
			return nil //nolint:nilerr // its end
		}
		ours := bytes.Equal(frame[8:16], salt) // others are left from before a checkpoint
		if sound {
			sum = sum.add(order, frame[:8]).add(order, frame[frameHeaderSize:])
			sound = ours && sum == storedSum(frame[16:])
		}
		if commits := binary.BigEndian.Uint32(frame[4:]) != 0; commits && ours && !sound {
			dropped++
		}
	}
	return damaged("its log, %s, is unreadable before its last commits", filepath.Base(path))
}

type logSum [2]uint32

func storedSum(at []byte) logSum {
	return logSum{binary.BigEndian.Uint32(at), binary.BigEndian.Uint32(at[4:])}
}

func (s logSum) add(order binary.ByteOrder, data []byte) logSum {
	for ; len(data) > 0; data = data[8:] {
		s[0] += order.Uint32(data) + s[1]
		s[1] += order.Uint32(data[4:]) + s[0]
	}
	return s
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
