package recall

import (
	"aforesaid/internal/recall/indexer"
	"aforesaid/internal/store"
	"aforesaid/internal/text/prose"
	"aforesaid/internal/text/words"
)

// examinedBytes bounds the time spent on one field of a huge memory.
const examinedBytes = 24 << 10

// match is where a query's terms stand in one memory, which the index does not record.
type match struct {
	store.Memory
	// shortestWith is, for each term, the length of the shortest field that has it, or zero.
	shortestWith []int
	pairs        map[pair]int
	stance       stance // found when first needed
	// cosine is with the query, if both are embedded.
	cosine   float64
	embedded bool
}

// examine leaves a memory that lacks a phrase empty, like one that is gone, since thousands may be tried.
func (m *match) examine(q *query) {
	if !hasAll(m.Memory, q.phrases...) {
		*m = match{}
		return
	}
	m.pairs, m.shortestWith = map[pair]int{}, make([]int, len(q.terms))
	doc := indexer.Document(m.Memory)
	var present []int
	for _, text := range [...]string{doc.Prompt, doc.Reply, doc.Actions} {
		previous, length := -1, 0
		present = present[:0]
		q.finder.Each(prose.BothEnds(text, examinedBytes), func(token words.Token) {
			term, wanted := q.position[token.Term]
			if wanted {
				present = append(present, term)
			} else {
				term = -1
			}
			if token.Whole {
				return
			}
			if both := (pair{previous, term}); wanted && previous >= 0 && q.pairs[both] {
				m.pairs[both]++
			}
			previous = term
			length++
		})
		for _, term := range present {
			if shortest := &m.shortestWith[term]; *shortest == 0 || length < *shortest {
				*shortest = max(length, 1)
			}
		}
	}
}
