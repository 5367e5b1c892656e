package excerpt

import (
	"aforesaid/internal/text/prose"
	"aforesaid/internal/text/words"
)

// Matches returns the tokens of text that the query has.
func Matches(text string, weights map[string]float64) []words.Token {
	var found []words.Token
	var finder words.Finder
	for term := range weights {
		finder.Add(term)
	}
	finder.Each(text, func(token words.Token) {
		if weights[token.Term] > 0 {
			found = append(found, token)
		}
	})
	return found
}

// Densest finds the stretch of at most width bytes whose distinct terms weigh most.
func Densest(found []words.Token, weights map[string]float64, width int) (best prose.Span, weight float64) {
	counts := map[string]int{}
	var sum float64
	from := 0
	for _, token := range found {
		counts[token.Term]++
		if counts[token.Term] == 1 {
			sum += weights[token.Term]
		}
		for ; token.End-found[from].Start > width && found[from] != token; from++ {
			counts[found[from].Term]--
			if counts[found[from].Term] == 0 {
				sum -= weights[found[from].Term]
			}
		}
		if sum > weight+1e-9 {
			best, weight = prose.Span{Start: min(found[from].Start, token.Start), End: token.End}, sum
		}
	}
	return best, weight
}
