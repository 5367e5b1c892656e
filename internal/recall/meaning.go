package recall

import (
	"math"
	"slices"
	"strings"

	"aforesaid/index"
	"aforesaid/internal/plain"
	"aforesaid/internal/semantic"
	"aforesaid/internal/tuning"
)

// Embed returns the vector of a prompt or query, or nil to go by words alone.
// It may wait, so it is never called with a reader of the record held.
type Embed func() *semantic.Question

// fusionDepth is how far down the index's ranking a near memory's score is
// looked up. The index ranks that many in any case.
const fusionDepth = 50

var (
	meaningWeight = tuning.Weight("meaning", 0.3)
	meaningFloor  = tuning.Weight("floor", 0)
	meaningPower  = tuning.Weight("power", 0.5)
	// A memory that no word found must stand out by this much to be a hit at all.
	leastStanding = tuning.Weight("standing", 2.5)
)

// standing is by how many deviations a cosine is above the usual one.
func (rk *ranking) standing(cosine float64) float64 {
	return (cosine - rk.near.Usual) / rk.near.Spread
}

// withNearest returns the first few of the index's hits, and after them up to
// more memories that are near in meaning, each with its score by words.
func (rk *ranking) withNearest(hits []index.Hit, few, more int) []index.Hit {
	pool := slices.Clone(hits[:min(len(hits), few)])
	for _, near := range rk.near.Hits[:min(len(rk.near.Hits), more)] {
		switch at := slices.IndexFunc(hits, func(hit index.Hit) bool { return hit.ID == near.ID }); {
		case at >= few:
			pool = append(pool, hits[at])
		case at < 0 && rk.standing(near.Score) >= leastStanding:
			pool = append(pool, index.Hit{Facts: near.Facts})
		}
	}
	return pool
}

// addMeaning adds to each score by words what its nearness is worth. Fusing
// ranks would let a small model outvote a rare word; this way meaning counts
// for more the less the words have found.
func (rk *ranking) addMeaning(found []candidate) {
	const leaders = 10
	rare := index.IDF(rk.result.Docs, 1)
	best := rare
	var sum, known float64
	for i := range found {
		c := &found[i]
		best = max(best, c.score)
		if c.cosine, c.embedded = rk.near.Similarity(uint32(c.Num)); c.embedded && known < leaders {
			sum, known = sum+rk.standing(c.cosine), known+1
		}
	}
	unit := meaningWeight * rare * math.Pow(best/rare, meaningPower)
	for i, c := range found {
		standing := sum / max(known, 1) // so that one which waits for its vector keeps its place
		if c.embedded {
			standing = rk.standing(c.cosine)
		}
		found[i].score += unit * max(standing-meaningFloor, 0) * rk.weigh(semantic.Facts(c.Listed(), c.Session))
	}
	sinkRepeats(found)
}

// embedded reports whether the prompt's vector stands for that part of it.
func (rk *ranking) embedded(part int) bool {
	const opening = 40
	if rk.near == nil || part == 0 {
		return rk.near != nil
	}
	text := plain.Line(rk.query.parts[part].text)
	return strings.Contains(rk.near.Text, text[:min(len(text), opening)])
}

// judgeWithMeaning is judge for a part that the prompt's vector stands for.
func (rk *ranking) judgeWithMeaning(p part, c candidate) (odds float64, signals []Signal) {
	return rk.judge(p, c)
}
