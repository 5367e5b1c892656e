package icefile

import (
	"encoding/binary"
	"iter"

	"github.com/RoaringBitmap/roaring"
	"github.com/blevesearch/vellum"
	segment "github.com/blugelabs/bluge_segment_api"
)

// Terms is one field of a segment, for one goroutine while the segment is
// open. Damaged bytes can make its methods panic.
type Terms struct {
	bytes []byte
	// all and automaton, which reads it, are nil if the segment lacks the field.
	all             *vellum.FST
	automaton       *vellum.Reader
	dictionaryBytes int
	deleted         *roaring.Bitmap
	docs            roaring.Bitmap // reused
}

// cursor reads numbers in turn.
type cursor []byte

func (c *cursor) number() uint64 {
	value, size := binary.Uvarint(*c)
	if size <= 0 { // or a damaged count would never run out
		panic("a number is cut short")
	}
	*c = (*c)[size:]
	return value
}

// counted reads a length, and returns that many of the bytes after it.
func (c *cursor) counted() []byte {
	size := c.number()
	return (*c)[:size]
}

// OpenTerms opens a field of a segment from Load or Build. deleted may be nil.
func OpenTerms(s segment.Segment, field string, deleted *roaring.Bitmap) (*Terms, error) {
	d, err := s.Dictionary(field)
	if err != nil {
		return nil, err
	}
	t := &Terms{bytes: d.(dictionary).bytes}
	if deleted != nil && !deleted.IsEmpty() {
		t.deleted = deleted
	}
	footer := len(t.bytes) - footerSize
	for table := t.bytes[binary.BigEndian.Uint64(t.bytes[footer+fieldTableAt:]):footer]; len(table) > 0; table = table[8:] {
		header := cursor(t.bytes[binary.BigEndian.Uint64(table):])
		if at := header.number(); at > 0 && string(header.counted()) == field {
			rest := cursor(t.bytes[at:])
			encoded := rest.counted()
			t.dictionaryBytes = len(encoded)
			if t.all, err = vellum.Load(encoded); err == nil {
				t.automaton, err = t.all.Reader()
			}
			return t, err
		}
	}
	return t, nil
}

// List is a term's postings in one segment.
type List struct {
	// Len leaves out deleted documents.
	Len int
	// pairs has the frequency and the norm of each document, as numbers.
	pairs []byte
	// deleted has the places of those to pass over, counting from 1.
	deleted []uint64
}

// Find returns an empty list for a term that no document has.
func (t *Terms) Find(term []byte) (List, error) {
	if t.automaton == nil {
		return List{}, nil
	}
	value, found, err := t.automaton.Get(term)
	if !found || err != nil {
		return List{}, err
	}
	return t.list(value)
}

// list reads what a value of the automaton leads to.
func (t *Terms) list(value uint64) (List, error) {
	if value&lonePosting != 0 {
		if t.deleted != nil && t.deleted.Contains(uint32(value&loneMask)) {
			return List{}, nil
		}
		return List{Len: 1, pairs: appendNumbers(nil, 1<<1, value>>loneBits&loneMask)}, nil
	}
	header := cursor(t.bytes[value:])
	chunks := cursor(t.bytes[header.number():])
	header.number() // the locations
	if _, err := t.docs.FromBuffer(header.counted()); err != nil {
		return List{}, err
	}
	for range chunks.number() - 1 { // the chunks follow one another, so only the last one's end matters
		chunks.number()
	}
	list := List{pairs: chunks.counted()}
	// Often only the segment's last document is deleted, and then the list need not be read.
	if t.deleted != nil && t.docs.Maximum() >= t.deleted.Minimum() && t.docs.Intersects(t.deleted) {
		for _, doc := range roaring.And(&t.docs, t.deleted).ToArray() {
			list.deleted = append(list.deleted, t.docs.Rank(doc))
		}
	}
	list.Len = int(t.docs.GetCardinality()) - len(list.deleted)
	return list, nil
}

// All yields each posting's norm and frequency.
func (l List) All() iter.Seq2[uint32, uint32] {
	return func(yield func(norm, frequency uint32) bool) {
		pairs, deleted := l.pairs, l.deleted
		for at, place := 0, uint64(1); at < len(pairs); place++ {
			var frequency, norm uint32
			frequency, at = smallNumber(pairs, at)
			norm, at = smallNumber(pairs, at)
			if len(deleted) > 0 && deleted[0] == place {
				deleted = deleted[1:]
			} else if !yield(norm, frequency>>1) {
				return
			}
		}
	}
}

// smallNumber is binary.Uvarint without its checks, which keep it from being inlined.
func smallNumber(bytes []byte, at int) (value uint32, next int) {
	for shift := 0; ; shift, at = shift+7, at+1 {
		value |= uint32(bytes[at]&0x7f) << (shift & 31)
		if bytes[at] < 0x80 {
			return value, at + 1
		}
	}
}
