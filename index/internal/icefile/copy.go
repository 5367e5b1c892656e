package icefile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	"github.com/RoaringBitmap/roaring"
	"github.com/blevesearch/vellum"
	segment "github.com/blugelabs/bluge_segment_api"

	"aforesaid/internal/base/worker"
)

// Copy writes the file of a segment that was loaded from one.
type Copy struct {
	Of segment.Segment
	// Without has the documents to leave out, with the terms that only they have. It
	// may be nil, and must spare a document.
	Without *roaring.Bitmap
}

// WriteTo gives up once closing is closed.
func (c Copy) WriteTo(to io.Writer, closing chan struct{}) (int64, error) {
	d, err := c.Of.Dictionary("")
	if err != nil {
		return 0, err
	}
	original := d.(dictionary).bytes
	if c.Without == nil {
		return bytes.NewReader(original).WriteTo(to)
	}
	r := &rewriter{Copy: c, to: to, closing: closing, renumbered: make([]uint32, c.Of.Count())}
	storedIndex := r.storedValues(original)
	var fields []source
	for _, name := range c.Of.Fields() {
		fields = append(fields, r.field(name))
	}
	if err := r.finish(storedIndex, fields); err != nil {
		return 0, err
	}
	r.out = binary.BigEndian.AppendUint32(r.out, crc32.Update(r.checksum, crc32.IEEETable, r.out))
	err = r.flush()
	return int64(r.flushed), err
}

// A rewriter does what ice's merge would with one segment, in under half the time.
type rewriter struct {
	Copy
	writer
	to      io.Writer
	closing chan struct{}
	// checksum is of what has been flushed.
	checksum uint32
	// renumbered has each document's new number, or leftOut.
	renumbered []uint32
}

const (
	leftOut = ^uint32(0)
	flushAt = 1 << 20
)

func (r *rewriter) flush() error {
	if worker.IsClosed(r.closing) {
		return segment.ErrClosed
	}
	_, err := r.to.Write(r.out)
	r.checksum = crc32.Update(r.checksum, crc32.IEEETable, r.out)
	r.flushed, r.out = r.at(), r.out[:0]
	return err
}

// storedValues also numbers the documents that stay.
func (r *rewriter) storedValues(original []byte) uint64 {
	table := original[binary.BigEndian.Uint64(original[len(original)-footerSize+storedTableAt:]):]
	var starts []uint64
	for doc := range r.renumbered {
		if r.Without.Contains(uint32(doc)) {
			r.renumbered[doc] = leftOut
			continue
		}
		r.renumbered[doc] = uint32(len(starts))
		record := cursor(original[binary.BigEndian.Uint64(table[8*doc:]):])
		places, packed := record.number(), record.number()
		starts = append(starts, r.numbers(places, packed))
		r.out = append(r.out, record[:places+packed]...)
	}
	r.docs = len(starts)
	return r.addresses(starts...)
}

func (r *rewriter) field(name string) source {
	norms := make([]uint32, r.docs)
	return source{name: name, norms: norms, terms: r.docs, eachTerm: func(visit termVisitor) error {
		terms, err := OpenTerms(r.Of, name, nil)
		if err != nil || terms.automaton == nil {
			return err
		}
		var old, docs, frequencies []uint32
		entries, err := terms.all.Iterator(nil, nil)
		for ; err == nil; err = entries.Next() {
			term, value := entries.Current()
			list, err := terms.list(value)
			if err != nil {
				return err
			}
			old, docs, frequencies = terms.docsOf(value, old), docs[:0], frequencies[:0]
			place := 0
			for norm, frequency := range list.All() {
				if doc := r.renumbered[old[place]]; doc != leftOut {
					docs, frequencies, norms[doc] = append(docs, doc), append(frequencies, frequency), norm
				}
				place++
			}
			if len(docs) > 0 {
				err = visit(term, docs, frequencies)
			}
			if err == nil && len(r.out) >= flushAt {
				err = r.flush()
			}
			if err != nil {
				return err
			}
		}
		if errors.Is(err, vellum.ErrIteratorDone) {
			return nil
		}
		return err
	}}
}

// docsOf lists the documents of the list that was read last, reusing buffer.
func (t *Terms) docsOf(value uint64, buffer []uint32) []uint32 {
	if value&lonePosting != 0 {
		return append(buffer[:0], uint32(value&loneMask))
	}
	buffer = buffer[:0]
	t.docs.Iterate(func(doc uint32) bool {
		buffer = append(buffer, doc)
		return true
	})
	return buffer
}
