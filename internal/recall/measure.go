package recall

import (
	"maps"
	"math"
	"slices"

	"aforesaid/index"
	"aforesaid/internal/project"
	"aforesaid/internal/recall/odds"
	"aforesaid/internal/store"
	"aforesaid/internal/text/plain"
	"aforesaid/internal/text/prose"
	"aforesaid/internal/text/words"
)

// The history's own counts are blended with this many imagined exchanges, in
// which each tier of word has its usual share.
const priorDocs = 300

var priorShare = [...]float64{prose.Specific: 0.002, prose.Everyday: 0.04, prose.Routine: 0.25}

// largestJudged is a few times the largest history that the weights were fitted on. The measures
// that fall with size would go on falling, until nothing in a large history seemed likely.
const largestJudged = 10_000

// sampled returns a count as it would be in a sample of the history that has at most that size.
func (rk *ranking) sampled(count int) float64 {
	return float64(count) * min(1, largestJudged/float64(max(rk.scope, 1)))
}

// rarity runs from near 0, for a word found everywhere, to 1 for a specific
// word that one exchange has, whatever the size of the history.
func (rk *ranking) rarity(term int) float64 {
	docs := rk.sampled(rk.scope) + priorDocs
	found := max(rk.sampled(rk.inScope(term)), 1) + priorDocs*priorShare[rk.query.tiers[term]]
	return math.Log(docs/min(found, docs-1)) / math.Log(docs/(1+priorDocs*priorShare[prose.Specific]))
}

// inScope is how many of the memories that may be returned have the term.
func (rk *ranking) inScope(term int) int {
	if admitted := rk.result.Admitted[term]; admitted >= 0 {
		return admitted
	}
	return rk.result.Found[term] * rk.scope / max(rk.result.Docs, 1)
}

func flag(is bool) float64 {
	if is {
		return 1
	}
	return 0
}

func ratio(a, b float64) float64 {
	if b == 0 {
		return 0
	}
	return a / b
}

// A measurer gathers the evidence on the memories that are proposed for one prompt.
type measurer struct {
	*ranking
	situation
	spread
	// ofPrompt is the same for every memory.
	ofPrompt odds.Measures
}

func (rk *ranking) measurer(s situation) *measurer {
	opening := plain.Head(rk.query.prose, cueBytes)
	return &measurer{rk, s, rk.spread(s), odds.Measures{
		odds.FirstPrompt:   flag(s.turns == 0),
		odds.Turns:         math.Log1p(float64(s.turns)),
		odds.NamesWork:     flag(workReference().MatchString(opening)),
		odds.NamesTrouble:  flag(trouble().MatchString(opening)),
		odds.Delivers:      flag(delivering().MatchString(opening)),
		odds.OnWorkBranch:  flag(s.branch != ""),
		odds.PromptLength:  math.Log(float64(len(rk.query.parts))),
		odds.SizeOfHistory: math.Log1p(rk.sampled(rk.scope)),
	}}
}

func (m *measurer) evidence(c *match, own scores) odds.Evidence {
	e := odds.Evidence{Overall: maps.Clone(m.ofPrompt)}
	m.measureStanding(c, e.Overall)
	m.measureSubject(c, own, e.Overall)
	for at := range m.query.parts {
		part := m.measureWords(at, c)
		if c.embedded && m.embedded(at) {
			part = m.withMeaning(part, m.query.parts[at], c)
		}
		e.Parts = append(e.Parts, part)
	}
	return e
}

// measureStanding measures how c stands to the session, whatever the prompt says.
func (m *measurer) measureStanding(c *match, out odds.Measures) {
	const oldest = 60 * 24 // in hours: past this, a memory is no less likely to help
	edited := map[string]bool{}
	for _, e := range c.Entries {
		if e.Action == store.ActionEdit {
			for _, file := range e.Files() {
				edited[file] = true
			}
		}
	}
	sameBranch := m.branch != "" && (c.Branch == m.branch || m.recent[uint32(c.Session)].onBranch)
	out[odds.Age] = math.Log1p(min(max(m.now.Sub(c.Time).Hours(), 0), oldest))
	out[odds.Edits] = math.Log1p(float64(len(edited)))
	out[odds.SameBranch] = flag(sameBranch)
	out[odds.OtherBranch] = flag(!sameBranch && project.IsWorkBranch(c.Branch))
	out[odds.Compacted] = flag(c.Session != 0 && uint32(c.Session) == m.session)
}

