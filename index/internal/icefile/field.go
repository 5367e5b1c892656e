package icefile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
)

// Field gathers one field's postings, a document at a time. It knows terms by numbers that count up from zero.
type Field struct {
	name string
	// spelling gives the term that has a number.
	spelling func(number int32) []byte
	// latest has each term's latest posting, by its number.
	latest []uint32
	// begun is the first posting of the current document.
	begun uint32
	// terms has the numbers that are in use.
	terms []int32
	// postings begins with one that is unused, so that zero can mean none.
	postings []posting
	// By document.
	norms  []uint32
	stored [][]byte
}

type posting struct {
	term           int32
	doc, frequency uint32
}

// NewField returns a field with no documents, and with room for that many postings.
func NewField(name string, spelling func(number int32) []byte, postings int) *Field {
	return &Field{name: name, spelling: spelling, postings: make([]posting, 1, 1+postings)}
}

// Begin starts the next document. norm is the bits that each of its postings
// carries, and stored is nil if it has no value to keep.
func (f *Field) Begin(norm uint32, stored []byte) {
	f.begun = uint32(len(f.postings))
	f.norms = append(f.norms, norm)
	f.stored = append(f.stored, stored)
}

// Frequency returns the term's frequency in the current document, for the
// caller to raise before its next call.
func (f *Field) Frequency(term int32) *uint32 {
	if int(term) >= len(f.latest) {
		f.latest = append(f.latest, make([]uint32, int(term)+1-len(f.latest)/2)...) // append alone grows it slowly
	}
	last := &f.latest[term]
	if *last == 0 {
		f.terms = append(f.terms, term)
	}
	if *last < f.begun {
		*last = uint32(len(f.postings))
		f.postings = append(f.postings, posting{term: term, doc: uint32(len(f.norms) - 1)})
	}
	return &f.postings[*last].frequency
}

// eachTerm visits the terms in order. Nothing can be added afterwards.
func (f *Field) eachTerm(visit termVisitor) error {
	// Most terms differ in their first eight bytes, which are quicker to compare as a number.
	type sortable struct {
		start uint64
		term  int32
	}
	sorted := make([]sortable, len(f.terms))
	for i, term := range f.terms {
		var start [8]byte
		copy(start[:], f.spelling(term))
		sorted[i] = sortable{binary.BigEndian.Uint64(start[:]), term}
	}
	slices.SortFunc(sorted, func(a, b sortable) int {
		if a.start != b.start {
			return cmp.Compare(a.start, b.start)
		}
		return bytes.Compare(f.spelling(a.term), f.spelling(b.term))
	})
	// The postings are sorted by counting. ends has, by term, where its next one goes.
	ends := f.latest
	clear(ends)
	for _, p := range f.postings[1:] {
		ends[p.term]++
	}
	var start uint32
	for _, s := range sorted {
		ends[s.term], start = start, start+ends[s.term]
	}
	docs, frequencies := make([]uint32, start), make([]uint32, start)
	for _, p := range f.postings[1:] {
		docs[ends[p.term]], frequencies[ends[p.term]] = p.doc, p.frequency
		ends[p.term]++
	}
	f.postings, f.latest, start = nil, nil, 0
	for _, s := range sorted {
		end := ends[s.term]
		if err := visit(f.spelling(s.term), docs[start:end], frequencies[start:end]); err != nil {
			return err
		}
		start = end
	}
	return nil
}
