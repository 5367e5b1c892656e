package recall

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"aforesaid/index"
	"aforesaid/internal/base/ablate"
	"aforesaid/internal/recall/vectors"
	"aforesaid/internal/store"
	"aforesaid/internal/text/prose"
	"aforesaid/internal/text/words"
)

// otherProjects favours the current project when all are searched.
const otherProjects = 0.75

var pairWeight = ablate.Weight("pairs", 0.2)

// ranking is one query's work: what the index proposed, and the memories
// loaded so far.
type ranking struct {
	view   store.View
	query  *query
	result index.Result
	// scope is the number of memories that could have been proposed.
	scope int
	// idf is of each term, times its weight in the query.
	idf    []float64
	detail store.Detail
	loaded map[uint32]*match
	// weigh is the request's, and near is nil where the query has no vector.
	weigh func(index.Facts) float64
	near  *vectors.Neighbours
}

// candidate is a memory with its score for one part of the query.
type candidate struct {
	*match
	score float64
}

// propose asks the index, and the vectors if there is a question. request needs no terms.
func (r *Reader) propose(v store.View, q *query, question *vectors.Question, request index.Query, detail store.Detail) (*ranking, error) {
	request.Terms = q.terms
	wanted := request.Limit
	if question != nil {
		request.Limit = max(wanted, fusionDepth)
	}
	if periods := q.periods(time.Now()); len(periods) > 0 {
		weigh := request.Weigh
		request.Weigh = func(doc index.Facts) float64 {
			if slices.ContainsFunc(periods, func(p period) bool { return p.from <= doc.Time && doc.Time <= p.to }) {
				return weigh(doc) * (1 + dateBoost)
			}
			return weigh(doc)
		}
	}
	result, err := r.index.Search(request)
	if err != nil {
		return nil, err
	}
	rk := &ranking{view: v, query: q, result: result, scope: result.Docs, detail: detail, loaded: map[uint32]*match{}, weigh: request.Weigh}
	if question != nil {
		rk.near = question.Nearest(wanted, request.Projects, request.Weigh)
	}
	for i, term := range q.terms {
		rk.idf = append(rk.idf, term.Weight*index.IDF(result.Docs, result.Found[i]))
	}
	return rk, nil
}

// periods leaves out the dates in pasted logs.
func (q *query) periods(now time.Time) []period {
	const longest = 2000
	return namedPeriods(prose.BothEnds(q.prose, longest), now)
}

// refine loads the hits that still exist and have the phrases, adds what adjacent words are worth and
// if asked what meaning is, and returns them best first with copies collapsed.
func (rk *ranking) refine(ctx context.Context, hits []index.Hit, terms []int, byMeaning bool) ([]candidate, error) {
	if err := rk.load(ctx, hits); err != nil {
		return nil, err
	}
	var found []candidate
	holders := map[pair]int{}
	for _, hit := range hits {
		m := rk.loaded[hit.ID]
		// The vectors may lag behind the database, which has the last word on a memory's project.
		if m.Num != 0 && (!byMeaning || rk.weight(m.Memory) > 0) {
			if m.Undone { // which the index does not know
				hit.Score *= retiredWeight
			}
			found = append(found, candidate{match: m, score: hit.Score})
			for both := range m.pairs {
				holders[both]++
			}
		}
	}
	for i, c := range found {
		var bonus float64
		for both, count := range c.pairs {
			if slices.Contains(terms, both[0]) && slices.Contains(terms, both[1]) {
				bonus += rk.pairIDF(both, holders[both]) * float64(count) / (float64(count) + 1.2)
			}
		}
		// Rounding keeps the order of a map's sums from deciding a tie.
		found[i].score += pairWeight * float64(float32(bonus)) * min(weightOf(c.Memory), 1)
	}
	liftNotes(found, terms)
	if byMeaning {
		rk.addMeaning(found)
	}
	sortByScore(found)
	var distinct []candidate
	for _, c := range found {
		distinct = collapse(distinct, c)
	}
	return distinct, nil
}

