package recall

import (
	"math"
	"slices"

	"aforesaid/index"
	"aforesaid/internal/base/ablate"
	"aforesaid/internal/text/prose"
)

// How many memories each ranking proposes. Every one is loaded and read, so these set the hook's cost.
const (
	wholePool, partPool     = 4, 2
	subjectPool, threadPool = 2, 5
	nearPool                = 4
)

// leastOfBest returns the share of a ranking's best score that a memory needs to be proposed.
// A brief prompt needs none, since a weak match may overrule a strong one.
func (q *query) leastOfBest() float64 {
	if q.ownTerms <= briefPrompt {
		return 0
	}
	return ablate.Weight("leastOfBest", 0.6)
}

// scores are a memory's or a session's, by the terms of the prompt and by those of its session's subject.
type scores struct{ prompt, subject float64 }

func (s scores) both() float64 { return s.prompt + s.subject }

// spread says how the terms of a prompt and of its session's subject are spread
// over memories and sessions. It comes from the index alone.
type spread struct {
	// seen is set for the terms that the session has in view.
	seen []bool
	// sessions counts, for each term, the earlier sessions that have it.
	sessions []int
	// memories are in the order of their places in the result.
	memories []heldMemory
	// threads has, for each earlier session, its score as one text, and the rarity of the subject's terms that it has.
	threads map[uint32]scores
	// own is the best score by the prompt of a memory in view.
	own float64
	// best and bestThread are the highest scores of an earlier memory and session.
	best, bestThread float64
	// carriedOn are the memories that the session is likeliest to be carrying on from.
	carriedOn []uint32
}

// A heldMemory has some of the terms. Its id is zero unless it may be recalled.
type heldMemory struct {
	id, session uint32
	scores
}

// scoresOf is zero for a memory that has no term.
func (sp spread) scoresOf(memory int64) scores {
	for i := range sp.memories {
		if int64(sp.memories[i].id) == memory {
			return sp.memories[i].scores
		}
	}
	return scores{}
}

func (rk *ranking) spread(s situation) spread {
	holders := rk.result.Holders
	var held uint32
	for _, some := range holders {
		for _, holder := range some {
			held = max(held, holder.Place+1)
		}
	}
	sp := spread{
		seen: make([]bool, len(holders)), sessions: make([]int, len(holders)),
		memories: make([]heldMemory, held),
	}
	own := map[uint32]float64{}
	sessionsOf := make([][]uint32, len(holders))
	var earlier []uint32 // places, as they are met
	for term := range holders {
		ofPrompt := term < rk.query.ownTerms
		sessionsOf[term] = make([]uint32, 0, len(holders[term]))
		for _, holder := range holders[term] {
			score := rk.idf[term] * float64(holder.Strength)
			if s.sees(holder.Session, holder.ID) && holder.ID != s.inFlight && ofPrompt {
				sp.seen[term] = true
				own[holder.ID] += score
				sp.own = max(sp.own, own[holder.ID])
			}
			if !holder.Admitted {
				continue
			}
			sum := &sp.memories[holder.Place]
			if sum.id == 0 {
				sum.id, sum.session, earlier = holder.ID, holder.Session, append(earlier, holder.Place)
			}
			if ofPrompt {
				sum.prompt += score
			} else {
				sum.subject += score
			}
			sp.best = max(sp.best, sum.both())
			sessionsOf[term] = append(sessionsOf[term], holder.Session)
		}
		slices.Sort(sessionsOf[term])
		sessionsOf[term] = slices.Compact(sessionsOf[term])
		sp.sessions[term] = len(sessionsOf[term])
	}
	rk.scoreThreads(&sp, sessionsOf)
	sp.carriedOn = sp.likeliest(earlier, s, rk.query.leastOfBest())
	return sp
}

func (rk *ranking) scoreThreads(sp *spread, sessionsOf [][]uint32) {
	// The commonest term stands for the number of sessions, and the rest keeps a few from seeming rare.
	sessions := 5 + slices.Max(append([]int{0}, sp.sessions...))
	sp.threads = make(map[uint32]scores, 2*sessions)
	for term, holding := range sessionsOf {
		weight := rk.query.terms[term].Weight * index.IDF(sessions, len(holding))
		subject := rk.rarity(term) * flag(term >= rk.query.ownTerms)
		for _, session := range holding {
			if sum := sp.threads[session]; session != 0 {
				sp.threads[session] = scores{sum.prompt + weight, sum.subject + subject}
				sp.bestThread = max(sp.bestThread, sum.prompt+weight)
			}
		}
	}
}

// likeliest favours the memories of recent sessions, and of the same branch.
func (sp spread) likeliest(earlier []uint32, s situation, leastOfBest float64) (ids []uint32) {
	var worths []float64
	for _, at := range earlier {
		memory := sp.memories[at]
		worth := memory.both()
		if session, isRecent := s.recent[memory.session]; isRecent {
			worth *= 1 + 1/math.Sqrt(1+float64(session.since)) + flag(session.onBranch)
		}
		place := len(worths)
		for place > 0 && worth > worths[place-1] {
			place--
		}
		if place < threadPool {
			ids, worths = head(slices.Insert(ids, place, memory.id), threadPool), head(slices.Insert(worths, place, worth), threadPool)
		}
	}
	for len(ids) > 0 && worths[len(ids)-1] < leastOfBest*worths[0] {
		ids = ids[:len(ids)-1]
	}
	return ids
}

// pool lists the memories that are worth reading, each once.
func (rk *ranking) pool(sp spread, wanted int) (pool []index.Hit) {
	add := func(hits ...index.Hit) {
		for _, hit := range hits {
			if !slices.ContainsFunc(pool, func(other index.Hit) bool { return other.ID == hit.ID }) {
				pool = append(pool, hit)
			}
		}
	}
	add(rk.leaders(rk.result.Subsets[0], max(wholePool, wanted))...)
	for at, part := range rk.query.parts[1:] {
		if slices.ContainsFunc(part.terms, func(term int) bool { return rk.query.tiers[term] != prose.Routine }) {
			add(rk.leaders(rk.result.Subsets[at+1], partPool)...)
		}
	}
	add(rk.leaders(rk.result.Hits, subjectPool)...)
	for _, id := range sp.carriedOn {
		add(index.Hit{Facts: index.Facts{ID: id}})
	}
	if rk.near != nil {
		for _, near := range head(rk.near.Hits, nearPool) {
			add(index.Hit{Facts: near.Facts})
		}
	}
	return pool
}

// leaders returns at most the first n hits, and none that is far behind the first.
func (rk *ranking) leaders(hits []index.Hit, n int) []index.Hit {
	least := rk.query.leastOfBest()
	if behind := slices.IndexFunc(hits, func(hit index.Hit) bool { return hit.Score < least*hits[0].Score }); behind >= 0 {
		n = min(n, behind)
	}
	return head(hits, n)
}

func head[T any](all []T, n int) []T { return all[:min(len(all), n)] }
