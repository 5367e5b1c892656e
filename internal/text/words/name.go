package words

import (
	"cmp"
	"hash/maphash"
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"
)

// A memo caches the result of a function of a text. Each text has one slot,
// which bounds the memory and needs no lock.
type memo[T any] [1 << 15]atomic.Pointer[memoised[T]]

type memoised[T any] struct {
	text  string
	value T
}

var memoSeed = maphash.MakeSeed()

func (m *memo[T]) of(text string, work func(string) T) T {
	slot := &m[maphash.String(memoSeed, text)%uint64(len(m))]
	if known := slot.Load(); known != nil && known.text == text {
		return known.value
	}
	text = strings.Clone(text) // or the memo would keep the whole document in memory
	value := work(text)
	slot.Store(&memoised[T]{text, value})
	return value
}

// Stemming costs ten times as much as scanning, and most words recur, also as
// parts of names that do not.
var (
	names memo[[]Token]
	stems memo[string]
)

// DropMemos frees the cached names and stems, of which an import leaves many.
func DropMemos() {
	spareLexicon.Store(nil)
	for i := range names {
		names[i].Store(nil)
		stems[i].Store(nil)
	}
}

// analyse returns a name's tokens, which the caller must not change.
func analyse(name string) []Token {
	if len(name) > maxTerm {
		return split(name)
	}
	return names.of(name, split)
}

func split(name string) []Token {
	var room [8]Token
	return append([]Token(nil), appendName(room[:0], name, func(word string) string { return stems.of(word, stemOf) })...)
}

// A stemmer is stemOf, with some memory of its answers.
type stemmer func(word string) string

// appendName cuts a name at its dots, colons and hyphens into identifiers.
func appendName(tokens []Token, name string, stem stemmer) []Token {
	if isSmallLetters(name) { // as most are
		return appendTerm(tokens, name, 0, len(name), false, stem)
	}
	if at := max(strings.LastIndexByte(name, '\''), strings.LastIndex(name, "’")); at >= 0 {
		_, size := utf8.DecodeRuneInString(name[at:])
		switch strings.ToLower(name[at+size:]) {
		case "t": // don't, isn't and their like are all stop words
			return tokens
		case "s", "d", "m", "ll", "re", "ve":
			name = name[:at]
		}
	}
	start := 0
	for at, r := range name {
		if r == '.' || r == ':' || r == '-' || r == '\'' || r == '’' {
			tokens = appendIdentifier(tokens, name, start, at, stem)
			start = at + utf8.RuneLen(r)
		}
	}
	tokens = appendIdentifier(tokens, name, start, len(name), stem)
	if start > 0 {
		tokens = appendTerm(tokens, name, 0, len(name), true, stem)
	}
	return tokens
}

// appendIdentifier cuts at underscores and changes of case. Digits stay with
// their word, as in sha256 and utf8.
func appendIdentifier(tokens []Token, name string, start, end int, stem stemmer) []Token {
	if start == end || end-start > maxTerm {
		return tokens
	}
	part := start
	var previous rune
	for offset, r := range name[start:end] {
		at := start + offset
		switch {
		case r == '_':
			tokens = appendTerm(tokens, name, part, at, false, stem)
			part = at + 1
		case at > part && unicode.IsUpper(r) && (unicode.IsLower(previous) || startsWord(name[at+utf8.RuneLen(r):end])):
			tokens = appendTerm(tokens, name, part, at, false, stem)
			part = at
		}
		previous = r
	}
	tokens = appendTerm(tokens, name, part, end, false, stem)
	if part > start {
		tokens = appendTerm(tokens, name, start, end, true, stem)
	}
	return tokens
}

// startsWord tells the R of HTTPRequest from the L of URLs.
func startsWord(afterCapital string) bool {
	first, size := utf8.DecodeRuneInString(afterCapital)
	second, _ := utf8.DecodeRuneInString(afterCapital[size:])
	return unicode.IsLower(first) && unicode.IsLower(second)
}

func appendTerm(tokens []Token, name string, start, end int, whole bool, stem stemmer) []Token {
	if end-start > maxTerm {
		return tokens
	}
	word := name[start:end]
	hasStem := isSmallLetters(word)
	if !hasStem {
		word = fold(word)
		hasStem = isSmallLetters(word)
	}
	if word == "" || stopWords[word] {
		return tokens
	}
	if hasStem {
		word = stem(word)
	}
	return append(tokens, Token{Term: word, Start: start, End: end, Whole: whole})
}

func isSmallLetters(word string) bool {
	for i := range len(word) {
		if word[i] < 'a' || word[i] > 'z' {
			return false
		}
	}
	return true
}

// fold lowers case and drops Latin accents. It drops underscores and hyphens
// too, so that max_age, max-age and maxAge are one term.
func fold(word string) string {
	if strings.ContainsFunc(word, func(r rune) bool { return r >= utf8.RuneSelf }) {
		word = norm.NFKD.String(word)
	}
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r >= 0x0300 && r <= 0x036F {
			return -1
		}
		return unicode.ToLower(r)
	}, word)
}

// stemOf takes a word of small ASCII letters.
func stemOf(word string) string {
	env := snowballstem.NewEnv(cmp.Or(irregular[word], word))
	english.Stem(env)
	return env.Current()
}
