package recall

import (
	"cmp"
	"slices"
	"strings"

	"aforesaid/internal/text/plain"
	"aforesaid/internal/text/prose"
	"aforesaid/internal/text/words"
)

// sentence is one unit that may be quoted.
type sentence struct {
	text  string
	found []words.Token
	// prior is its worth whatever the query: a conclusion has some, filler less than none.
	prior  float64
	chosen bool
}

var (
	concluding = []string{"root cause", "the cause", "caused by", "turned out", "turns out", "because", "the fix", "fixed", "solution", "solved",
		"resolved", "decided", "decision", "conclusion", "we chose", "we'll use", "went with", "instead", "so the", "so we", "so i ", "must ", "never ", "always ",
		"the problem", "the issue", "the bug", "原因", "修复", "决定"}
	filler = []string{"let me", "i'll ", "i will ", "i'm going to", "let's ", "now i", "now let", "i’ll ", "i’m ", "i need to", "first, i", "sure", "certainly", "absolutely", "of course", "great",
		"perfect", "feel free", "would you like", "do you want", "want me to", "if you have any", "if you need", "if you want", "here's", "here is", "hope "}
)

// extract returns the sentences of texts that best answer the query, in their
// own order and in at most width bytes. An answer's conclusions, and its last
// words, count even where they repeat none of the query's.
func extract(texts []string, weights map[string]float64, width int, answer bool) string {
	if whole := strings.Join(texts, " "); len(whole) <= width {
		return plain.Line(whole)
	}
	all := splitForQuoting(texts, weights, answer)
	var total float64
	covered := map[string]float64{}
	for _, s := range all {
		for _, token := range s.found {
			if covered[token.Term] == 0 {
				covered[token.Term], total = 1, total+weights[token.Term]
			}
		}
	}
	const gap, shortest = len(" … "), 40
	for room := width; room >= shortest; {
		best, bestWorth := -1, 0.0
		for at, s := range all {
			if s.chosen || len(s.text) > room && room < width/2 {
				continue
			}
			worth := s.prior + s.relevance(weights, covered)/cmp.Or(total, 1)
			if at > 0 && all[at-1].chosen { // what follows a match often says what came of it
				worth += 0.15
			}
			if worth > bestWorth || best < 0 && room == width {
				best, bestWorth = at, worth
			}
		}
		if best < 0 {
			break
		}
		s := &all[best]
		if fit := room - 2*gap; len(s.text) > room {
			core, _ := densest(s.found, weights, fit*2/3)
			s.text = prose.Passage(s.text, core, fit)
		}
		for _, token := range s.found {
			covered[token.Term] = 0.3 // saying it again is worth less
		}
		s.chosen, room = true, room-len(s.text)-gap
	}
	return joinChosen(all)
}

func (s sentence) relevance(weights, covered map[string]float64) (sum float64) {
	for at, token := range s.found {
		if !slices.ContainsFunc(s.found[:at], func(t words.Token) bool { return t.Term == token.Term }) {
			sum += weights[token.Term] * covered[token.Term]
		}
	}
	return sum
}

func splitForQuoting(texts []string, weights map[string]float64, answer bool) (all []sentence) {
	const mostTexts, mostMatches = 12, 60
	texts = texts[max(0, len(texts)-mostTexts):]
	for at, text := range texts {
		last, fenced, first := at == len(texts)-1, false, len(all)
		for line := range strings.Lines(prose.BothEnds(text, examinedBytes/len(texts)*2)) {
			line = strings.TrimSpace(line)
			if strings.HasPrefix(line, "```") {
				fenced = !fenced
				continue
			}
			for _, said := range prose.Sentences(line) {
				if said == "" {
					continue
				}
				s := sentence{text: said, found: matches(said, weights)}
				s.found = s.found[:min(len(s.found), mostMatches)]
				switch {
				case fenced, len(said) < 25, line[0] == '#', line[0] == '|', strings.HasPrefix(line, "::"):
					s.prior = -0.15
				case answer:
					s.prior = answerPrior(said, last)
				}
				all = append(all, s)
			}
		}
		if !answer && first < len(all) {
			all[first].prior += 0.1
		}
	}
	// The last two real sentences of an answer usually sum it up.
	for at, left := len(all)-1, 2; answer && at >= 0 && left > 0; at-- {
		if all[at].prior >= 0 {
			all[at].prior += 0.15 * float64(left)
			left--
		}
	}
	return all
}

func answerPrior(text string, inLastReply bool) (prior float64) {
	lower := strings.ToLower(text)
	if strings.HasSuffix(text, "?") || slices.ContainsFunc(filler, func(start string) bool { return strings.HasPrefix(lower, start) }) {
		return -0.4
	}
	if slices.ContainsFunc(concluding, func(cue string) bool { return strings.Contains(lower, cue) }) {
		prior += 0.35
	}
	if strings.HasSuffix(text, ":") { // it only introduces what follows
		prior -= 0.2
	}
	if inLastReply {
		prior += 0.05
	}
	return prior
}

func joinChosen(all []sentence) string {
	var out strings.Builder
	for at, s := range all {
		if !s.chosen {
			continue
		}
		if at > 0 && !all[at-1].chosen && !strings.HasPrefix(s.text, "…") {
			out.WriteString("… ")
		}
		out.WriteString(s.text + " ")
	}
	return plain.Line(out.String())
}
