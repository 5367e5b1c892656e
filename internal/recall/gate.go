package recall

import "math"

// The history's own counts are blended with this many imagined exchanges, in
// which each tier of word has its usual share.
const priorDocs = 300

var priorShare = [...]float64{specific: 0.002, everyday: 0.04, routine: 0.25}

// rarity runs from near 0, for a word found everywhere, to 1 for a specific
// word that one exchange has, whatever the size of the history.
func (rk *ranking) rarity(term int) float64 {
	docs := float64(rk.result.Docs + priorDocs)
	found := float64(max(rk.result.Found[term], 1)) + priorDocs*priorShare[commonness(rk.query.terms[term].Text)]
	return math.Log(docs/found) / math.Log(docs/(1+priorDocs*priorShare[specific]))
}
