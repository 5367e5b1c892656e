package picker

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/cli/term"
	"aforesaid/internal/text/plain"
	"aforesaid/internal/text/words"
	"aforesaid/rpc"
)

// speakerColumns is the width of the margin that says who speaks.
const speakerColumns = 9

// A line of the preview. Its texts are plain, and fit the screen.
type line struct {
	speaker, text string
	style         term.Style
}

// marks finds the words that a query matched. The zero value finds none.
type marks struct{ words *regexp.Regexp }

// marksOf takes the words from the hits, since the daemon matches stems and unfinished words.
func marksOf(hits []rpc.Hit) marks {
	var found []string
	for _, hit := range hits {
		for _, span := range hit.Highlights {
			if word := plain.Line(hit.Snippet[span.Start:span.End]); word != "" {
				found = append(found, regexp.QuoteMeta(strings.ToLower(word)))
			}
		}
	}
	if len(found) == 0 {
		return marks{}
	}
	slices.SortFunc(found, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return marks{regexp.MustCompile("(?i)" + strings.Join(slices.Compact(found), "|"))}
}

// in leaves out what starts within a word, as "log" does in "catalog".
func (m marks) in(text string) [][]int {
	if m.words == nil {
		return nil
	}
	isLower := func(c byte) bool { return 'a' <= c && c <= 'z' }
	return slices.DeleteFunc(m.words.FindAllStringIndex(text, -1), func(at []int) bool {
		return at[0] > 0 && isLower(text[at[0]-1]) && isLower(text[at[0]])
	})
}

// count says how many different words text has. "Key" and "keys" are one.
func (m marks) count(text string) int {
	seen := map[string]bool{}
	for _, at := range m.in(text) {
		word := text[at[0]:at[1]]
		if tokens := words.Tokens(word); len(tokens) > 0 {
			word = tokens[0].Term
		}
		seen[word] = true
	}
	return len(seen)
}

// layOut wraps a memory to width, and returns the line to open it at. Each
// run of tool calls is folded to a line, unless the best match is in one of them.
func layOut(memory rpc.Memory, matched marks, width int) (lines []line, best int) {
	width = max(width-speakerColumns, 1)
	bestPart := bestPartOf(memory, matched, width)
	var folded []rpc.Part
	add := func(who string, style term.Style, texts ...string) {
		for _, text := range texts {
			lines = append(lines, line{who, text, style})
		}
	}
	answerer := plain.Line(memory.Agent)
	if memory.Kind != kinds.Exchange {
		answerer = map[string]string{kinds.Checkpoint: "saved", kinds.Note: "note", kinds.Observation: "report"}[memory.Kind]
	}
	addFolded := func() {
		if len(folded) > 0 {
			add(answerer, term.Dim, term.Clip(describeCalls(folded), width))
		}
		folded = nil
	}
	if standing := memory.Standing(); standing != "" {
		add("", term.Yellow, "("+standing+")")
	}
	for i, part := range memory.Parts {
		if memory.Cwd != "" {
			part.Input = strings.ReplaceAll(part.Input, memory.Cwd+string(filepath.Separator), "")
		}
		if part.Role == "tool" && i != bestPart {
			folded = append(folded, part)
			continue
		}
		addFolded()
		start, texts := len(lines), term.Wrap(part.Text, width)
		switch part.Role {
		case "prompt":
			add(term.Speaker(part), term.Bold, texts...)
		case "tool":
			texts = excerptOfCall(part, matched, width)
			add(answerer, term.Dim, texts...)
		default:
			add(answerer, term.Normal, texts...)
		}
		if i == bestPart {
			at, _ := bestLine(texts, matched)
			best = start + at
		}
	}
	addFolded()
	return append(lines, line{}), best
}

// bestPartOf returns the part with the best line, or else the last that is no tool's, or else -1.
func bestPartOf(memory rpc.Memory, matched marks, width int) int {
	best, mostPoints := -1, 0
	for i, part := range memory.Parts {
		points := 0
		if text := part.Input + "\n" + part.Text; matched.count(text) > 0 {
			_, points = bestLine(term.Wrap(text, width), matched)
		}
		// Files and output hold many words by chance, so what was said counts for more than twice as much.
		isSaid := part.Role != "tool"
		if isSaid && points > 0 {
			points = 2*points + 1
		}
		if points > mostPoints || isSaid && mostPoints == 0 {
			best, mostPoints = i, points
		}
	}
	return best
}

// bestLine returns the first line that, with the next, has the most matched words.
func bestLine(lines []string, matched marks) (best, mostWords int) {
	for i, text := range lines {
		if matched.count(text) == 0 {
			continue
		}
		if n := matched.count(strings.Join(lines[i:min(i+2, len(lines))], " ")); n > mostWords {
			best, mostWords = i, n
		}
	}
	return best, mostWords
}

func describeCalls(calls []rpc.Part) string {
	last := calls[len(calls)-1]
	text := plain.Line(last.Tool + " " + last.Input)
	if ending := last.Ending(); ending == "failed" || ending == "refused" {
		text = "(" + ending + ") " + text
	}
	if len(calls) > 1 {
		text = term.Count(len(calls), "call") + ", last " + text
	}
	return "▸ " + text
}

// excerptOfCall is a call's line, and the few lines of it that match best.
func excerptOfCall(call rpc.Part, matched marks, width int) []string {
	heading := term.Clip(describeCalls([]rpc.Part{call}), width)
	lines := term.Wrap(call.Input+"\n"+call.Text, width-2)
	at, count := bestLine(lines, matched)
	excerpt := []string{heading}
	if count > matched.count(heading) {
		for _, text := range lines[max(at-1, 0):min(at+3, len(lines))] {
			excerpt = append(excerpt, "  "+text)
		}
	}
	return excerpt
}
