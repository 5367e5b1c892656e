package recall

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"aforesaid/internal/store"
	"aforesaid/internal/text/excerpt"
	"aforesaid/internal/text/pattern"
	"aforesaid/internal/text/prose"
)

const snippetWidth = 320

// Snippet is one line of a memory, with the query's words marked.
type Snippet struct {
	Text       string
	Highlights []prose.Span
}

// snippet shows what was asked, and then the step that best matches the query
// or else the conclusion.
func snippet(m store.Memory, weights map[string]float64) Snippet {
	var asked, answer string
	var askedCore, answerCore prose.Span
	var askedWeight, answerWeight float64
	for _, entry := range m.All() {
		text := shortenRuns(entry.Shown())
		core, weight := excerpt.Densest(excerpt.Matches(text, weights), weights, snippetWidth*2/3)
		switch {
		case entry.Role == store.RolePrompt && !entry.IsRemark():
			asked, askedCore, askedWeight = text, core, weight
		case entry.Action == store.ActionTitle, entry.Action == store.ActionName:
			// After the question, a session's title would read as its answer.
		case entry.Role == store.RolePrompt, entry.Role == store.RoleAnnotation:
			if weight > answerWeight {
				answer, answerCore, answerWeight = text, core, weight
			}
		case entry.Role == store.RoleTool:
			// Tools repeat the prompt's words, so they must add to them.
			if weight > askedWeight && weight/2 > answerWeight {
				answer, answerCore, answerWeight = text, core, weight/2
			}
		default:
			if weight >= answerWeight {
				answer, answerCore, answerWeight = text, core, weight
			}
		}
	}
	askedWidth := snippetWidth - min(len(answer), snippetWidth/2)
	if askedWeight == 0 {
		askedWidth = snippetWidth / 4
	}
	text := prose.Passage(asked, askedCore, askedWidth)
	if rest := prose.Passage(answer, answerCore, snippetWidth-min(len(text), askedWidth)); text == "" {
		text = rest
	} else if rest != "" {
		text += " → " + rest
	}
	out := Snippet{Text: text}
	for _, token := range excerpt.Matches(text, weights) {
		out.mark(prose.Span{Start: token.Start, End: token.End})
	}
	return out
}

// shortenRuns cuts a long run of one sign, such as a line drawn under a heading, down to three.
func shortenRuns(text string) string {
	const long, kept = 8, 3 // the marks of a merge conflict have seven
	var out strings.Builder
	copied := 0
	for start := 0; start < len(text); {
		r, size := utf8.DecodeRuneInString(text[start:])
		end := start + size
		for strings.HasPrefix(text[end:], text[start:start+size]) {
			end += size
		}
		if end-start >= long*size && (unicode.IsPunct(r) || unicode.IsSymbol(r)) {
			out.WriteString(text[copied : start+kept*size])
			copied = end
		}
		start = end
	}
	if copied == 0 {
		return text
	}
	return out.String() + text[copied:]
}

// mark adds a highlight, joining it with those that it overlaps.
func (s *Snippet) mark(span prose.Span) {
	for last := len(s.Highlights) - 1; last >= 0 && s.Highlights[last].End >= span.Start; last-- {
		span = prose.Span{Start: min(span.Start, s.Highlights[last].Start), End: max(span.End, s.Highlights[last].End)}
		s.Highlights = s.Highlights[:last]
	}
	s.Highlights = append(s.Highlights, span)
}

// literalFinder matches literal in any case, and not inside a longer word.
func literalFinder(literal string) pattern.Pattern {
	source := strings.Join(strings.Fields(regexp.QuoteMeta(strings.ToValidUTF8(literal, "\uFFFD"))), `\s+`)
	if isWordByte(literal[0]) {
		source = `\b` + source
	}
	if isWordByte(literal[len(literal)-1]) {
		source += `\b`
	}
	return pattern.Compile("(?i)" + source)
}

func isWordByte(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' }

func literalSnippet(m store.Memory, find *regexp.Regexp) Snippet {
	for _, entry := range m.All() {
		text := entry.Shown()
		if at := find.FindStringIndex(text); at != nil {
			// The literal may itself be a run.
			short := shortenRuns(text)
			if in := find.FindStringIndex(short); in != nil {
				text, at = short, in
			}
			out := Snippet{Text: prose.Passage(text, prose.Span{Start: at[0], End: at[1]}, snippetWidth)}
			for _, at := range find.FindAllStringIndex(out.Text, -1) {
				out.mark(prose.Span{Start: at[0], End: at[1]})
			}
			return out
		}
	}
	return Snippet{}
}

// Opening presents a memory that no query found.
func Opening(m store.Memory) Hit {
	return Hit{Memory: m, Snippet: snippet(m, nil)}
}
