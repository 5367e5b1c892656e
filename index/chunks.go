package index

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"
)

// Each chunk of a document is a Bluge document of its own, whose postings carry
// the document's ID. A search adds them up again.

// Such a posting has the chunk's place in its frequency, above the counts.
const (
	placeShift = parts * countBits
	lastPlace  = 1<<(31-placeShift) - 1
)

// chunkTerm names one chunk, or with place zero all those of a document.
type chunkTerm struct{ id, place uint32 }

func (chunkTerm) Field() string { return idField }

func (c chunkTerm) Term() []byte {
	return binary.BigEndian.AppendUint32(idTerm(c.id).Term(), c.place)
}

// putChunk returns the record of the whole document, as it is with that chunk.
func (c *catalog) putChunk(chunk record) (whole record) {
	if c.chunks == nil {
		c.chunks = map[uint32][]record{}
	}
	all := grown(c.chunks[chunk.ID], chunk.chunk)
	all[chunk.chunk], c.chunks[chunk.ID] = chunk, all
	whole.Facts = chunk.Facts
	for _, r := range all {
		if r.length[replyPart] > 0 || r.length[promptPart] > 0 && whole.length[replyPart] == 0 {
			whole.endsInQuestion = r.endsInQuestion
		}
		for part, length := range r.length {
			whole.length[part] = uint16(min(int(whole.length[part])+int(length), math.MaxUint16))
		}
	}
	return whole
}

// chunkCounts are a term's counts in each chunked document that has it.
type chunkCounts map[uint32]int

func (c chunkCounts) add(id uint32, counts int) {
	sum := 0
	for shift := 0; shift < parts*countBits; shift += countBits {
		sum |= min(c[id]>>shift&countMax+counts>>shift&countMax, countMax) << shift
	}
	c[id] = sum
}

// readChunk takes one posting of a chunk.
func (s *scorer) readChunk(id, frequency uint32) {
	s.inChunks.add(id, int(frequency))
	s.chunksRead = append(s.chunksRead, chunkTerm{id, frequency >> placeShift})
}

// addChunks ends a list, once its weight is known, with a posting for each chunked document that has its term.
func (s *scorer) addChunks(l *list) {
	for _, id := range slices.Sorted(maps.Keys(s.inChunks)) {
		s.add(id, s.inChunks[id], l.field == outputField)
	}
	for _, c := range s.chunksRead {
		s.chunkScores[c] += l.weight
	}
	clear(s.inChunks)
	s.chunksRead = s.chunksRead[:0]
}

// bestChunks returns, for each chunked document, the chunk that has most of the terms' weight; of equal ones, the last.
func (s *scorer) bestChunks() (best map[uint32]uint32) {
	for c, score := range s.chunkScores {
		if best == nil {
			best = map[uint32]uint32{}
		}
		if rival := s.chunkScores[chunkTerm{c.id, best[c.id]}]; score > rival || score == rival && c.place > best[c.id] {
			best[c.id] = c.place
		}
	}
	return best
}
