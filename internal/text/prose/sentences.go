// Package prose reads text as people write it: sentences, passages, pasted logs
// and the commonness of words.
package prose

import (
	"strings"
	"unicode/utf8"

	"aforesaid/internal/text/plain"
)

// Span is a range of bytes.
type Span struct{ Start, End int }

// Sentences splits a line after each full stop, question mark or the like.
func Sentences(line string) (found []string) {
	start := 0
	for at := 1; at < len(line); at++ {
		if c := line[at-1]; (c == ' ' || c >= 0x80) && endsSentence(line[start:at]) && !abbreviated(line[start:at]) {
			found = append(found, strings.TrimSpace(line[start:at]))
			start = at
		}
	}
	return append(found, strings.TrimSpace(line[start:]))
}

// abbreviated reports a full stop that ends no sentence, as in "e.g. " or "1. ".
func abbreviated(text string) bool {
	return len(text) <= 4 && text[0] <= '9' || strings.HasSuffix(text, "e.g. ") || strings.HasSuffix(text, "i.e. ") || strings.HasSuffix(text, " vs. ")
}

// BothEnds drops the middle of a text over limit bytes.
func BothEnds(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return text[:limit/2] + "\n" + text[len(text)-limit/2:]
}

// Passage returns about width bytes of text around core, on one line. It
// starts at a sentence where it can, and marks what it leaves out.
func Passage(text string, core Span, width int) string {
	if len(text) <= width {
		return plain.Line(text)
	}
	spare := max(width-(core.End-core.Start), 0)
	// What follows a match usually says more than what precedes it.
	earliest := max(0, core.Start-max(spare/3, spare-(len(text)-core.End)))
	start, whole := sentenceStart(text, earliest, core.Start)
	end := wordEnd(text, core.End, min(len(text), max(start+width, core.End)))
	out := plain.Line(text[start:end])
	if !whole {
		out = "…" + out
	}
	if end < len(text) {
		out += "…"
	}
	return out
}

// sentenceStart finds the first start of a sentence from earliest to latest,
// or else of a word.
func sentenceStart(text string, earliest, latest int) (start int, whole bool) {
	if earliest == 0 {
		return 0, true
	}
	for at := earliest; at <= latest; at++ {
		if endsSentence(text[:at]) {
			return at, true
		}
	}
	if space := strings.IndexAny(text[earliest:latest], " \t"); space >= 0 {
		return earliest + space + 1, false
	}
	for earliest < latest && !utf8.RuneStart(text[earliest]) {
		earliest++
	}
	return earliest, false
}

func endsSentence(text string) bool {
	for _, ending := range [...]string{"\n", ". ", "? ", "! ", "。"} {
		if strings.HasSuffix(text, ending) {
			return true
		}
	}
	return false
}

// wordEnd moves end back to the end of a word, but not before earliest.
func wordEnd(text string, earliest, end int) int {
	const longestWord = 40
	if end == len(text) {
		return end
	}
	from := max(earliest, end-longestWord)
	if space := strings.LastIndexAny(text[from:end+1], " \t\n"); space >= 0 {
		return from + space
	}
	return max(earliest, len(plain.Head(text, end)))
}
