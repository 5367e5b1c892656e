package store

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

// secure_delete zeroes a deleted row and a freed page. But when SQLite rearranges a
// page, copies of its rows stay in the gap between the page's pointers and its
// cells, and outlive the rows. This file zeroes the gaps. The layouts are those of
// sqlite.org/fileformat.html.

const (
	// gapsPerCommit bounds how long other writes wait.
	gapsPerCommit = 256
	// Pages that are not part of a tree start with a page number or with zeros. Below
	// mostPages, which is 128 GiB, that number's first byte is no kind of tree page.
	mostPages = 2 << 24
	// lockedOffset is where SQLite locks the file. That page holds nothing, and Windows refuses to read it.
	lockedOffset = 1 << 30

	logHeaderSize, frameHeaderSize = 32, 24
)

// zeroGap zeroes the gap of a page of a table or an index, and reports whether that changed it.
func zeroGap(page []byte) bool {
	const interiorOfIndex, interiorOfTable, leafOfIndex, leafOfTable = 2, 5, 10, 13
	var headerSize int
	switch page[0] {
	case interiorOfIndex, interiorOfTable:
		headerSize = 12
	case leafOfIndex, leafOfTable:
		headerSize = 8
	default:
		return false
	}
	cells, firstCell := int(binary.BigEndian.Uint16(page[3:])), int(binary.BigEndian.Uint16(page[5:]))
	from, to := headerSize+2*cells, cmp.Or(firstCell, 1<<16)
	if from > to || to > len(page) {
		return false
	}
	gap := page[from:to]
	// An update leaves a spare pointer to a cell in most pages. It is not worth a write, since it tells nothing.
	if len(gap) >= 2 && int(binary.BigEndian.Uint16(gap)) < len(page) {
		gap = gap[2:]
	}
	if bytes.Count(gap, []byte{0}) == len(gap) {
		return false
	}
	clear(page[from:to])
	return true
}

// A sweep goes through the database's file while others write. A write can give a page
// that is still ahead the number of one that is behind, gap and all, so the sweep
// also takes every page that appears in the log. It makes the only checkpoints
// meanwhile, so the log loses no page unseen, and the file is still while it is read.
type sweep struct {
	db       *DB
	pageSize int64
	// passed counts the pages of the file that have been read.
	passed int64
	// frames counts those of the log that have been dealt with. The salt changes when the log starts again.
	frames int64
	salt   [8]byte
}

// zeroGaps leaves no page with a copy of a row that was deleted before the call.
func (db *DB) zeroGaps(ctx context.Context) error {
	s, err := db.beginSweep(ctx)
	for done := false; !done && err == nil; {
		done, err = s.advance(ctx, gapsPerCommit)
	}
	return errors.Join(err, s.end(ctx))
}

func (db *DB) beginSweep(ctx context.Context) (*sweep, error) {
	s := &sweep{db: db}
	return s, borrow(ctx, db.writer, func(c *conn) (err error) {
		s.pageSize, err = first(c, column[int64], "PRAGMA page_size")
		return cmp.Or(err, c.script("PRAGMA wal_autocheckpoint = 0"))
	})
}

func (s *sweep) end(ctx context.Context) error {
	return borrow(context.WithoutCancel(ctx), s.db.writer, func(c *conn) error { return c.script(autoCheckpoint) })
}

// advance zeroes the next gaps of the file, up to limit, and those of the pages written since the last call.
func (s *sweep) advance(ctx context.Context, limit int) (done bool, err error) {
	pages, err := s.findInFile(ctx, limit)
	if err := cmp.Or(err, s.db.Damage()); err != nil {
		return false, err
	}
	return len(pages) < limit, borrow(ctx, s.db.writer, func(c *conn) error {
		written, err := s.readLog()
		if err != nil {
			return err
		}
		all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(pages, written))))
		if err := zeroGapsOf(c, all); err != nil {
			return err
		}
		result, err := c.checkpoint("PASSIVE")
		if err == nil {
			_, err = s.readLog() // for the salt, since that commit may have started the log again
		}
		s.frames = max(0, result.frames)
		return err
	})
}

// findInFile lists the next pages that have something in their gaps. It holds up no one.
func (s *sweep) findInFile(ctx context.Context, limit int) (pages []int64, err error) {
	page := make([]byte, s.pageSize)
	for ; len(pages) < limit && ctx.Err() == nil; s.passed++ {
		offset := s.passed * s.pageSize
		if offset == lockedOffset {
			continue
		}
		if _, err := s.db.raw.ReadAt(page, offset); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if zeroGap(page) {
			pages = append(pages, s.passed+1)
		}
	}
	return pages, ctx.Err()
}

// readLog lists the pages of the frames that have not been dealt with. The caller holds the writer.
func (s *sweep) readLog() (pages []int64, err error) {
	log, err := os.Open(s.db.path + "-wal") // SQLite has no locks on this file
	if err != nil {
		return nil, err
	}
	defer log.Close()
	var header [logHeaderSize]byte
	_, err = log.ReadAt(header[:], 0)
	if salt := [8]byte(header[16:]); salt != s.salt {
		s.salt, s.frames = salt, 0
	}
	for n := s.frames; err == nil; n++ {
		var frame [frameHeaderSize]byte
		_, err = log.ReadAt(frame[:], logHeaderSize+n*(frameHeaderSize+s.pageSize))
		if err != nil || [8]byte(frame[8:]) != s.salt {
			break
		}
		pages = append(pages, int64(binary.BigEndian.Uint32(frame[:])))
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return pages, err
}

// zeroGapsOf writes through SQLite, in one transaction, so a crash cannot tear a page.
func zeroGapsOf(c *conn, pages []int64) error {
	return attempt(View{conn: c}, "BEGIN IMMEDIATE", func(View) error {
		size, err := first(c, column[int64], "PRAGMA page_count")
		if size >= mostPages {
			return fmt.Errorf("the database has %d pages, and only one of fewer than %d can be wiped", size, mostPages)
		}
		for _, number := range pages {
			if err != nil {
				break
			}
			var page []byte
			if page, err = first(c, column[[]byte], "SELECT data FROM sqlite_dbpage WHERE pgno = ?", number); len(page) > 0 && zeroGap(page) {
				err = c.run("UPDATE sqlite_dbpage SET data = ? WHERE pgno = ?", page, number)
			}
		}
		return err
	})
}
