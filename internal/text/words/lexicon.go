package words

import (
	"hash/maphash"
	"sync/atomic"
)

// A Lexicon numbers terms, and remembers which ones each name gives. It is for
// tokenizing in bulk, by one goroutine. It holds no pointers, so however large
// it grows it costs the garbage collector nothing.
type Lexicon struct {
	terms, names table
	// parts has the terms of each name in turn, and partsEnd says where each name's end.
	parts, partsEnd []int32
}

// A lexicon with this much, which takes about 10 MB, is emptied when it is given back.
const mostNames, mostNameBytes = 120_000, 2 << 20

var spareLexicon atomic.Pointer[Lexicon]

// BorrowLexicon returns the lexicon that was last given back, or a new one.
func BorrowLexicon() *Lexicon {
	if l := spareLexicon.Swap(nil); l != nil {
		return l
	}
	return new(Lexicon)
}

// GiveBack ends the use of l and of its numbers.
func (l *Lexicon) GiveBack() {
	if len(l.partsEnd) >= mostNames || len(l.names.bytes) >= mostNameBytes {
		l.terms.empty()
		l.names.empty()
		l.parts, l.partsEnd = l.parts[:0], l.partsEnd[:0]
	}
	spareLexicon.Store(l)
}

// Number returns a term's number. They count up from zero.
func (l *Lexicon) Number(term string) int32 {
	number, _ := l.terms.number(hashOf(term))
	return number
}

// Term returns the term with that number, which the caller must not change.
func (l *Lexicon) Term(number int32) []byte { return l.terms.text(number) }

// AppendTerms appends the number of each term that Each would visit.
func (l *Lexicon) AppendTerms(numbers []int32, text string) []int32 {
	// Looking a name up is mostly waiting for memory, and a core can wait for a group at once.
	group := make([]hashed, 0, 32)
	lookUp := func() {
		l.names.fetch(group)
		for _, name := range group {
			numbers = append(numbers, l.termsOf(name)...)
		}
		group = group[:0]
	}
	scan(text, func(start, end int) {
		if group = append(group, hashOf(text[start:end])); len(group) == cap(group) {
			lookUp()
		}
	}, func(pair Token) {
		lookUp()
		numbers = append(numbers, l.Number(pair.Term))
	})
	lookUp()
	return numbers
}

func (l *Lexicon) termsOf(name hashed) []int32 {
	number, isNew := l.names.number(name)
	if isNew {
		var room [8]Token
		for _, token := range appendName(room[:0], name.text, l.stem) {
			l.parts = append(l.parts, l.Number(token.Term))
		}
		l.partsEnd = append(l.partsEnd, int32(len(l.parts)))
	}
	return piece(l.parts, l.partsEnd, number)
}

// stem spares the work for a word that has been met as a name of its own.
func (l *Lexicon) stem(word string) string {
	// A name that is still being cut has no parts yet.
	if name := l.names.find(hashOf(word)); name >= 0 && int(name) < len(l.partsEnd) && len(word) <= maxTerm {
		return string(l.Term(piece(l.parts, l.partsEnd, name)[0]))
	}
	return stemOf(word)
}

// A table numbers texts in the order in which they are first met.
type table struct {
	bytes []byte
	// ends has the end of each text in bytes.
	ends []int32
	// slots has a power of two for its length, and is never more than half full.
	slots []slot
	// fetched keeps the reads of fetch from being optimised away.
	fetched int32
}

type hashed struct {
	text string
	hash uint32
}

func hashOf(text string) hashed { return hashed{text, uint32(maphash.String(memoSeed, text))} }

type slot struct {
	hash uint32
	// number counts from 1, so that an empty slot is zero.
	number int32
}

// empty keeps the room, since growing costs more than filling.
func (t *table) empty() {
	t.bytes, t.ends = t.bytes[:0], t.ends[:0]
	clear(t.slots)
}

func (t *table) text(number int32) []byte { return piece(t.bytes, t.ends, number) }

// piece returns one of the pieces that all is made of, given where each ends.
func piece[T any](all []T, ends []int32, number int32) []T {
	if number == 0 {
		return all[:ends[0]]
	}
	return all[ends[number-1]:ends[number]]
}

// fetch brings what find will read into the core's cache. The table must hold no empty text.
func (t *table) fetch(group []hashed) {
	if len(t.ends) == 0 {
		return
	}
	mask, sum := uint32(len(t.slots)-1), int32(0)
	for _, h := range group {
		end := t.ends[max(t.slots[h.hash&mask].number, 1)-1]
		sum += int32(t.bytes[end-1])
	}
	t.fetched = sum
}

// find returns -1 for a text that has no number.
func (t *table) find(h hashed) int32 {
	mask := uint32(len(t.slots) - 1)
	for at := h.hash & mask; len(t.slots) > 0 && t.slots[at].number != 0; at = (at + 1) & mask {
		if s := t.slots[at]; s.hash == h.hash && string(t.text(s.number-1)) == h.text {
			return s.number - 1
		}
	}
	return -1
}

func (t *table) number(h hashed) (number int32, isNew bool) {
	if number := t.find(h); number >= 0 {
		return number, false
	}
	if 2*len(t.ends) >= len(t.slots) {
		old := t.slots
		t.slots = make([]slot, max(2*len(old), 256))
		for _, s := range old {
			if s.number != 0 {
				t.place(s)
			}
		}
	}
	t.bytes = append(t.bytes, h.text...)
	t.ends = append(t.ends, int32(len(t.bytes)))
	t.place(slot{h.hash, int32(len(t.ends))})
	return int32(len(t.ends) - 1), true
}

func (t *table) place(s slot) {
	mask := uint32(len(t.slots) - 1)
	at := s.hash & mask
	for t.slots[at].number != 0 {
		at = (at + 1) & mask
	}
	t.slots[at] = s
}
