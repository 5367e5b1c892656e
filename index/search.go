package index

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	bluge "github.com/blugelabs/bluge/index"
	segment "github.com/blugelabs/bluge_segment_api"
	"golang.org/x/sync/errgroup"

	"aforesaid/index/internal/icefile"
	"aforesaid/internal/text/words"
)

// Term is an analysed word of a query.
type Term struct {
	Text   string
	Weight float64
}

// Terms analyses text as documents are analysed. Each term comes once, with
// weight 1.
func Terms(text string) []Term {
	var terms []Term
	seen := map[string]bool{}
	words.Each(text, func(token words.Token) {
		if !seen[token.Term] {
			seen[token.Term] = true
			terms = append(terms, Term{token.Term, 1})
		}
	})
	return terms
}

// Query asks for the documents that best match any of its terms.
type Query struct {
	Terms []Term
	Limit int
	// Weigh, if set, multiplies a document's score. Zero leaves it out.
	Weigh func(Facts) float64
	// Projects, if set, says which projects Weigh lets anything through from.
	// It only saves time.
	Projects func(project uint32) bool
	// Output also looks in Doc.Output.
	Output bool
	// Budget bounds the postings read, and so the time taken: terms are read
	// rarest first until it is spent. Zero means 50,000.
	Budget int
	// Refine is a further budget, for terms that then count only for the documents
	// found so far. Their postings cost a fifth as much.
	Refine int
	// Subsets asks for further rankings, each on only some of Terms, given
	// by position. They cost no further reading.
	Subsets [][]int
	// Holders asks for Result.Holders.
	Holders bool
}

// Result holds hits, best first, and how common the query's terms are.
type Result struct {
	Hits []Hit
	// Subsets has the hits for each of Query.Subsets.
	Subsets [][]Hit
	// Docs is the number of documents in the index.
	Docs int
	// Found is the number of documents that have each of Query.Terms. For a term
	// that the budget left unread, each chunk counts as one.
	Found []int
	// Admitted is Found among the documents that Query.Weigh lets through, or
	// -1 for a term that Query.Budget left unread.
	Admitted []int
	// Holders lists, for each of Query.Terms that was read, the documents that
	// have it. That includes those which Query.Weigh leaves out. For a term
	// that only refined, it lists just the documents that were found before.
	Holders [][]Holder
	// BestChunk gives, by ID, the chunk of a long document that best matches.
	BestChunk map[uint32]uint32
}

// Holder is a document that has a term.
type Holder struct {
	ID, Session uint32
	// Strength, from 0 to 1, is the share of the term's weight that the document scores.
	Strength float32
	// Admitted is set if Query.Weigh lets the document through.
	Admitted bool
	// Place is the document's in every list of one result, and counts up from zero. It spares the caller a map.
	Place uint32
}

// Hit is a matching document.
type Hit struct {
	Facts
	Score float64
}

// IDF is the weight of a term that found of docs documents have.
func IDF(docs, found int) float64 {
	return math.Log(1 + (float64(max(docs-found, 0))+0.5)/(float64(found)+0.5))
}

// Count returns the number of documents in a project, or for zero in all.
func (ix *Index) Count(project uint32) (docs int) {
	_ = ix.read(func(g *generation) error { // a closed index has none
		docs = g.catalog.docs
		if project != 0 {
			docs = g.catalog.projectDocs[project]
		}
		return nil
	})
	return docs
}

// Search runs q.
func (ix *Index) Search(q Query) (result Result, err error) {
	err = ix.use(func(g *generation) error {
		snapshot, err := g.writer.Reader()
		if err != nil {
			return err
		}
		defer snapshot.Close()
		g.mu.RLock()
		defer g.mu.RUnlock()
		if result, err = search(snapshot, &g.catalog, q); err != nil {
			return fmt.Errorf("%w: %w", ErrDamaged, err)
		}
		return nil
	})
	return result, err
}

// list is the postings of one query term in one field.
type list struct {
	term     Term
	position int // in the query
	field    string
	length   int
	pieces   []icefile.List // one for each segment
	// Set on reading: the term's weight, and its range of scorer.postings.
	weight   float32
	from, to int
}

