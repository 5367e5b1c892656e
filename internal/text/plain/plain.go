// Package plain makes stored text safe to show: what it returns cannot move a
// cursor, retitle a window or reorder the text around it.
package plain

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

const ellipsis = "…"

// Text returns s as valid UTF-8 without escape sequences, bidirectional
// overrides, or control characters other than newline and tab.
func Text(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, IsControl) {
		return s
	}
	var b strings.Builder
	b.Grow(len(s))
	for _, r := range Runes(s) {
		b.WriteRune(r)
	}
	return b.String()
}

// Line is Text on one line, with single spaces between words.
func Line(s string) string {
	return strings.Join(strings.Fields(Text(s)), " ")
}

// Cut shortens s to at most n bytes, the closing ellipsis included, and never
// splits a character. A limit with no room for the ellipsis yields nothing.
func Cut(s string, n int) string {
	if len(s) <= n {
		return s
	}
	if n < len(ellipsis) {
		return ""
	}
	return Head(s, n-len(ellipsis)) + ellipsis
}

// CutLine is Line in at most n bytes.
func CutLine(s string, n int) string { return Cut(Line(s), n) }

// Head returns at most the first n bytes of s, and never splits a character.
func Head(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:max(n, 0)]
}

// Runes yields the characters of Text(s), each with its byte offset in s.
func Runes(s string) iter.Seq2[int, rune] {
	return func(yield func(int, rune) bool) {
		for i := 0; i < len(s); {
			r, size := utf8.DecodeRuneInString(s[i:])
			if IsControl(r) {
				size += sequenceLen(r, s[i+size:])
			} else if !yield(i, r) {
				return
			}
			i += size
		}
	}
}

// IsControl reports whether Text removes r.
func IsControl(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' ||
		'\u202a' <= r && r <= '\u202e' || '\u2066' <= r && r <= '\u2069'
}

// HasEscape reports whether s has a control that may start a colour.
func HasEscape(s string) bool {
	return strings.ContainsRune(s, esc) || strings.ContainsRune(s, csi) // much quicker than ContainsAny
}

// The ECMA-48 controls that start or end a sequence.
const (
	bel = 0x07
	esc = 0x1b
	dcs = 0x90
	sos = 0x98
	csi = 0x9b
	st  = 0x9c
	osc = 0x9d
	pm  = 0x9e
	apc = 0x9f
)

// sequenceLen returns how many bytes of rest belong to the control before it.
func sequenceLen(control rune, rest string) int {
	switch control {
	case esc:
		if rest != "" && '@' <= rest[0] && rest[0] <= '_' {
			// The seven-bit spelling of a C1 control.
			return 1 + sequenceLen(rune(rest[0])+0x40, rest[1:])
		}
		return throughFinal(rest, '/')
	case csi:
		return throughFinal(rest, '?')
	case dcs, sos, osc, pm, apc:
		return stringLen(rest)
	}
	return 0
}

// throughFinal measures a run of bytes from space to last, and its final byte.
func throughFinal(s string, last byte) int {
	n := 0
	for n < len(s) && ' ' <= s[n] && s[n] <= last {
		n++
	}
	if n < len(s) && last < s[n] && s[n] <= '~' {
		n++
	}
	return n
}

// stringLen measures a control string up to its terminator. One that is never
// terminated is left as text, so that a stray opening control hides nothing.
func stringLen(s string) int {
	for i, r := range s {
		switch {
		case r == bel || r == st || strings.HasPrefix(s[i:], "\x1b\\"):
			return i
		case unicode.IsControl(r):
			return 0
		}
	}
	return 0
}
