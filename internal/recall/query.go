package recall

import (
	"slices"
	"strings"

	"aforesaid/index"
	"aforesaid/internal/base/ablate"
	"aforesaid/internal/text/pattern"
	"aforesaid/internal/text/prose"
	"aforesaid/internal/text/words"
)

// A huge paste is read at both ends, where the question and the error are.
const (
	maxQueryBytes  = 16 << 10
	maxProseTerms  = 150
	maxPastedTerms = 100
	maxSentences   = 10
	maxErrorLines  = 3
)

// pasteWeight scales the terms of pasted logs and code.
var pasteWeight = ablate.Weight("paste", 0.3)

// query is a prompt or search, analysed. Its terms are known by position.
type query struct {
	terms    []index.Term
	tiers    []prose.Tier
	position map[string]int
	finder   words.Finder
	// pairs are the terms that stand next to each other.
	pairs map[pair]bool
	// parts are the whole query, and then the pieces of a long one that may
	// be its point: each sentence, and each error message.
	parts []part

	// prose is the query without what was pasted into it.
	prose string
	// phrases are what a search insists on.
	phrases []pattern.Pattern

	proseTerms, pastedTerms int
	// surroundings is the position of the first term that only the rest of a paste has, such as its stack frames.
	surroundings int
	// ownTerms counts the terms of the text itself. Any others are its session's.
	ownTerms int
}

type pair [2]int

type part struct {
	text  string
	terms []int
	// isTitle marks a first line that stands alone.
	isError, isTitle, seeks, isQuestion bool
}

func parseQuery(text string) *query {
	text = prose.BothEnds(text, maxQueryBytes)
	q := &query{position: map[string]int{}, pairs: map[pair]bool{}, parts: []part{{text: text}}}
	said, errorLines, pasted := prose.Split(text)
	firstLine, _, severalLines := strings.Cut(text, "\n")
	q.prose = strings.Join(said, " ")
	for _, sentence := range outerFirst(said) {
		if terms := q.add(sentence, 1, &q.proseTerms, maxProseTerms); len(terms) > 0 && len(q.parts) <= maxSentences {
			isTitle := sentence == strings.TrimSpace(firstLine) && severalLines
			isQuestion := isDirectQuestion(sentence)
			q.parts = append(q.parts, part{text: sentence, terms: terms, isTitle: isTitle, seeks: isQuestion || seeks(sentence), isQuestion: isQuestion})
		}
	}
	for i, line := range outerFirst(errorLines) {
		if terms := q.add(volatile().ReplaceAllString(line, " "), pasteWeight, &q.pastedTerms, maxPastedTerms); len(terms) > 0 && i < maxErrorLines {
			q.parts = append(q.parts, part{text: line, terms: terms, isError: true})
		}
	}
	q.surroundings = len(q.terms)
	for _, line := range outerFirst(pasted) {
		if q.pastedTerms < maxPastedTerms {
			q.add(line, pasteWeight, &q.pastedTerms, maxPastedTerms)
		}
	}
	for position := range q.terms {
		q.parts[0].terms = append(q.parts[0].terms, position)
	}
	q.parts = append(q.parts[:1], slices.DeleteFunc(q.parts[1:], func(p part) bool { return len(p.terms) == len(q.terms) })...)
	q.ownTerms = len(q.terms)
	if whole := &q.parts[0]; len(q.parts) < 4 {
		whole.isQuestion = isDirectQuestion(text)
		whole.seeks = whole.isQuestion || seeks(text)
		whole.isError = len(said) == 0 && len(errorLines) > 0 && len(pasted) == 0
	}
	return q
}

// add takes in a line's terms while count is under limit, and returns their positions.
func (q *query) add(line string, weight float64, count *int, limit int) (positions []int) {
	previous := -1
	words.Each(line, func(token words.Token) {
		at, known := q.position[token.Term]
		if !known {
			if *count >= limit {
				previous = -1
				return
			}
			*count++
			at = q.addTerm(token.Term, weight)
		}
		if !slices.Contains(positions, at) {
			positions = append(positions, at)
		}
		if !token.Whole {
			if previous >= 0 && previous != at {
				q.pairs[pair{previous, at}] = true
			}
			previous = at
		}
	})
	return positions
}

// addTerm returns the position of a term that the query lacked.
func (q *query) addTerm(term string, weight float64) int {
	q.position[term] = len(q.terms)
	q.terms = append(q.terms, index.Term{Text: term, Weight: weight})
	q.tiers = append(q.tiers, prose.Commonness(term))
	q.finder.Add(term)
	return len(q.terms) - 1
}

// addSubject takes in, at a low weight, the telling words of what a session is about.
func (q *query) addSubject(texts []string) {
	const weight, most = 0.4, 40
	for _, text := range texts {
		words.Each(text, func(token words.Token) {
			if _, known := q.position[token.Term]; !known && len(q.terms) < q.ownTerms+most && prose.Commonness(token.Term) == prose.Specific {
				q.addTerm(token.Term, weight)
			}
		})
	}
}

// outerFirst orders lines from both ends inwards, so that limits cut the middle.
func outerFirst(lines []string) []string {
	ordered := make([]string, 0, len(lines))
	for first, last := 0, len(lines)-1; first <= last; first, last = first+1, last-1 {
		ordered = append(ordered, lines[first])
		if first < last {
			ordered = append(ordered, lines[last])
		}
	}
	return ordered
}

// volatile matches times, line numbers, addresses and ids, which differ each time that an error recurs.
var volatile = pattern.Lazy(`\b(?:0x[0-9a-fA-F]+|[0-9a-f]{8}[0-9a-f-]*|\d[\d:.TZ/-]*[a-zµ]{0,2})\b`)
