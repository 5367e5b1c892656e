package excerpt

import (
	"slices"
	"strings"

	"aforesaid/internal/text/plain"
	"aforesaid/internal/text/prose"
	"aforesaid/internal/text/words"
)

// newLine indents a quotation's further lines, so that none can pass for a line of our own.
const newLine = "\n    "

// gap marks where something was left out.
const gap = " …"

// A selection is the units that are to be quoted. None is taken without those that it needs.
type selection struct {
	Wanted
	all   []unit
	taken []bool
	// found has the query's terms in each unit.
	found [][]words.Token
}

// choose quotes the opening, which usually gives the point, then the passage that
// bears most on the query or that isTelling picks, then what follows the opening.
func (w Wanted) choose(all []unit, isTelling func(string) bool) string {
	opening := slices.IndexFunc(all, func(u unit) bool { return !u.introduces })
	if opening < 0 || w.Width <= 0 {
		return ""
	}
	s := selection{Wanted: w, all: all, taken: make([]bool, len(all))}
	if s.take(0, len(all), w.Width) {
		return s.String()
	}
	for _, u := range all {
		s.found = append(s.found, Matches(u.text, w.Weights))
	}
	if first := all[opening]; first.bullet == "" && !first.isCode { // one item says little by itself
		s.takeAround(opening, w.Width*3/5, lineOf)
	}
	best, worth := s.best(isTelling)
	// A sentence that is too long to quote whole may be the only one to the point.
	if best >= 0 && !s.takeAround(best, w.Width, sectionOf, blockOf, itemOf, lineOf) && worth > 0.6 && !all[best].isCode {
		return s.alone(best)
	}
	s.fill()
	if !slices.Contains(s.taken, true) {
		return s.alone(opening)
	}
	return s.String()
}

// take adds a range of units, with all that they need, if the quotation then fits in width.
func (s *selection) take(from, to, width int) bool {
	before := slices.Clone(s.taken)
	for to > from && s.all[to-1].introduces {
		to--
	}
	for at := from; at < to; at++ {
		for need := at; need >= 0 && !s.taken[need]; need = s.all[need].needs {
			s.taken[need] = true
		}
	}
	fits := len(s.String()) <= width
	if !fits {
		s.taken = before
	}
	return fits
}

// takeAround takes the first of those parts around a unit that fits, or else the unit alone.
func (s *selection) takeAround(at, width int, parts ...func(unit) int) bool {
	for _, partOf := range parts {
		if from, to := s.extent(at, partOf); s.take(from, to, width) {
			return true
		}
	}
	return s.take(at, at+1, width)
}

func sectionOf(u unit) int { return u.section }
func blockOf(u unit) int   { return u.block }
func itemOf(u unit) int    { return u.item }
func lineOf(u unit) int    { return u.line }

// extent returns the range of units that are in the same part as one.
func (s *selection) extent(at int, partOf func(unit) int) (from, to int) {
	from, to = at, at+1
	for from > 0 && partOf(s.all[from-1]) == partOf(s.all[at]) {
		from--
	}
	for to < len(s.all) && partOf(s.all[to]) == partOf(s.all[at]) {
		to++
	}
	return from, to
}

// best returns the unit that adds most, or -1 if none adds enough. Its worth is
// its share of the query's terms in the text, where those quoted already count for little.
func (s *selection) best(isTelling func(string) bool) (best int, worth float64) {
	const least, telling, repeated = 0.3, 0.31, 0.2
	if s.Weights == nil {
		return -1, 0
	}
	total := weightOf(slices.Concat(s.found...), s.Weights) + 1e-9
	weights := map[string]float64{}
	for at, tokens := range s.found {
		for _, token := range tokens {
			if s.taken[at] {
				weights[token.Term] = repeated * s.Weights[token.Term]
			} else if _, known := weights[token.Term]; !known {
				weights[token.Term] = s.Weights[token.Term]
			}
		}
	}
	best, worth = -1, least
	for at, u := range s.all {
		if s.taken[at] || u.introduces || u.isCode && len(u.text) > s.Width/2 {
			continue
		}
		tokens := s.found[at]
		if u.needs >= 0 { // a heading may name what its text only describes
			tokens = slices.Concat(tokens, s.found[u.needs])
		}
		adds := weightOf(tokens, weights) / total
		if !u.isCode && isTelling(u.text) {
			adds += telling
		}
		if adds > worth {
			best, worth = at, adds
		}
	}
	return best, worth
}

// fill goes on from the start, by whole lists and paragraphs. It takes a part
// of one only while the quotation has little else.
func (s *selection) fill() {
	for at := 0; at < len(s.all); {
		_, to := s.extent(at, blockOf)
		if s.take(at, to, s.Width) {
			at = to
			continue
		}
		if len(s.String()) > s.Width/2 {
			return
		}
		for at < to && s.takeAround(at, s.Width, itemOf) {
			at++
		}
		return
	}
}

// alone quotes one unit and nothing else. Of one that is too long, it quotes the part that matches best.
func (s *selection) alone(at int) string {
	text := plain.Line(s.all[at].text)
	core, _ := Densest(Matches(text, s.Weights), s.Weights, s.Width*2/3)
	return plain.Cut(prose.Passage(text, core, s.Width-2*len(gap)), s.Width)
}

// String keeps the units' lines and lists, and marks the gaps, and a list or paragraph that goes on.
func (s *selection) String() string {
	var out strings.Builder
	last := -1
	for at, u := range s.all {
		if !s.taken[at] {
			continue
		}
		if last >= 0 && (last < at-1 || u.afterGap) {
			out.WriteString(gap)
		}
		if last >= 0 && u.line != s.all[last].line || last < 0 && u.bullet != "" {
			out.WriteString(newLine)
		} else if last >= 0 {
			out.WriteString(" ")
		}
		out.WriteString(u.bullet)
		out.WriteString(u.text)
		last = at
	}
	if last >= 0 && last+1 < len(s.all) && s.all[last+1].block == s.all[last].block {
		out.WriteString(gap)
	}
	return out.String()
}

// weightOf sums the weights of the distinct terms.
func weightOf(tokens []words.Token, weights map[string]float64) (sum float64) {
	seen := map[string]bool{}
	for _, token := range tokens {
		if !seen[token.Term] {
			seen[token.Term] = true
			sum += weights[token.Term]
		}
	}
	return sum
}
