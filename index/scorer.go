package index

import (
	"cmp"
	"slices"
	"sync"

	"aforesaid/internal/base/ablate"
)

var (
	saturation   = float32(ablate.Weight("k1", 1.2))
	lengthEffect = float32(ablate.Weight("b", 0.75))
	partWeight   = [parts]float32{
		promptPart:  1,
		replyPart:   float32(ablate.Weight("reply", 0.25)),
		actionsPart: float32(ablate.Weight("actions", 0.4)),
	}
)

// outputWeight scales a match in Doc.Output.
const outputWeight = 0.2

// scorer holds one query's postings. Its tables are reused, and are all zero
// between uses.
type scorer struct {
	catalog *catalog
	weigh   func(Facts) float64
	// mayAdmit is by the low byte of a project.
	mayAdmit [256]bool
	// perTerm is lengthEffect over the part's average length.
	perTerm [parts]float32

	// holders are those of the list that was read last, if listsHolders is set.
	holders      []Holder
	listsHolders bool

	// inChunks and chunksRead are of the list that is being read, and chunkScores of all.
	inChunks    chunkCounts
	chunksRead  []chunkTerm
	chunkScores map[chunkTerm]float32

	// candidates are the postings of that list whose projects may be admitted.
	candidates []candidate
	// fetched keeps the reads of fetch from being optimised away.
	fetched uint32

	// only, once it is set, has a bit for each document that may still score.
	only []uint64

	postings []posting
	scores   []docScore // by ID
	admitted []uint32
	scored   []uint32
	sessions []int32 // by session: its place in a context, counting from 1
}

type candidate struct{ id, counts uint32 }

type posting struct {
	id, session uint32
	frequency   float32
}

type docScore struct {
	score float32
	// factor is Query.Weigh's answer: zero until asked, negative for "leave out".
	factor float32
	// frequency is one term's, in the document and its neighbours.
	frequency float32
	// place is the document's in scorer.admitted.
	place uint32
}

var scorers = sync.Pool{New: func() any { return &scorer{inChunks: chunkCounts{}, chunkScores: map[chunkTerm]float32{}} }}

func newScorer(c *catalog, q Query) *scorer {
	s := scorers.Get().(*scorer)
	s.catalog, s.weigh = c, q.Weigh
	s.listsHolders = q.Holders
	clear(s.mayAdmit[:])
	for project := range c.projectDocs {
		s.mayAdmit[byte(project)] = s.mayAdmit[byte(project)] || q.Projects == nil || q.Projects(project)
	}
	s.scores = grown(s.scores, c.places())
	s.sessions = grown(s.sessions, uint32(len(c.sessionTerms)))
	for part := range s.perTerm {
		s.perTerm[part] = lengthEffect * float32(c.partDocs[part]) / float32(max(c.partTerms[part], 1))
	}
	return s
}

// release clears the tables for reuse. After a panic it must not be called, since it would miss some.
func (s *scorer) release() {
	for _, id := range s.admitted {
		s.scores[id] = docScore{}
	}
	s.admitted, s.postings = s.admitted[:0], s.postings[:0]
	clear(s.chunkScores)
	s.catalog, s.weigh, s.holders, s.only = nil, nil, nil, nil
	scorers.Put(s)
}

// admit reports whether the query may return the document.
func (s *scorer) admit(r *record) bool {
	c := &s.scores[r.ID]
	if c.factor == 0 {
		c.factor, c.place = 1, uint32(len(s.admitted))
		s.admitted = append(s.admitted, r.ID)
		if s.weigh != nil {
			c.factor = cmp.Or(float32(s.weigh(r.Facts)), -1)
		}
	}
	return c.factor > 0
}

// stopAdmitting limits further reading to the documents that have been found.
func (s *scorer) stopAdmitting() {
	if s.only != nil {
		return
	}
	s.only = make([]uint64, s.catalog.places()/64+1)
	for _, p := range s.postings {
		s.only[p.id/64] |= 1 << (p.id % 64)
	}
}

