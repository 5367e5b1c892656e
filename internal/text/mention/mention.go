// Package mention decides whether a text has a word that is to be forgotten. It
// finds all that a search for the word would, and what hides a word from search.
package mention

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"aforesaid/internal/text/pattern"
	"aforesaid/internal/text/plain"
	"aforesaid/internal/text/words"
)

// A Word is one word or quoted phrase of a query.
type Word struct {
	// Typed is as the query has it.
	Typed  string
	folded string
	// term is what the index knows it by, if it is one term.
	term string
	// distinctive is set if it does not turn up within other words by chance.
	distinctive bool
}

var wordOrPhrase = pattern.Lazy(`"([^"]+)"|(\S+)`)

// Parse returns the words and phrases of a query.
func Parse(query string) (all []Word) {
	for _, m := range wordOrPhrase().FindAllStringSubmatch(query, -1) {
		w := Word{Typed: strings.TrimSpace(m[1] + m[2])}
		if w.folded = strings.TrimSpace(fold(w.Typed)); w.folded == "" {
			continue
		}
		// Search ignores the quotes around a word, and the punctuation of a sentence.
		bare := strings.TrimRight(strings.TrimLeft(w.Typed, "'`‘“(["), "'`’”)],;:.?!*")
		words.Each(bare, func(t words.Token) {
			if m[2] != "" && t.End-t.Start == len(bare) {
				w.term = t.Term
			}
		})
		length := utf8.RuneCountInString(w.folded)
		w.distinctive = length >= 10 || length >= 6 && strings.ContainsFunc(w.folded, unicode.IsDigit)
		all = append(all, w)
	}
	return all
}

// A Text is prepared for looking up several words.
type Text struct{ raw, folded string }

// NewText prepares s.
func NewText(s string) Text {
	t := Text{s, fold(s)}
	if plain.HasEscape(s) { // a colour may change within a word or a phrase
		shown := plain.Text(s)
		t.raw += "\n" + shown
		t.folded += " \uFFFD " + fold(shown)
	}
	return t
}

// HasLetters reports whether the word is anywhere in the text, even within another.
func (t Text) HasLetters(w Word) bool { return strings.Contains(t.folded, w.folded) }

// Has reports whether the text mentions the word.
func (t Text) Has(w Word) (has bool) {
	for from := 0; ; {
		n := strings.Index(t.folded[from:], w.folded)
		if n < 0 {
			break
		}
		at := from + n
		if w.distinctive || standsAlone(t.folded[:at], w.folded, t.folded[at+len(w.folded):]) {
			return true
		}
		from = at + 1
	}
	if w.term != "" {
		// What counts as encoded depends on the text around it, which a search may join otherwise.
		var finder words.Finder
		finder.Add(w.term)
		finder.EachEvenEncoded(t.raw, func(token words.Token) { has = has || token.Term == w.term })
	}
	return has
}

// joiner matches what ends in a letter or digit, yet is no part of the next word:
// an escape as source code, a URL or a terminal spells it, or a one-letter flag.
var joiner = pattern.Lazy(`(\\([a-z]|x[0-9a-f]{2}|u[0-9a-f]{4})|%[0-9a-f]{2}|\[[0-9;]*[mk]| -[a-z])$`)

func standsAlone(before, word, after string) bool {
	const longestJoiner = 24
	if joined(word, after) {
		return false
	}
	return !joined(before, word) || joiner().MatchString(before[max(0, len(before)-longestJoiner):])
}

// joined reports whether a word runs on from a into b.
func joined(a, b string) bool {
	inWord := func(r rune) bool { return (unicode.IsLetter(r) || unicode.IsDigit(r)) && !words.Unspaced(r) }
	last, _ := utf8.DecodeLastRuneInString(a)
	first, _ := utf8.DecodeRuneInString(b)
	return inWord(last) && inWord(first)
}

// fold lowers case, drops accents and invisible characters, straightens apostrophes,
// and makes each run of white space one space.
func fold(s string) string {
	var previous rune
	return norm.NFC.String(strings.Map(func(r rune) rune {
		switch {
		case r >= 0x0300 && (r <= 0x036F || unicode.Is(unicode.Cf, r)):
			return -1
		case r == '’':
			previous = '\''
		case !unicode.IsSpace(r):
			previous = unicode.ToLower(r)
		case previous == ' ':
			return -1
		default:
			previous = ' '
		}
		return previous
	}, norm.NFKD.String(s)))
}
