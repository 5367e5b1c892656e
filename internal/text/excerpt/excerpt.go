// Package excerpt shortens what was said to whole sentences: the opening, which
// usually gives the point, and one passage that bears on a query.
package excerpt

import (
	"slices"
	"strings"

	"aforesaid/internal/text/pattern"
	"aforesaid/internal/text/plain"
	"aforesaid/internal/text/prose"
	"aforesaid/internal/text/words"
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

	status = pattern.Lazy(`(?i)^(?:done|updated|found it|committed successfully|all (?:clean|done|green|set)|(?:\w+ ){0,3}(?:is |are )?complete)[.!:]?$|\b(?:tests?|checks?|lint\w*|build)\b.*\b(?:pass\w*|clean|succeed\w*|green|no issues)\b`)

	concluding = pattern.Lazy(`(?i)\b(?:root cause|the cause|caused by|turn(?:ed|s) out|because|the fix|solution|decided|decision|we chose|went with|instead of|the (?:problem|issue|bug) (?:is|was))\b|原因|修复|决定`)
	pointsBack = pattern.Lazy(`^(?:It|This|That|These|Those|They|So|But|And|Then|Also|However|Instead)\b`)
)

// OfPrompt quotes what a person wrote, on one line.
func OfPrompt(text string, w Wanted) string {
	if len(text) <= w.Width {
		return plain.Line(text)
	}
	all := without(units(prose.BothEnds(text, readBytes)), func(unit) bool { return false })
	if len(all) == 0 { // it is one block of code
		all = []unit{{text: plain.Line(prose.BothEnds(text, readBytes))}}
	}
	return plain.Line(w.choose(all, 0.7))
}

// OfAnswer quotes what an agent concluded. It leaves out its talk of what it is
// about to do, its offers, and what the reader has been told.
func OfAnswer(text string, w Wanted) string {
	all := without(units(prose.BothEnds(text, readBytes)), saysNothing)
	untold := without(all, func(u unit) bool { return w.Told.has(u.text) })
	// "Done." is worth quoting only if nothing else was said.
	if slices.ContainsFunc(all, func(u unit) bool { return !isStatus(u) && !u.introduces }) {
		untold = without(untold, isStatus)
	}
	return w.choose(untold, 0.3)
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
func isStatus(u unit) bool { return !u.isCode && len(u.text) < 45 && status().MatchString(u.text) }

// choose takes the best passage. One at the very start is worth startBonus more,
// where one that has all the query's terms is worth 1 more.
func (w Wanted) choose(all []unit, startBonus float64) string {
	if len(all) == 0 || w.Width <= 0 {
		return ""
	}
	if whole := join(all); len(whole) <= w.Width {
		return whole
	}
	found := make([][]words.Token, len(all))
	for at, u := range all {
		found[at] = Matches(u.text, w.Weights)
	}
	from, to := w.bestPassage(all, found, w.Width, startBonus)
	if to == 0 {
		return w.cut(all, found)
	}
	// The opening comes first, if it is brief and the passage has room for it.
	opening := all[:1+slices.IndexFunc(all, func(u unit) bool { return !u.introduces })]
	if size := len(join(opening)) + (unit{}).size(); from >= len(opening) && size <= w.Width*2/5 && !opening[len(opening)-1].isCode {
		if start, end := w.bestPassage(all[from:], found[from:], w.Width-size, 0.1); end > 0 {
			passage := slices.Clone(all[from+start : from+end])
			if passage[0].bullet != "" { // after the opening, it would seem to be an item of that
				return join(all[from:to])
			}
			passage[0].follows = passage[0].follows && from+start == len(opening)
			return join(slices.Concat(opening, passage))
		}
	}
	return join(all[from:to])
}

// bestPassage returns the range of units that is worth most, or an empty one if none fits.
func (w Wanted) bestPassage(all []unit, found [][]words.Token, width int, startBonus float64) (from, to int) {
	total := w.weightOf(slices.Concat(found...)) + 1e-9
	best := 0.0
	for start := range all {
		end := start
		for size := 0; end < len(all); end++ {
			if size += all[end].size(); size-(unit{}).size() > width {
				break
			}
		}
		for end > start && all[end-1].introduces {
			end--
		}
		if end == start {
			continue
		}
		text := join(all[start:end])
		worth := 1 + w.weightOf(slices.Concat(found[start:end]...))/total + 0.5*float64(len(text))/float64(width) - 0.1*float64(start)/float64(len(all))
		switch first := all[start]; {
		case start == 0:
			worth += startBonus
		case first.isCode, !first.opens && pointsBack().MatchString(first.text):
			worth -= 0.3
		case first.bullet != "", !first.opens: // what it belongs to would be missing
			worth -= 0.2
		case first.introduces:
			worth += 0.05
		}
		if w.Weights != nil && concluding().MatchString(text) {
			worth += 0.2
		}
		if worth > best {
			best, from, to = worth, start, end
		}
	}
	// A sentence that is too long to quote whole may be the only one to the point.
	if held := w.weightOf(slices.Concat(found[from:to]...)); slices.ContainsFunc(found, func(f []words.Token) bool { return w.weightOf(f) > 3*held+total/3 }) {
		return 0, 0
	}
	return from, to
}

// cut is the last resort: part of the sentence that matches best.
func (w Wanted) cut(all []unit, found [][]words.Token) string {
	best := 0
	for at := range all {
		if w.weightOf(found[at]) > w.weightOf(found[best]) {
			best = at
		}
	}
	core, _ := Densest(found[best], w.Weights, w.Width*2/3)
	return plain.Cut(prose.Passage(all[best].text, core, w.Width-2*len("… ")), w.Width)
}

// weightOf sums the weights of the distinct terms.
func (w Wanted) weightOf(tokens []words.Token) (sum float64) {
	seen := map[string]bool{}
	for _, token := range tokens {
		if !seen[token.Term] {
			seen[token.Term] = true
			sum += w.Weights[token.Term]
		}
	}
	return sum
}