func sortByScore(found []candidate) {
	slices.SortStableFunc(found, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
}

// pairIDF estimates how rare a pair is, since the index holds none: the more
// candidates have it, the nearer it is to being as common as its rarer word.
func (rk *ranking) pairIDF(both pair, holders int) float64 {
	rarer := min(rk.result.Found[both[0]], rk.result.Found[both[1]])
	share := float64(holders) / float64(max(len(rk.loaded), 1))
	weight := min(rk.query.terms[both[0]].Weight, rk.query.terms[both[1]].Weight)
	return weight * index.IDF(rk.result.Docs, max(holders, int(share*float64(rarer))))
}

// load has a second core examine each memory while the next is read.
func (rk *ranking) load(ctx context.Context, hits []index.Hit) error {
	unexamined := make(chan *match, len(hits))
	examine := func() {
		for m := range unexamined {
			m.examine(rk.query)
		}
	}
	var helper sync.WaitGroup
	helper.Go(examine)
	defer helper.Wait()
	defer examine()
	defer close(unexamined)
	for _, hit := range hits {
		if rk.loaded[hit.ID] == nil {
			m, err := rk.memory(hit.ID)
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			rk.loaded[hit.ID] = &match{Memory: m}
			unexamined <- rk.loaded[hit.ID]
		}
	}
	return nil
}

// memory loads of a long memory only its outline and the chunk that matches best, and leaves
// out long encoded data, which every later step would read again. A phrase may be anywhere.
func (rk *ranking) memory(id uint32) (store.Memory, error) {
	if len(rk.query.phrases) > 0 {
		return rk.view.Memory(int64(id), rk.detail)
	}
	m, err := rk.view.Extract(int64(id), rk.detail, store.Outline.With(int(rk.result.BestChunk[id])))
	for i, entry := range m.Entries {
		if len(entry.Text) >= words.LongEncoded {
			m.Entries[i].Text = words.WithoutEncoded(entry.Text)
		}
	}
	return m, err
}

// weights gives each term's worth, for choosing what to show.
func (rk *ranking) weights() map[string]float64 {
	weights := make(map[string]float64, len(rk.idf))
	for i, term := range rk.query.terms {
		weights[term.Text] = rk.idf[i]
	}
	return weights
}

// partWeights is weights with the other parts of the query made light.
func (rk *ranking) partWeights(part int) map[string]float64 {
	weights := rk.weights()
	for at, term := range rk.query.terms {
		if !slices.Contains(rk.query.parts[part].terms, at) || rk.query.tiers[at] == prose.Routine {
			weights[term.Text] /= 4
		}
	}
	return weights
}

// collapse adds c unless it is a copy of one there already. The original
// stands for its copies, unless the fork went on where the original stopped.
func collapse(found []candidate, c candidate) []candidate {
	at := slices.IndexFunc(found, func(other candidate) bool { return areCopies(c.Memory, other.Memory) })
	if at < 0 {
		return append(found, c)
	}
	if longer := cmp.Or(c.Chunks-found[at].Chunks, len(c.Entries)-len(found[at].Entries)); longer > 0 || longer == 0 && !c.Duplicate && !c.MarkedCopy {
		found[at].match = c.match
	}
	return found
}

// areCopies is false for forks that answered one prompt differently.
func areCopies(a, b store.Memory) bool {
	related := a.Origin != "" && a.Origin == b.Origin || a.MessageID != "" && a.MessageID == b.MessageID || a.MarkedCopy || b.MarkedCopy
	shared := min(len(a.Entries), len(b.Entries))
	if a.Partial || b.Partial { // only their openings are sure to be in the same places
		shared = min(shared, 1)
	}
	return related && slices.EqualFunc(a.Entries[:shared], b.Entries[:shared], func(x, y store.Entry) bool {
		return x.Role == y.Role && x.Input == y.Input && (x.Role == store.RoleTool || x.Text == y.Text)
	})
}

func projectWeight(own int64, only bool) func(index.Facts) float64 {
	return func(doc index.Facts) float64 {
		switch {
		case int64(doc.Project) == own:
			return 1
		case only:
			return 0
		case own == 0:
			return 1
		}
		return otherProjects
	}
}
