// Package excerpt shortens what was said to whole sentences, each under its own
// heading: the opening, and the passage that bears on a query.
package excerpt

import (
	"slices"
	"strings"

	"aforesaid/internal/text/pattern"
	"aforesaid/internal/text/plain"
	"aforesaid/internal/text/prose"
)

// Wanted says what to look for in a text.
type Wanted struct {
	// Weights are those of the query's terms. With none, the text is quoted from its start.
	Weights map[string]float64
	// Width is the most bytes to quote.
	Width int
	// Told has the sentences that the reader has had already.
	Told Told
}

// readBytes bounds the time spent on a huge text.
const readBytes = 12 << 10

var (
	narration = pattern.Lazy(`(?i)^(?:(?:now|next|first|then|ok|okay|good|so|but|and|actually)\b,? *)*(?:let me|let's|i'll|i will|i'm going to|i need to|i can see|i see\b|` +
		`i (?:now )?(?:have|understand) (?:a |the |enough|every|all|what)|here(?:'s| is| are) (?:a |the |my )?(?:\w+ )?(?:summary|what|analysis|overview|breakdown))|` +
		`\b(?:let me (?:check|look|see|read|verify|run|fix|update|add|know))\b`)
	offer = pattern.Lazy(`(?i)^(?:feel free|would you like|do you want|want me to|shall i|should i|if you (?:have any|need|want|'d like)|hope )|\?$`)
	cheer = pattern.Lazy(`(?i)^(?:(?:perfect|excellent|great|sure|certainly|absolutely|of course|(?:good|great|excellent) (?:point|catch|question|idea|call)|you're (?:absolutely )?right)[!.]|summary(?: of changes)?:)$`)

	status = pattern.Lazy(`(?i)^(?:done|updated|found it|commit(?:ted)? succe\w+|all (?:clean|done|green|set)|everything (?:looks|is) \w+|(?:\w+ ){0,3}(?:is |are )?complete)[.!:]?$|\b(?:tests?|checks?|lint\w*|build)\b.*\b(?:pass\w*|clean|succeed\w*|green|no issues)\b`)

	concluding = pattern.Lazy(`(?i)\b(?:root cause|the cause|caused by|turn(?:ed|s) out|because|the fix|solution|decided|decision|we chose|went with|instead of|the (?:problem|issue|bug) (?:is|was))\b|原因|修复|决定`)
)

// OfPrompt quotes what a person wrote, on one line.
func OfPrompt(text string, w Wanted) string {
	if len(text) <= w.Width {
		return plain.Line(text)
	}
	text = prose.BothEnds(text, readBytes)
	all := without(units(text), false, func(unit) bool { return false })
	if len(all) == 0 { // it is all headings, or code whose block never ends
		all = []unit{{text: plain.Line(text), needs: -1}}
	}
	// What is asked often comes after what was pasted.
	return plain.Line(w.choose(all, func(sentence string) bool { return strings.HasSuffix(sentence, "?") }))
}

// OfAnswer quotes what an agent concluded. It leaves out its talk of what it is
// about to do, its offers, and what the reader has been told.
func OfAnswer(text string, w Wanted) string {
	all := without(units(plain.Head(text, readBytes)), false, saysNothing)
	// "Done." and long code are worth quoting only if nothing else was said.
	if slices.ContainsFunc(all, func(u unit) bool { return !isStatus(u) && !isLongCode(u) && !u.introduces }) {
		all = without(without(all, false, isStatus), true, isLongCode)
	}
	untold := without(all, true, func(u unit) bool { return !u.introduces && w.Told.has(u.text) })
	return w.choose(untold, concluding().MatchString)
}

// Findings returns the statements of causes and choices in what an agent said as it worked.
func Findings(remarks []string) string {
	var found []string
	for _, remark := range remarks {
		for _, u := range units(plain.Head(remark, readBytes/8)) {
			if !u.isCode && !u.introduces && concluding().MatchString(u.text) {
				found = append(found, u.text)
			}
		}
	}
	return strings.Join(found, "\n")
}

// Question returns the question with which an answer ends, or "".
func Question(answer string, width int) string {
	all := units(answer[max(0, len(answer)-2*width):])
	if len(all) == 0 {
		return ""
	}
	if last := all[len(all)-1].text; strings.HasSuffix(last, "?") && len(last) <= width {
		return last
	}
	return ""
}

func saysNothing(u unit) bool {
	text := strings.ReplaceAll(u.text, "’", "'")
	return !u.isCode && (narration().MatchString(text) || offer().MatchString(text) || cheer().MatchString(text))
}

// isStatus reports a brief word that the work is finished.
func isStatus(u unit) bool {
	brief := len(u.text) < 45 || len(u.text) < 80 && strings.HasPrefix(u.text, "All ")
	return !u.isCode && brief && status().MatchString(u.text)
}

func isLongCode(u unit) bool { return u.isCode && strings.Count(u.text, newLine) >= 3 }
