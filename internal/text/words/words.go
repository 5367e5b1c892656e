// Package words is the one tokenizer, shared by indexing, queries and
// excerpts. It yields stems, whole identifiers, their parts and CJK bigrams.
package words

import (
	"unicode"
	"unicode/utf8"
)

// Version changes whenever the same text would give other terms.
const Version = 2

// maxTerm is in bytes. Longer runs are encoded data, which nobody searches for.
const maxTerm = 80

// Token is one term and the bytes of the text that gave it.
type Token struct {
	Term       string
	Start, End int
	// Whole marks an identifier or dotted name. Its parts come before it.
	Whole bool
}

// Each calls visit for every token of text, in order. Stop words give none.
// Invalid UTF-8 separates words, and so does encoded data.
func Each(text string, visit func(Token)) {
	scan(text, func(start, end int) { visitAt(start, analyse(text[start:end]), visit) }, visit)
}

// visitAt visits the tokens of a name that begins at start.
func visitAt(start int, tokens []Token, visit func(Token)) {
	for _, token := range tokens {
		token.Start += start
		token.End += start
		visit(token)
	}
}

// scan visits the names of text, and the pairs of its unspaced scripts.
func scan(text string, name func(start, end int), pair func(Token)) {
	from := 0
	for start, end := range Encoded(text) {
		scanFrom(text[:start], from, name, pair)
		from = end
	}
	scanFrom(text, from, name, pair)
}

func scanFrom(text string, at int, name func(start, end int), pair func(Token)) {
	for at < len(text) {
		if c := text[at]; c < utf8.RuneSelf && !isAlphanumeric[c] {
			at++
			continue
		}
		class, size := classAt(text, at)
		switch class {
		case letter:
			end := nameEnd(text, at)
			name(at, end)
			at = end
		case unspaced:
			at = bigrams(text, at, pair)
		default:
			at += size
		}
	}
}

var isAlphanumeric = func() (is [256]bool) {
	for c := range utf8.RuneSelf {
		is[c] = c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9'
	}
	return is
}()

// Tokens returns every token of text.
func Tokens(text string) []Token {
	tokens := make([]Token, 0, len(text)/8)
	Each(text, func(token Token) { tokens = append(tokens, token) })
	return tokens
}

// Unspaced reports whether r is of a script written without spaces, which is
// indexed in overlapping pairs of characters.
func Unspaced(r rune) bool {
	return r >= 0x0E00 && (r == 'ー' ||
		unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai))
}

type class uint8

const (
	separator class = iota
	letter
	unspaced
)

func classAt(text string, at int) (class, int) {
	if at >= len(text) {
		return separator, 1
	}
	if c := text[at]; c < utf8.RuneSelf {
		if isAlphanumeric[c] {
			return letter, 1
		}
		return separator, 1
	}
	r, size := utf8.DecodeRuneInString(text[at:])
	switch {
	case Unspaced(r):
		return unspaced, size
	case unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) && !unicode.Is(unicode.Variation_Selector, r):
		return letter, size
	}
	return separator, size
}

// nameEnd finds the end of a run of words joined as in os.ReadFile, max_age,
// dry-run or don't. The endings of C++ and C# belong to the name.
func nameEnd(text string, at int) int {
	for at < len(text) {
		if isAlphanumeric[text[at]] {
			at++
			continue
		}
		if text[at] == ' ' {
			return at
		}
		if class, size := classAt(text, at); class == letter {
			at += size
			continue
		}
		joiner := joinerLength(text[at:])
		if class, _ := classAt(text, at+joiner); joiner == 0 || class != letter {
			break
		}
		at += joiner
	}
	rest := text[at:]
	switch {
	case len(rest) > 1 && rest[0] == '+' && rest[1] == '+':
		return at + 2
	case len(rest) > 0 && rest[0] == '#':
		if class, _ := classAt(text, at+1); class != letter {
			return at + 1
		}
	}
	return at
}

func joinerLength(rest string) int {
	switch rest[0] {
	case '_', ':':
		if len(rest) > 1 && rest[1] == rest[0] {
			return 2
		}
		return 1
	case '.', '-', '\'':
		return 1
	}
	if r, size := utf8.DecodeRuneInString(rest); r == '’' {
		return size
	}
	return 0
}

// bigrams visits the pairs of one run, or its only character.
func bigrams(text string, start int, visit func(Token)) (end int) {
	_, size := classAt(text, start)
	previous, end := start, start+size
	for {
		class, size := classAt(text, end)
		if class != unspaced {
			break
		}
		visit(Token{Term: text[previous : end+size], Start: previous, End: end + size})
		previous, end = end, end+size
	}
	if previous == start {
		visit(Token{Term: text[start:end], Start: start, End: end})
	}
	return end
}
