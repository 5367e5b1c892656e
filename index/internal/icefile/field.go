package icefile

import (
	"slices"
	"strings"
)

// Field gathers one field's postings, a document at a time.
type Field struct {
	name     string
	numbers  map[string]int32
	terms    []term
	postings []posting
	// By document.
	norms  []uint32
	stored [][]byte
}

type term struct {
	text string
	// last is its latest posting, which links back to the others.
	last int32
}

type posting struct {
	doc, frequency uint32
	previous       int32
}

const none = -1

// NewField returns a field with no documents.
func NewField(name string) *Field { return &Field{name: name, numbers: map[string]int32{}} }

// Begin starts the next document. norm is the bits that each of its postings
// carries, and stored is nil if it has no value to keep.
func (f *Field) Begin(norm uint32, stored []byte) {
	f.norms = append(f.norms, norm)
	f.stored = append(f.stored, stored)
}

// Frequency returns the term's frequency in the current document, for the
// caller to raise before its next call.
func (f *Field) Frequency(text string) *uint32 {
	number, known := f.numbers[text]
	if !known {
		number = int32(len(f.terms))
		f.numbers[text] = number
		f.terms = append(f.terms, term{text, none})
	}
	t := &f.terms[number]
	doc := uint32(len(f.norms) - 1)
	if t.last == none || f.postings[t.last].doc != doc {
		f.postings = append(f.postings, posting{doc: doc, previous: t.last})
		t.last = int32(len(f.postings) - 1)
	}
	return &f.postings[t.last].frequency
}

// eachTerm visits the terms in order. The slices are reused, and nothing can be added afterwards.
func (f *Field) eachTerm(visit termVisitor) error {
	f.numbers = nil
	slices.SortFunc(f.terms, func(a, b term) int { return strings.Compare(a.text, b.text) })
	var key []byte
	var docs, frequencies []uint32
	for _, t := range f.terms {
		key, docs, frequencies = append(key[:0], t.text...), docs[:0], frequencies[:0]
		for at := t.last; at != none; at = f.postings[at].previous {
			docs = append(docs, f.postings[at].doc)
			frequencies = append(frequencies, f.postings[at].frequency)
		}
		slices.Reverse(docs)
		slices.Reverse(frequencies)
		if err := visit(key, docs, frequencies); err != nil {
			return err
		}
	}
	return nil
}
