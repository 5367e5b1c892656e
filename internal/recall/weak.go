package recall

import (
	"maps"
	"slices"
	"strings"

	"aforesaid/internal/store"
	"aforesaid/internal/text/excerpt"
	"aforesaid/internal/text/plain"
	"aforesaid/internal/text/prose"
	"aforesaid/internal/text/words"
)

const (
	// leastShare is how much of a query's weight a hit must have in its prompt and one passage.
	leastShare   = 0.6
	passageBytes = 600
	// closeZScore is how far a hit's meaning must stand out to do without the words.
	closeZScore = 3.5
)

// tierWeight keeps a question's wording from counting as its subject.
var tierWeight = [...]float64{prose.Specific: 1, prose.Everyday: 0.7, prose.Routine: 0.25}

// A subject is the words of one part of a query, each with its weight.
type subject struct {
	weights map[string]float64
	// completes gives, for a term that was not typed, the unfinished word that it counts as.
	completes map[string]string
}

// subjects leaves out the terms that only complete a word.
func (rk *ranking) subjects(unfinished []string) (subjects []subject) {
	q := rk.query
	completes := map[string]string{}
	for _, word := range unfinished {
		words.Each(word, func(typed words.Token) {
			for _, term := range q.terms {
				if strings.HasPrefix(term.Text, typed.Term) || q.position[term.Text] >= q.ownTerms && strings.HasPrefix(word, term.Text) {
					completes[term.Text] = typed.Term
				}
			}
		})
	}
	for i, part := range q.parts {
		// One sentence of a long query may be its point, but not one such as "Please fix it."
		if i > 0 && !slices.ContainsFunc(part.terms, func(at int) bool { return q.tiers[at] == prose.Specific }) {
			continue
		}
		weights := map[string]float64{}
		for _, at := range part.terms {
			if at < q.ownTerms {
				weights[q.terms[at].Text] = rk.idf[at] * tierWeight[q.tiers[at]]
			}
		}
		subjects = append(subjects, subject{weights, completes})
	}
	return subjects
}

// isWeak reports a hit that has too little of every part of the query.
func (rk *ranking) isWeak(c candidate, subjects []subject) bool {
	if c.embedded && rk.zScore(c.cosine) >= closeZScore {
		return false
	}
	return !slices.ContainsFunc(subjects, func(s subject) bool { return s.isIn(c.Memory) })
}

func (s subject) matches(text string) (found []words.Token) {
	words.Each(text, func(token words.Token) {
		if s.weights[token.Term] == 0 {
			token.Term = s.completes[token.Term]
		}
		if s.weights[token.Term] > 0 {
			found = append(found, token)
		}
	})
	return found
}

// isIn counts the words of one passage, with those at the start of the prompt. A long
// exchange has most words somewhere, so scattered ones show nothing.
func (s subject) isIn(m store.Memory) bool {
	var needed float64
	for _, weight := range s.weights {
		needed += leastShare * weight
	}
	rest := maps.Clone(s.weights)
	for _, token := range s.matches(plain.Head(m.Prompt(), passageBytes)) {
		needed -= rest[token.Term]
		delete(rest, token.Term)
	}
	return needed <= 0 || slices.ContainsFunc(m.All(), func(entry store.Entry) bool {
		_, weight := excerpt.Densest(s.matches(entry.Shown()), rest, passageBytes)
		return weight >= needed
	})
}
