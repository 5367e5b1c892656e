package recall

import (
	"strings"
	"unicode/utf8"

	"aforesaid/internal/text/plain"
	"aforesaid/internal/text/words"
)

// Span is a range of bytes.
type Span struct{ Start, End int }

// matches returns the tokens of text that the query has.
func matches(text string, weights map[string]float64) []words.Token {
	var found []words.Token
	words.Each(text, func(token words.Token) {
		if weights[token.Term] > 0 {
			found = append(found, token)
		}
	})
	return found
}

// densest finds the stretch of at most width bytes whose distinct terms weigh most.
func densest(found []words.Token, weights map[string]float64, width int) (best Span, weight float64) {
	counts := map[string]int{}
	var sum float64
	from := 0
	for _, token := range found {
		if counts[token.Term]++; counts[token.Term] == 1 {
			sum += weights[token.Term]
		}
		for ; token.End-found[from].Start > width && found[from] != token; from++ {
			if counts[found[from].Term]--; counts[found[from].Term] == 0 {
				sum -= weights[found[from].Term]
			}
		}
		if sum > weight+1e-9 {
			best, weight = Span{min(found[from].Start, token.Start), token.End}, sum
		}
	}
	return best, weight
}

// passage returns about width bytes of text around core, on one line. It
// starts at a sentence where it can, and marks what it leaves out.
func passage(text string, core Span, width int) string {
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
	for end > earliest && !utf8.RuneStart(text[end]) {
		end--
	}
	return end
}
