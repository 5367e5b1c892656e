package recall

import (
	"slices"
	"strings"
	"unicode"

	"aforesaid/internal/recall/indexer"
	"aforesaid/internal/store"
	"aforesaid/internal/text/prose"
	"aforesaid/internal/text/words"
)

func lastWord(text string) string {
	return strings.ToLower(text[len(strings.TrimRightFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })):])
}

// complete adds the terms that word may be the start of.
func (r *Reader) complete(q *query, word string) error {
	const shortest, most = 2, 6
	if len(word) < shortest || strings.ContainsFunc(word, words.Unspaced) {
		return nil
	}
	weight := 0.6
	for _, typed := range words.Tokens(word) {
		terms, err := r.index.Completions(typed.Term, most)
		if err != nil {
			return err
		}
		// A known word may be finished, so its rarer continuations must not outweigh it.
		if slices.Contains(terms, typed.Term) {
			weight = 0.1
		}
	}
	terms, err := r.index.Completions(word, most)
	for _, term := range terms {
		if _, known := q.position[term]; !known {
			q.parts[0].terms = append(q.parts[0].terms, q.addTerm(term, weight))
		}
	}
	return err
}

// SharedWords returns the words of an exchange's prompt that a memory has too,
// apart from routine ones.
func SharedWords(exchange, m store.Memory) (shared []string) {
	const most = 12
	prompt := prose.BothEnds(indexer.Document(exchange).Prompt, maxQueryBytes)
	q := parseQuery(prompt)
	found := match{Memory: m}
	found.examine(q)
	present := found.shortestWith
	words.Each(prompt, func(token words.Token) {
		if at, wanted := q.position[token.Term]; wanted && present[at] > 0 && q.tiers[at] != prose.Routine && len(shared) < most {
			shared, present[at] = append(shared, prompt[token.Start:token.End]), 0
		}
	})
	return shared
}
