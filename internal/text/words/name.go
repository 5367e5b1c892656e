package words

import (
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

// split cuts a name at its dots, colons and hyphens into identifiers.
func split(name string) []Token {
	if at := strings.LastIndexAny(name, "'’"); at >= 0 {
		_, size := utf8.DecodeRuneInString(name[at:])
		switch strings.ToLower(name[at+size:]) {
		case "t": // don't, isn't and their like are all stop words
			return nil
		case "s", "d", "m", "ll", "re", "ve":
			name = name[:at]
		}
	}
	var room [8]Token
	tokens, start := room[:0], 0
	for at, r := range name {
		if r == '.' || r == ':' || r == '-' || r == '\'' || r == '’' {
			tokens = appendIdentifier(tokens, name, start, at)
			start = at + utf8.RuneLen(r)
		}
	}
	tokens = appendIdentifier(tokens, name, start, len(name))
	if start > 0 {
		tokens = appendTerm(tokens, name, 0, len(name), true)
	}
	return append([]Token(nil), tokens...)
}

// appendIdentifier cuts at underscores and changes of case. Digits stay with
// their word, as in sha256 and utf8.
func appendIdentifier(tokens []Token, name string, start, end int) []Token {
	if start == end || end-start > maxTerm {
		return tokens
	}
	part := start
	var previous rune
	for offset, r := range name[start:end] {
		at := start + offset
		switch {
		case r == '_':
			tokens = appendTerm(tokens, name, part, at, false)
			part = at + 1
		case at > part && unicode.IsUpper(r) && (unicode.IsLower(previous) || startsWord(name[at+utf8.RuneLen(r):end])):
			tokens = appendTerm(tokens, name, part, at, false)
			part = at
		}
		previous = r
	}
	tokens = appendTerm(tokens, name, part, end, false)
	if part > start {
		tokens = appendTerm(tokens, name, start, end, true)
	}
	return tokens
}

// startsWord tells the R of HTTPRequest from the L of URLs.
func startsWord(afterCapital string) bool {
	first, size := utf8.DecodeRuneInString(afterCapital)
	second, _ := utf8.DecodeRuneInString(afterCapital[size:])
	return unicode.IsLower(first) && unicode.IsLower(second)
}

func appendTerm(tokens []Token, name string, start, end int, whole bool) []Token {
	if end-start > maxTerm {
		return tokens
	}
	word := fold(name[start:end])
	if word == "" || stopWords[word] {
		return tokens
	}
	return append(tokens, Token{Term: stem(word), Start: start, End: end, Whole: whole})
}

// fold lowers case and drops Latin accents. It drops underscores and hyphens
// too, so that max_age, max-age and maxAge are one term.
func fold(word string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r >= 0x0300 && r <= 0x036F {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(word))
}

func stem(word string) string {
	if base, ok := irregular[word]; ok {
		word = base
	}
	if strings.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' }) {
		return word
	}
	return stems.of(word, func(word string) string {
		env := snowballstem.NewEnv(word)
		english.Stem(env)
		return env.Current()
	})
}
