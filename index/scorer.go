package index

import (
	"cmp"
	"math"
	"slices"
	"sync"

	bluge "github.com/blugelabs/bluge/index"
)

const (
	saturation   = 1.2  // BM25's k1
	lengthEffect = 0.75 // BM25's b
	// outputWeight scales a match in Doc.Output.
	outputWeight = 0.2
)

var partWeight = [parts]float32{promptPart: 1, replyPart: 0.25, actionsPart: 0.25}

// scorer adds up one query. Its tables are reused, and are all zero between
// queries.
type scorer struct {
	catalog *catalog
	weigh   func(Facts) float64
	// perTerm is lengthEffect over the part's average length.
	perTerm [parts]float32

	cells   []cell // by ID
	touched []uint32
}

type cell struct {
	score float32
	// factor is Query.Weigh's answer: zero until asked, negative for "leave out".
	factor float32
}

var scorers = sync.Pool{New: func() any { return new(scorer) }}

func newScorer(c *catalog, weigh func(Facts) float64) *scorer {
	s := scorers.Get().(*scorer)
	s.catalog, s.weigh = c, weigh
	s.cells = grown(s.cells, uint32(len(c.records)))
	for part := range s.perTerm {
		s.perTerm[part] = lengthEffect * float32(c.partDocs[part]) / float32(max(c.partTerms[part], 1))
	}
	return s
}

func (s *scorer) release() {
	for _, id := range s.touched {
		s.cells[id] = cell{}
	}
	s.touched, s.catalog, s.weigh = s.touched[:0], nil, nil
	scorers.Put(s)
}

// admit returns the cell of a document that the query may return, or nil.
func (s *scorer) admit(r *record) *cell {
	c := &s.cells[r.ID]
	if c.factor == 0 {
		s.touched = append(s.touched, r.ID)
		c.factor = 1
		if s.weigh != nil {
			c.factor = cmp.Or(float32(s.weigh(r.Facts)), -1)
		}
	}
	if c.factor < 0 {
		return nil
	}
	return c
}

func (s *scorer) read(snapshot *bluge.Snapshot, l list) error {
	postings, err := snapshot.PostingsIterator([]byte(l.term.Text), l.field, true, true, false)
	if err != nil {
		return err
	}
	defer postings.Close()
	weight := float32(l.term.Weight * IDF(s.catalog.docs, l.length))
	output := l.field == outputField
	for {
		posting, err := postings.Next()
		if posting == nil || err != nil {
			return err
		}
		r := s.catalog.find(math.Float32bits(float32(posting.Norm())))
		if r == nil {
			continue
		}
		c := s.admit(r)
		switch {
		case c == nil:
		case output:
			c.score += outputWeight * weight * saturate(float32(posting.Frequency()))
		default:
			c.score += weight * saturate(s.frequency(r, posting.Frequency()))
		}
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

// best returns the highest scores; of equal ones, the newer.
func (s *scorer) best(limit int) []Hit {
	var hits []Hit
	var floor float64
	trim := func() {
		slices.SortFunc(hits, func(a, b Hit) int {
			return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(b.Time, a.Time), cmp.Compare(b.ID, a.ID))
		})
		if len(hits) >= limit {
			hits = hits[:limit]
			floor = hits[limit-1].Score
		}
	}
	for _, id := range s.touched {
		if c := s.cells[id]; c.score > 0 && float64(c.score*c.factor) >= floor {
			hits = append(hits, Hit{s.catalog.records[id].Facts, float64(c.score * c.factor)})
			if len(hits) >= 3*limit {
				trim()
			}
		}
	}
	trim()
	return hits
}
