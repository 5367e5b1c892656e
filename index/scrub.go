package index

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/RoaringBitmap/roaring"
	bluge "github.com/blugelabs/bluge/index"
	segment "github.com/blugelabs/bluge_segment_api"
	"github.com/blugelabs/ice"

	"aforesaid/index/internal/icefile"
	"aforesaid/internal/base/disk"
)

// Scrub leaves no file with the terms of a document that has been deleted or
// replaced, and records mark. Searches go on meanwhile.
//
// Bluge cannot be told to rewrite a segment, and leaks files. So the segments in
// use go to a new generation, as links if they need no change, and the old one is deleted whole.
func (ix *Index) Scrub(ctx context.Context, mark string) error {
	if ix.current == nil {
		return errClosed
	}
	number := unusedAfter(ix.dir, ix.current.number)
	path := filepath.Join(ix.dir, strconv.Itoa(number))
	var fresh *generation
	err := ix.use(func(g *generation) error {
		// Until the snapshot is closed, Bluge cannot lock one of its segments to delete it, which would keep a link to it from opening.
		snapshot, err := g.writer.Reader()
		if err != nil {
			return err
		}
		defer snapshot.Close()
		if err := g.copyLive(ctx, snapshot, path); err != nil {
			return err
		}
		if fresh, err = reopenGeneration(ix.dir, number); err != nil && !diskFull(err) {
			return errors.Join(ErrDamaged, err) // a copy is only as sound as its original
		}
		return err
	})
	if err != nil {
		return errors.Join(err, os.RemoveAll(path))
	}
	return ix.adopt(fresh, fresh.apply(nil, nil, mark))
}

// copyLive makes a Bluge folder at path that has only the live documents of one of g's snapshots.
func (g *generation) copyLive(ctx context.Context, snapshot *bluge.Snapshot, path string) error {
	if err := disk.PrivateDir(path); err != nil {
		return err
	}
	closing := make(chan struct{})
	defer context.AfterFunc(ctx, func() { close(closing) })()

	target := bluge.NewFileSystemDirectory(path)
	write := func(id uint64, content bluge.WriterTo) error {
		return target.Persist(bluge.ItemKindSegment, id, checkedWrite{content, g.folder}, closing)
	}
	var list segmentList
	for _, s := range snapshot.Segments() {
		rewrite, err := hasDeletedText(s)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		name, deleted := fileName(bluge.ItemKindSegment, s.ID()), s.Deleted()
		if rewrite {
			err = write(s.ID(), icefile.Merge([]segment.Segment{segmentOf(s)}, []*roaring.Bitmap{deleted}, 0))
			deleted = nil
		} else if linkMapped(filepath.Join(g.path, name), filepath.Join(path, name)) != nil { // not every disk has links
			err = write(s.ID(), sameFile{segmentOf(s)})
		}
		if err != nil {
			return errors.Join(err, ctx.Err())
		}
		list = append(list, listedSegment{s.ID(), deleted})
	}
	return target.Persist(bluge.ItemKindSnapshot, 1, list, closing)
}

// sameFile writes a segment's file as it is.
type sameFile struct{ of segment.Segment }

func (f sameFile) WriteTo(to io.Writer, _ chan struct{}) (int64, error) {
	original, err := icefile.Bytes(f.of)
	if err != nil {
		return 0, err
	}
	n, err := to.Write(original)
	return int64(n), err
}

// hasDeletedText passes over old marks, of which nearly every segment has one.
func hasDeletedText(s bluge.SegmentSnapshot) (bool, error) {
	if s.Deleted() == nil {
		return false, nil
	}
	for docs := s.Deleted().Iterator(); docs.HasNext(); {
		isMark := false
		err := segmentOf(s).VisitStoredFields(uint64(docs.Next()), func(field string, _ []byte) bool {
			isMark = isMark || field == markField
			return true
		})
		if !isMark || err != nil {
			return true, err
		}
	}
	return false, nil
}

// segmentList writes itself as Bluge's snapshot file, which only a running writer would otherwise make.
type segmentList []listedSegment

type listedSegment struct {
	id      uint64
	deleted *roaring.Bitmap // or nil
}

func (l segmentList) WriteTo(to io.Writer, _ chan struct{}) (int64, error) {
	const formatVersion = 1
	out := binary.AppendUvarint([]byte{formatVersion}, uint64(len(l)))
	for _, s := range l {
		var deleted []byte
		if s.deleted != nil {
			var err error
			if deleted, err = s.deleted.ToBytes(); err != nil {
				return 0, err
			}
		}
		out = append(binary.AppendUvarint(out, uint64(len(ice.Type))), ice.Type...)
		out = binary.BigEndian.AppendUint32(out, ice.Version)
		out = binary.AppendUvarint(out, s.id)
		out = append(binary.AppendUvarint(out, uint64(len(deleted))), deleted...)
	}
	n, err := to.Write(binary.BigEndian.AppendUint32(out, crc32.ChecksumIEEE(out)))
	return int64(n), err
}
