package recall

import (
	"slices"
	"strings"

	"aforesaid/internal/text/plain"
	"aforesaid/internal/text/prose"
)

// In bytes. Embedding takes time in proportion, and a prompt has little to spare.
const (
	PromptGist = 260
	SearchGist = 1000
)

// Gist returns what to embed of a prompt or query, in at most room bytes. One
// vector cannot stand for several subjects, so of a long text it takes the
// title and the questions, or else the start.
func Gist(text string, room int) string {
	const fewestWords = 6
	if typed, ok := typedText(text); ok {
		text = typed
	}
	q := parseQuery(text)
	var pointed, errorLines []string
	titled := false
	for _, part := range q.parts[1:] {
		switch {
		case part.isError:
			errorLines = append(errorLines, part.text)
		case part.isTitle:
			titled = true
		case part.seeks && len(strings.Fields(part.text)) >= fewestWords:
			pointed = append(pointed, part.text)
		}
	}
	switch gist := plain.Line(q.prose); {
	case gist == "" && len(errorLines) == 0:
		return plain.CutLine(prose.BothEnds(text, maxQueryBytes), room)
	case len(gist) > room && len(pointed) > 0 && !titled:
		return plain.CutLine(strings.Join(pointed, " "), room)
	default:
		return plain.CutLine(strings.Join(slices.Insert(errorLines, 0, gist), " "), room)
	}
}