// measureSubject measures how c, and its session as a whole, match the prompt and the turns before it.
func (m *measurer) measureSubject(c *match, own scores, out odds.Measures) {
	q := m.query
	inRequest, inAnswer := q.termsIn(plain.Head(c.Prompt(), 400)), q.termsIn(plain.Head(c.Answer(), 3000))
	var asked, answered, rare, subject, branch, branchSaid float64
	for term := range q.ownTerms {
		weight := q.terms[term].Weight
		asked += weight * m.rarity(term)
		answered += weight * m.rarity(term) * flag(inAnswer[term])
		if q.tiers[term] == prose.Specific && (inRequest[term] || inAnswer[term]) {
			rare += weight / max(m.sampled(m.sessions[term]), 1)
		}
	}
	for term, inBranch := range q.termsIn(m.branch) {
		subject += m.rarity(term) * flag(term >= q.ownTerms)
		branch += m.rarity(term) * flag(inBranch)
		branchSaid += m.rarity(term) * flag(inBranch && (inRequest[term] || inAnswer[term]))
	}
	thread := m.threads[uint32(c.Session)]
	out[odds.RareWords] = math.Log(0.2 + rare)
	out[odds.InAnswer] = ratio(answered, asked)
	out[odds.BranchWords] = ratio(branchSaid, branch)
	out[odds.WithSession] = ratio(own.both(), m.best)
	out[odds.BeyondSession] = ratio(own.prompt, own.prompt+m.own)
	out[odds.ThreadMatch] = ratio(thread.prompt, m.bestThread)
	out[odds.ThreadSubject] = ratio(thread.subject, subject)
}

// termsIn reports, for each term, whether text has it.
func (q *query) termsIn(text string) []bool {
	has := make([]bool, len(q.terms))
	q.finder.Each(text, func(token words.Token) {
		if term, wanted := q.position[token.Term]; wanted {
			has[term] = true
		}
	})
	return has
}

// measureWords measures how c matches one part of the prompt. It returns nil where they share no subject.
func (m *measurer) measureWords(at int, c *match) odds.Measures {
	q, p := m.query, m.query.parts[at]
	if m.isAnotherError(c) { // the frames of one framework are alike whatever went wrong
		p.terms = slices.DeleteFunc(slices.Clone(p.terms), func(term int) bool { return term >= q.surroundings })
	}
	weight := func(term int) float64 {
		if p.isError { // pasted, but here it is the question
			return m.rarity(term)
		}
		return m.rarity(term) * q.terms[term].Weight
	}
	var asked, matched, logLength, familiar, adjacent, seen float64
	var shared [3]int
	for _, term := range p.terms {
		asked += weight(term)
		seen += weight(term) * flag(m.seen[term])
		if length := c.shortestWith[term]; length > 0 {
			matched += weight(term)
			logLength += weight(term) * math.Log(20+float64(min(length, 1500)))
			shared[q.tiers[term]]++
		}
		if q.tiers[term] == prose.Specific && (p.isError || q.terms[term].Weight == 1) {
			familiar = max(familiar, math.Log1p(float64(m.inScope(term))/float64(m.scope+priorDocs)/priorShare[prose.Specific]))
		}
	}
	if shared[prose.Specific] == 0 && shared[prose.Everyday] < 2 {
		return nil
	}
	for both := range c.pairs {
		if slices.Contains(p.terms, both[0]) && slices.Contains(p.terms, both[1]) && (q.tiers[both[0]] != prose.Routine || q.tiers[both[1]] != prose.Routine) {
			adjacent += min(weight(both[0]), weight(both[1]))
		}
	}
	hits, oneWord := m.result.Subsets[at], index.IDF(int(m.sampled(m.result.Docs)), 1)
	score := 0.8 * hitScore(hits, len(hits)-1) // a guess, for a memory that ranks below them all
	if place := slices.IndexFunc(hits, func(hit index.Hit) bool { return int64(hit.ID) == c.Num }); place >= 0 {
		score = hits[place].Score
	}
	return odds.Measures{
		odds.IsOrdinary:   flag(!p.isQuestion && !p.isError),
		odds.IsQuestion:   flag(p.isQuestion),
		odds.IsError:      flag(p.isError),
		odds.Share:        matched / asked,
		odds.Matched:      math.Log(0.3 + matched),
		odds.Score:        math.Log(0.1 + score/oneWord),
		odds.Pairs:        math.Log1p(adjacent / 0.3),
		odds.Specific:     flag(shared[prose.Specific] > 0),
		odds.Familiar:     min(familiar, 3),
		odds.MemoryLength: logLength / matched,
		odds.OfBest:       ratio(score, hitScore(hits, 0)),
		odds.Lead:         min(score/(hitScore(hits, ranked-1)+0.1*oneWord), 4),
		odds.Seen:         seen / asked,
		odds.Seeks:        flag(p.seeks),
		odds.IsTitle:      flag(p.isTitle),
	}
}

func hitScore(hits []index.Hit, place int) float64 {
	if place < 0 || place >= len(hits) {
		return 0
	}
	return hits[place].Score
}

// isAnotherError reports that the prompt has pasted errors, and that c has little of any.
func (rk *ranking) isAnotherError(c *match) (another bool) {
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