// read loads those of the list's postings that the query may return.
func (s *scorer) read(l *list) {
	output := l.field == outputField
	l.from, s.holders, s.candidates = len(s.postings), nil, s.candidates[:0]
	projects, only := s.catalog.projects, s.only
	for _, piece := range l.pieces {
		for id, counts := range piece.All() {
			switch {
			case int(id) >= len(projects), only != nil && only[id/64]&(1<<(id%64)) == 0:
			case counts>>placeShift != 0:
				s.readChunk(id, counts)
			case s.mayAdmit[projects[id]]:
				s.candidates = append(s.candidates, candidate{id, counts})
			}
		}
	}
	s.fetch()
	if s.listsHolders && !output && len(s.candidates) > 0 {
		s.holders = make([]Holder, 0, len(s.candidates))
	}
	for _, c := range s.candidates {
		s.add(c.id, int(c.counts), output)
	}
	l.length -= len(s.chunksRead) - len(s.inChunks)
	l.weight = float32(l.term.Weight * IDF(s.catalog.docs, l.length))
	if output {
		l.weight *= outputWeight
	}
	if len(s.chunksRead) > 0 {
		s.addChunks(l)
	}
	l.to = len(s.postings)
}

// fetch brings what add needs of the candidates into the core's cache. In a loop that
// does nothing else, the core waits for many of them at once.
func (s *scorer) fetch() {
	var sum uint32
	for _, c := range s.candidates {
		r := s.catalog.at(c.id)
		sum += r.ID + r.chunk + uint32(s.scores[c.id].factor)
	}
	s.fetched = sum
}

func (s *scorer) add(id uint32, counts int, output bool) {
	r := s.catalog.find(id)
	if r == nil {
		return
	}
	admitted, isHolder := s.admit(r), s.listsHolders && !output
	if !admitted && !isHolder {
		return
	}
	frequency := float32(counts)
	if !output {
		frequency = s.frequency(r, counts)
	}
	if isHolder {
		s.holders = append(s.holders, Holder{r.ID, r.Session, saturate(frequency), admitted, s.scores[id].place})
	}
	if admitted && frequency > 0 {
		s.postings = append(s.postings, posting{r.ID, r.Session, frequency})
	}
}

// frequency is BM25F's: each part's count, weighted and scaled by its length.
func (s *scorer) frequency(r *record, counts int) (sum float32) {
	for part := 0; counts != 0 && part < parts; part, counts = part+1, counts>>countBits {
		if count := counts & countMax; count > 0 {
			sum += partWeight[part] * float32(count) / (1 - lengthEffect + s.perTerm[part]*float32(r.length[part]))
		}
	}
	return sum
}

func saturate(frequency float32) float32 { return frequency / (frequency + saturation) }

// rank scores lists that have been read: first each document alone, and then
// the sessions of the best in context.
func (s *scorer) rank(lists []list, limit int) []Hit {
	for _, l := range lists {
		for _, p := range s.postings[l.from:l.to] {
			c := &s.scores[p.id]
			if c.score == 0 {
				s.scored = append(s.scored, p.id)
			}
			c.score += l.weight * saturate(p.frequency)
		}
	}
	s.addContext(lists, s.best(max(limit, contextHits)))
	hits := s.best(limit)
	for _, id := range s.scored {
		s.scores[id].score = 0
	}
	s.scored = s.scored[:0]
	return hits
}

func (s *scorer) best(limit int) []Hit {
	least := s.leastOfBest(limit)
	top := topHits{limit: limit}
	for _, id := range s.scored {
		if c := s.scores[id]; c.score*c.factor >= least {
			top.add(Hit{s.catalog.at(id).Facts, float64(c.score * c.factor)})
		}
	}
	return top.trimmed()
}

// leastOfBest returns the score that a hit needs. Bare numbers sort far faster than hits.
func (s *scorer) leastOfBest(limit int) (least float32) {
	var best []float32
	trim := func() {
		if slices.Sort(best); len(best) >= limit {
			best = slices.Delete(best, 0, len(best)-limit)
			least = best[0]
		}
	}
	for _, id := range s.scored {
		if c := s.scores[id]; c.score*c.factor > least {
			if best = append(best, c.score*c.factor); len(best)/3 >= limit {
				trim()
			}
		}
	}
	trim()
	return least
}
