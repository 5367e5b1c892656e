package recall

import (
	"aforesaid/internal/corpus"
	"aforesaid/internal/store"
	"aforesaid/internal/words"
)

// The fields of a memory, as the index weighs them.
const (
	inPrompt = iota
	inReply
	inActions
	fields
)

// examinedBytes bounds the time spent on one field of a huge memory.
const examinedBytes = 24 << 10

// match is where a query's terms stand in one memory, which the index does not record.
type match struct {
	store.Memory
	places []place
	pairs  map[pair]int
	length [fields]int
	stance stance // found when first needed
}

// place is one occurrence of a query's term. at counts terms from the field's start.
type place struct{ term, field, at int }

func examine(m store.Memory, q *query) *match {
	found := &match{Memory: m, pairs: map[pair]int{}}
	doc := corpus.Document(m)
	for field, text := range [fields]string{doc.Prompt, doc.Reply, doc.Actions} {
		previous := -1
		words.Each(bothEnds(text, examinedBytes), func(token words.Token) {
			term, wanted := q.position[token.Term]
			if wanted {
				found.places = append(found.places, place{term, field, found.length[field]})
			} else {
				term = -1
			}
			if token.Whole {
				return
			}
			if both := (pair{previous, term}); wanted && previous >= 0 && q.pairs[both] {
				found.pairs[both]++
			}
			previous = term
			found.length[field]++
		})
	}
	return found
}

// bothEnds drops the middle of a text over limit bytes.
func bothEnds(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return text[:limit/2] + "\n" + text[len(text)-limit/2:]
}
