package recall

import (
	"context"
	"math"
	"slices"
	"strings"

	"aforesaid/index"
	"aforesaid/internal/base/ablate"
	"aforesaid/internal/base/kinds"
	"aforesaid/internal/recall/indexer"
	"aforesaid/internal/recall/odds"
	"aforesaid/internal/recall/vectors"
	"aforesaid/internal/store"
	"aforesaid/internal/text/plain"
	"aforesaid/internal/text/prose"
)

// embed returns the vector of a prompt or query, or nil to go by words alone.
// It may wait, so it is never called inside a view of the database.
func (r *Reader) embed(ctx context.Context, request vectors.Request, gistBytes int) (*vectors.Question, vectors.Mode) {
	if request.Settings.Embedder == "none" {
		return nil, ""
	}
	request.Gist = func(text string) string { return Gist(text, gistBytes) }
	return r.vectors.Ask(ctx, request)
}

// fusionDepth is how far down the index's ranking a near memory's score is
// looked up. The index ranks that many in any case.
const fusionDepth = 50

// meaningWeight is what one deviation of nearness is worth, against a word that one memory has.
var meaningWeight = ablate.Weight("meaning", 0.25)

const (
	// A memory that no word found must stand out by this much to be a hit at all.
	leastZScore = 2.0
	// An exchange of fewer bytes, such as "thanks, that works", is near to too much.
	substantialBytes = 200
)

// zScore is by how many deviations a cosine is above the usual one.
func (rk *ranking) zScore(cosine float64) float64 {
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
		case at < 0 && rk.zScore(near.Score) >= leastZScore:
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
		c.cosine, c.embedded = rk.near.Similarity(uint32(c.Num))
		if c.embedded && known < leaders {
			sum, known = sum+rk.zScore(c.cosine), known+1
		}
	}
	unit := meaningWeight * math.Sqrt(best*rare)
	for i, c := range found {
		zScore := sum / max(known, 1) // so that one which waits for its vector keeps its place
		if c.embedded {
			zScore = rk.zScore(c.cosine)
		}
		found[i].score += unit * max(zScore, 0) * substance(c.Memory) * rk.weight(c.Memory)
	}
	sinkRepeats(found)
}

func (rk *ranking) weight(m store.Memory) float64 {
	return rk.weigh(indexer.Facts(m.Heading(), m.Session))
}

func substance(m store.Memory) float64 {
	size := 0
	for _, entry := range m.Entries {
		size += len(entry.Text)
	}
	if m.Kind != kinds.Exchange || size >= substantialBytes {
		return 1
	}
	return math.Sqrt(float64(size) / substantialBytes)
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

// withMeaning adds to out how near c is to a part of the prompt that its vector stands for.
func (rk *ranking) withMeaning(out odds.Measures, p part, c *match) odds.Measures {
	const decoyMargin = 1.5
	zScore, nearest := rk.zScore(c.cosine), c.cosine
	if len(rk.near.Hits) > 0 {
		nearest = max(nearest, rk.near.Hits[0].Score)
	}
	subjects := 0
	for _, term := range p.terms {
		if rk.query.tiers[term] != prose.Routine {
			subjects++
		}
	}
	if out == nil {
		out = odds.Measures{odds.Seeks: flag(p.seeks)}
	}
	out[odds.Embedded] = 1
	out[odds.Near] = zScore
	out[odds.OtherNearer] = rk.zScore(nearest) - zScore
	out[odds.NearToRoutine] = max(rk.zScore(rk.near.Decoy)+decoyMargin-zScore, 0)
	out[odds.FewWords] = 1 / float64(max(subjects, 1))
	out[odds.SmallTalk] = flag(isSmallTalk(c.Memory))
	return out
}

// isSmallTalk reports a brief exchange that a chore opened.
func isSmallTalk(m store.Memory) bool {
	return substance(m) < 1 && len(m.Entries) > 0 && parseQuery(m.Entries[0].Text).isChore()
}