func search(snapshot *bluge.Snapshot, c *catalog, q Query) (Result, error) {
	result := Result{Docs: c.docs, Found: make([]int, len(q.Terms)), Admitted: make([]int, len(q.Terms))}
	lists, err := findLists(snapshot, textField, q.Terms)
	for i, l := range lists {
		result.Found[i] = l.length
		if l.length > 0 {
			result.Admitted[i] = -1 // until the list is read
		}
	}
	if q.Output && err == nil {
		var more []list
		more, err = findLists(snapshot, outputField, q.Terms)
		lists = append(lists, more...)
	}
	lists = slices.DeleteFunc(lists, func(l list) bool { return l.length == 0 || l.term.Weight <= 0 })
	if q.Limit <= 0 || err != nil {
		return result, err
	}
	// Cheapest first for what it can add, so that the light terms of a paste
	// cannot spend the budget before the question is read.
	slices.SortStableFunc(lists, func(a, b list) int { return cmp.Compare(a.cost(), b.cost()) })

	s := newScorer(c, q)
	if q.Holders {
		result.Holders = make([][]Holder, len(q.Terms))
	}
	read := func(l *list) {
		if s.read(l); l.field == textField {
			result.Found[l.position] = l.length
			if s.only == nil {
				result.Admitted[l.position] = l.to - l.from
			}
			if q.Holders {
				result.Holders[l.position] = s.holders
			}
		}
	}
	budget := cmp.Or(q.Budget, 50_000)
	var unread []*list
	for i := range lists {
		if l := &lists[i]; i == 0 || l.length <= budget {
			budget -= l.length
			read(l)
		} else {
			unread = append(unread, l)
		}
	}
	budget = q.Refine
	for _, l := range unread {
		if l.length <= budget {
			budget -= l.length
			s.stopAdmitting()
			read(l)
		}
	}
	result.Hits, result.BestChunk = s.rank(lists, q.Limit), s.bestChunks()
	for _, subset := range q.Subsets {
		some := slices.DeleteFunc(slices.Clone(lists), func(l list) bool { return !slices.Contains(subset, l.position) })
		result.Subsets = append(result.Subsets, s.rank(some, q.Limit))
	}
	s.release()
	return result, nil
}

// findLists returns a list for each of the terms. Looking up is mostly waiting
// for memory, so a second core takes some of the segments.
func findLists(snapshot *bluge.Snapshot, field string, terms []Term) ([]list, error) {
	segments := snapshot.Segments()
	lists, texts := make([]list, len(terms)), make([][]byte, len(terms))
	for i, term := range terms {
		lists[i] = list{term: term, position: i, field: field, pieces: make([]icefile.List, len(segments))}
		texts[i] = []byte(term.Text)
	}
	var taken atomic.Int32
	find := func() error {
		for at := int(taken.Add(1)) - 1; at < len(segments); at = int(taken.Add(1)) - 1 {
			dictionary, err := icefile.OpenTerms(segmentOf(segments[at]), field, segments[at].Deleted())
			for i := 0; i < len(lists) && err == nil; i++ {
				lists[i].pieces[at], err = dictionary.Find(texts[i])
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	const fewestToShare = 64 // look-ups
	var helper errgroup.Group
	if len(terms)*len(segments) >= fewestToShare {
		helper.Go(func() error { return icefile.CatchFaults(find) })
	}
	err := errors.Join(icefile.CatchFaults(find), helper.Wait())
	for i := range lists {
		for _, piece := range lists[i].pieces {
			lists[i].length += piece.Len
		}
	}
	return lists, err
}

// cost is the postings to read, relative to what the term can add to a score.
func (l list) cost() float64 {
	weight := l.term.Weight
	if l.field == outputField {
		weight *= outputWeight
	}
	return float64(l.length) / (weight * weight)
}

func segmentOf(s bluge.SegmentSnapshot) segment.Segment {
	return s.(interface{ Segment() segment.Segment }).Segment()
}
