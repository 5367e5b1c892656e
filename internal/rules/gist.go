package rules

import (
	"slices"
	"strings"

	"aforesaid/internal/text/prose"
	"aforesaid/internal/text/words"
)

// A gist is what a sentence is about, and whether it is for that or against.
type gist struct {
	terms   []string
	negated bool
}

// emphasis is how an instruction is put, and no part of its subject.
var emphasis = termsOf("always never ever please remember forget make sure don't dont stop avoid prefer instead rather " +
	"again now future going forward need must should want told keep also just use")

func termsOf(text string) (terms []string) {
	words.Each(text, func(token words.Token) { terms = append(terms, token.Term) })
	slices.Sort(terms)
	return slices.Compact(terms)
}

func gistOf(sentence string) gist {
	sentence = strings.NewReplacer("don't forget", "", "dont forget", "", "do not forget", "").Replace(strings.ToLower(sentence))
	return gist{
		terms:   slices.DeleteFunc(termsOf(sentence), func(term string) bool { return slices.Contains(emphasis, term) }),
		negated: negation().MatchString(sentence),
	}
}

// shared counts the terms that both have, or none if one forbids what the other asks.
func (g gist) shared(other gist) (n int) {
	if g.negated != other.negated {
		return 0
	}
	for _, term := range g.terms {
		if _, found := slices.BinarySearch(other.terms, term); found {
			n++
		}
	}
	return n
}

// saysHow reports whether a request is more than a chore such as "commit and push".
func (g gist) saysHow() bool {
	return len(g.terms) > 1 && slices.ContainsFunc(g.terms, func(term string) bool { return prose.Commonness(term) != prose.Routine })
}

// resembles reports whether two sentences share half of all their terms.
func (g gist) resembles(other gist) bool {
	n := g.shared(other)
	return n > 0 && 2*n >= len(g.terms)+len(other.terms)-n
}

// isSaidBy reports whether one of the sentences has two thirds of g's terms.
func (g gist) isSaidBy(sentences []gist) bool {
	return slices.ContainsFunc(sentences, func(other gist) bool {
		n := g.shared(other)
		return n > 0 && 3*n >= 2*len(g.terms)
	})
}

// gistsOf reads Markdown, in which a sentence may run over several lines.
func gistsOf(text string) (gists []gist) {
	var joined strings.Builder
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line == "" || strings.ContainsAny(line[:1], "-*+#|`0123456789") {
			joined.WriteByte('\n')
		}
		joined.WriteString(line + " ")
	}
	for paragraph := range strings.Lines(joined.String()) {
		for _, sentence := range prose.Sentences(strings.TrimSpace(paragraph)) {
			gists = append(gists, gistOf(sentence))
		}
	}
	return gists
}
