package icefile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring"
	"github.com/blevesearch/vellum"
	segment "github.com/blugelabs/bluge_segment_api"

	"aforesaid/internal/base/worker"
)

// Bytes returns the file of a segment from Load or Build, which the caller must not change.
func Bytes(s segment.Segment) ([]byte, error) {
	d, err := s.Dictionary("")
	if err != nil {
		return nil, err
	}
	return d.(dictionary).bytes, nil
}

// Merge joins segments from Load or Build that have the same fields. It leaves out the
// deleted documents, with the terms that only they have. A segment's bitmap may be nil.
func Merge(segments []segment.Segment, deleted []*roaring.Bitmap, _ int) segment.Merger {
	return &merger{segments: segments, deleted: deleted}
}

// A merger does what ice's would, in under half the time.
type merger struct {
	segments []segment.Segment
	deleted  []*roaring.Bitmap
	// renumbered has, for each segment, each document's new number or leftOut.
	renumbered [][]uint64

	writer
}

const (
	leftOut = math.MaxInt64 // as Bluge expects
	flushAt = 1 << 20
)

func (m *merger) DocumentNumbers() [][]uint64 { return m.renumbered }

// WriteTo gives up once closing is closed.
func (m *merger) WriteTo(to io.Writer, closing chan struct{}) (int64, error) {
	var checksum uint32 // of what has been sent
	m.renumbered, m.writer = nil, writer{send: func(bytes []byte) error {
		if worker.IsClosed(closing) {
			return segment.ErrClosed
		}
		checksum = crc32.Update(checksum, crc32.IEEETable, bytes)
		_, err := to.Write(bytes)
		return err
	}}
	storedIndex, err := m.storedValues()
	if err != nil {
		return 0, err
	}
	var fields []source
	for _, name := range m.segments[0].Fields() {
		inputs, err := m.inputs(name)
		if err != nil {
			return 0, err
		}
		fields = append(fields, m.field(name, inputs))
	}
	if err := m.finish(storedIndex, fields); err != nil {
		return 0, err
	}
	err = m.put(binary.BigEndian.AppendUint32(nil, crc32.Update(checksum, crc32.IEEETable, m.out)))
	return int64(m.flushed), err
}

// storedValues also numbers the documents that stay.
func (m *merger) storedValues() (uint64, error) {
	var starts []uint64
	for i, s := range m.segments {
		if !slices.Equal(s.Fields(), m.segments[0].Fields()) {
			return 0, fmt.Errorf("%w: its segments have different fields", ErrDamaged)
		}
		original, err := Bytes(s)
		if err != nil {
			return 0, err
		}
		table := original[binary.BigEndian.Uint64(original[len(original)-footerSize+storedTableAt:]):]
		renumbered := make([]uint64, s.Count())
		for doc := range renumbered {
			if m.deleted[i] != nil && m.deleted[i].Contains(uint32(doc)) {
				renumbered[doc] = leftOut
				continue
			}
			renumbered[doc] = uint64(len(starts))
			record := cursor(original[binary.BigEndian.Uint64(table[8*doc:]):])
			places, packed := record.number(), record.number()
			starts = append(starts, m.numbers(places, packed))
			m.out = append(m.out, record[:places+packed]...)
		}
		m.renumbered = append(m.renumbered, renumbered)
	}
	m.docs = len(starts)
	return m.addresses(starts...), nil
}

// An input is one segment's terms of a field, in order.
type input struct {
	*Terms
	entries    *vellum.FSTIterator
	renumbered []uint64
	term       []byte
	value      uint64
	ended      bool
}

// moved takes the result of starting or advancing the entries.
func (in *input) moved(err error) error {
	if in.ended = errors.Is(err, vellum.ErrIteratorDone); in.ended {
		return nil
	}
	if err == nil {
		in.term, in.value = in.entries.Current()
	}
	return err
}

func (m *merger) inputs(field string) (inputs []*input, err error) {
	for i, s := range m.segments {
		in := &input{renumbered: m.renumbered[i]}
		if in.Terms, err = OpenTerms(s, field, nil); err != nil {
			return nil, err
		}
		if in.all == nil {
			continue
		}
		in.entries, err = in.all.Iterator(nil, nil)
		if err := in.moved(err); err != nil {
			return nil, err
		}
		inputs = append(inputs, in)
	}
	return inputs, nil
}

// atLeastTerm appends the inputs that stand at the least term, in their order.
func atLeastTerm(least, inputs []*input) []*input {
	for _, in := range inputs {
		if in.ended {
			continue
		}
		order := 0
		if len(least) > 0 {
			order = bytes.Compare(in.term, least[0].term)
		}
		if order < 0 {
			least = least[:0]
		}
		if order <= 0 {
			least = append(least, in)
		}
	}
	return least
}

func (m *merger) field(name string, inputs []*input) source {
	norms, size := make([]uint32, m.docs), 0
	for _, in := range inputs {
		size += in.dictionaryBytes
	}
	return source{name: name, norms: norms, terms: m.docs, dictionaryBytes: size, eachTerm: func(visit termVisitor) error {
		return m.eachTerm(inputs, norms, visit)
	}}
}

// eachTerm also fills in norms.
func (m *merger) eachTerm(inputs []*input, norms []uint32, visit termVisitor) (err error) {
	var term []byte
	var old, docs, frequencies []uint32
	for least := atLeastTerm(nil, inputs); len(least) > 0 && err == nil; least = atLeastTerm(least[:0], inputs) {
		term, docs, frequencies = append(term[:0], least[0].term...), docs[:0], frequencies[:0]
		for _, in := range least {
			list, err := in.list(in.value)
			if err != nil {
				return err
			}
			old = in.docsOf(in.value, old)
			place := 0
			for norm, frequency := range list.All() {
				if doc := in.renumbered[old[place]]; doc != leftOut {
					docs, frequencies, norms[doc] = append(docs, uint32(doc)), append(frequencies, frequency), norm
				}
				place++
			}
			if err := in.moved(in.entries.Next()); err != nil {
				return err
			}
		}
		if len(docs) > 0 {
			err = visit(term, docs, frequencies)
		}
		if err == nil && len(m.out) >= flushAt {
			err = m.put(nil)
		}
	}
	return err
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
