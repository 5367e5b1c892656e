// Package redact is the only way to make text that may be stored.
//
// Credentials are found by one pass that looks for keywords, and by small
// matchers that run only at those. The scanner libraries, such as gitleaks, do
// not fit: they bring dozens of modules and compile hundreds of regular
// expressions at start, which a hook that lives for milliseconds cannot afford,
// and they are too slow for importing a whole history.
package redact

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"aforesaid/internal/text/plain"
)

// Version rises when the built-in rules catch more. What is stored is then redacted again.
const Version = 2

// ObservationLimit is the most bytes kept of one tool call's output.
const ObservationLimit = 2048

// Text is valid UTF-8 that has passed a Redactor. The zero value is empty.
type Text struct{ s string }

func (t Text) String() string { return t.s }

// Len returns the length in bytes.
func (t Text) Len() int { return len(t.s) }

// Head returns at most the first n bytes, cut on a character boundary.
func (t Text) Head(n int) Text { return Text{plain.Head(t.s, n)} }

// Redactor decides what is kept. The zero value, and nil, apply the built-in rules.
// It is safe for concurrent use.
type Redactor struct{ patterns []*regexp.Regexp }

// Text returns all of s as valid UTF-8, without NULs and with credentials redacted.
// A text in which anything is found loses its escape sequences too.
func (p *Redactor) Text(s string) Text {
	s = clean(s)
	bare := shown(s)
	text := redact(p.redactPatterns(bare))
	if text == bare && bare != s { // a link's address is within a sequence
		text = redact(p.redactPatterns(s))
	}
	return Text{text}
}

// Again applies the built-in rules to stored text, and reports whether they found anything.
func Again(stored string, obeysPrivate bool) (text Text, found bool) {
	if obeysPrivate {
		text = new(Redactor).Prompt(stored)
	} else {
		text = new(Redactor).Text(stored)
	}
	return text, text.s != stored
}

const cutMark = "\n[…]\n"

// margin is how much redacted text must lie between what is kept and the edge of
// the part that was scanned. It exceeds the distance any rule looks around itself.
const margin = 2 * maxKeyBlock

// Output is Prompt without escape sequences, bounded to limit bytes: the head, or for a failed
// call the head and the tail, where errors usually are. Of a long output it redacts only the ends.
func (p *Redactor) Output(s string, failed bool, limit int) Text {
	if limit <= 0 {
		return Text{}
	}
	// These may match at any length, so no window is safe for them.
	s = p.redactPatterns(shown(WithoutPrivate(s)))
	front, whole := redactFront(s, limit)
	if len(front) <= limit {
		return Text{front}
	}
	room := limit - len(cutMark)
	if !failed || room < 2*utf8.UTFMax {
		return Text{strings.Clone(plain.Head(front, limit))}
	}
	back := front
	if !whole {
		back = redactBack(s, limit)
	}
	front = plain.Head(front, room/2)
	return Text{front + cutMark + tail(back, room-len(front))}
}

// redactFront redacts enough of s for the first n bytes of the result to be final.
func redactFront(s string, n int) (text string, whole bool) {
	if n < len(s) {
		// Redaction shrinks text, so the first window may yield too little.
		for window := n + 2*margin; window < len(s); window *= 4 {
			text = redact(plain.Head(s, window))
			if len(text) >= n+margin {
				return text, false
			}
		}
	}
	return redact(s), true
}

// redactBack redacts enough of s for the last n bytes of the result to be final.
func redactBack(s string, n int) string {
	for window := n + 2*margin; window < len(s); window *= 4 {
		// Only a key block runs on for long across white space.
		start := max(0, strings.LastIndexAny(s[:len(s)-window], " \n"))
		start = keyBlockAround(s, start)
		if text := redact(s[start:]); start == 0 || len(text) >= n+margin {
			return text
		}
	}
	return redact(s)
}

func tail(s string, n int) string {
	start := max(len(s)-n, 0)
	for start < len(s) && !utf8.RuneStart(s[start]) {
		start++
	}
	return s[start:]
}
