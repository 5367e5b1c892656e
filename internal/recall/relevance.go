package recall

import (
	"math"
	"slices"
	"strings"

	"aforesaid/internal/text/pattern"
	"aforesaid/internal/text/prose"
)

// The history's own counts are blended with this many imagined exchanges, in
// which each tier of word has its usual share.
const priorDocs = 300

var priorShare = [...]float64{prose.Specific: 0.002, prose.Everyday: 0.04, prose.Routine: 0.25}

// rarity runs from near 0, for a word found everywhere, to 1 for a specific
// word that one exchange has, whatever the size of the history.
func (rk *ranking) rarity(term int) float64 {
	docs := float64(rk.scope + priorDocs)
	found := float64(max(rk.inScope(term), 1)) + priorDocs*priorShare[rk.query.tiers[term]]
	return math.Log(docs/min(found, docs-1)) / math.Log(docs/(1+priorDocs*priorShare[prose.Specific]))
}

// inScope is how many of the memories that may be returned have the term.
func (rk *ranking) inScope(term int) int {
	if admitted := rk.result.Admitted[term]; admitted >= 0 {
		return admitted
	}
	return rk.result.Found[term] * rk.scope / max(rk.result.Docs, 1)
}

// Signal is one reason to believe that a memory is relevant, or not.
type Signal struct {
	Name  string
	Value float64
}

// judge returns the log-odds that c is what a part of the prompt is about, as
// a sum of signals. It returns none where they share no subject. The weights
// are a logistic regression's; docs/measurements.md says on what.
func (rk *ranking) judge(p part, c candidate) (odds float64, signals []Signal) {
	q := rk.query
	if rk.isAnotherError(c) { // the frames of one framework are alike whatever went wrong
		p.terms = slices.DeleteFunc(slices.Clone(p.terms), func(term int) bool { return term >= q.surroundings })
	}
	weight := func(term int) float64 {
		if p.isError { // pasted, but here it is the question
			return rk.rarity(term)
		}
		return rk.rarity(term) * q.terms[term].Weight
	}
	var asked, matched, logLength, familiar, adjacent float64
	var shared [3]int
	for _, term := range p.terms {
		asked += weight(term)
		if length := c.shortestWith[term]; length > 0 {
			matched += weight(term)
			logLength += weight(term) * math.Log(20+float64(min(length, 1500)))
			shared[q.tiers[term]]++
		}
		if q.tiers[term] == prose.Specific && (p.isError || q.terms[term].Weight == 1) {
			familiar = max(familiar, math.Log1p(float64(rk.inScope(term))/float64(rk.scope+priorDocs)/priorShare[prose.Specific]))
		}
	}
	if shared[prose.Specific] == 0 && shared[prose.Everyday] < 2 {
		return math.Inf(-1), nil
	}
	for both := range c.pairs {
		if slices.Contains(p.terms, both[0]) && slices.Contains(p.terms, both[1]) && (q.tiers[both[0]] != prose.Routine || q.tiers[both[1]] != prose.Routine) {
			adjacent += min(weight(both[0]), weight(both[1]))
		}
	}
	signals = []Signal{
		{"share of the prompt matched", 6.2 * (matched/asked - 0.5)},
		{"rare words matched", 1.4 * math.Log((0.3+matched)/2)},
		{"word pairs matched", 1.2 * math.Log((0.3+adjacent)/0.3)},
		{"ranking score", 1.5 * math.Log(0.1+c.byWords/math.Log(2+(float64(rk.result.Docs)+0.5)/1.5))},
		{"names a known subject", 1.15 * min(familiar, 3)},
		// Long texts, many memories and many sentences all breed coincidences.
		{"length of the memory", -2.3 * (logLength/matched - 4.28)},
		{"size of the history", -0.85 * math.Log1p(float64(rk.scope))},
		{"length of the prompt", -1.0 * math.Log(float64(len(q.parts)))},
	}
	if p.seeks {
		signals = append(signals, Signal{"asks, or refers to the past", 1.55})
	}
	if p.isTitle {
		signals = append(signals, Signal{"heads the prompt", 1.65})
	}
	return sumOf(signals), signals
}

func sumOf(signals []Signal) (odds float64) {
	for _, signal := range signals {
		odds += signal.Value
	}
	return odds
}

// isAnotherError reports that the prompt has pasted errors, and that c has little of any.
func (rk *ranking) isAnotherError(c candidate) (another bool) {
	for _, p := range rk.query.parts {
		if !p.isError {
			continue
		}
		var asked, matched float64
		for _, term := range p.terms {
			asked += rk.rarity(term)
			if c.shortestWith[term] > 0 {
				matched += rk.rarity(term)
			}
		}
		another = matched < asked/3
		if !another {
			break
		}
	}
	return another
}

var pastReference = pattern.Lazy(`(?i)\b(?:(?:did|have|had|was|were|has) (?:i|we|you|my|our)\b|` +
	`(?:what|when|why|how|where|which|who)\b[^.?]{0,40}\b(?:did|was|were|has|have)\b|remind|remember|last time|earlier|previously|` +
	`(?:i|we|you) (?:\w+ed|chose|said|set|made|had|built|wrote)\b)|怎么|为什么|什么|如何|之前|上次`)

// seeks reports whether text asks a question or points at earlier work.
func seeks(text string) bool {
	text = text[:min(len(text), 600)]
	return strings.ContainsAny(text, "?？") || pastReference().MatchString(text)
}

// confidence turns log-odds into a number from 0 to 1.
func confidence(odds float64) float64 { return 1 / (1 + math.Exp(-odds)) }
