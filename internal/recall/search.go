package recall

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"aforesaid/index"
	"aforesaid/internal/store"
	"aforesaid/internal/words"
)

const (
	// ownProjectBoost favours the current project when all are searched.
	ownProjectBoost = 1.3
	// A person waits for a search, so it may read far more than a hook.
	searchBudget = 400_000
	// maxTerms bounds the look-ups that a huge paste can cause.
	maxTerms = 400
)

// Search is an explicit query.
type Search struct {
	Text  string
	Limit int
	// Dir names the current project.
	Dir         string
	ProjectOnly bool
}

// Hit is a memory that a query found.
type Hit struct {
	store.Memory
	Score   float64
	Snippet Snippet
}

// Search returns the best matches, best first.
func (r *Reader) Search(ctx context.Context, s Search) ([]Hit, error) {
	return store.Read(ctx, r.db, func(v store.View) ([]Hit, error) {
		own, err := projectOf(v, s.Dir, store.Session{})
		if err != nil || s.ProjectOnly && own == 0 {
			return nil, err
		}
		weigh := projectWeight(own, s.ProjectOnly)
		terms := queryTerms(s.Text)
		if needsScan(terms) {
			return scan(ctx, v, strings.TrimSpace(s.Text), s.Limit, weigh)
		}
		// Copies collapse afterwards, so ask for more until there are enough.
		for limit := 2*s.Limit + 10; ; limit *= 4 {
			result, err := r.index.Search(index.Query{Terms: terms, Limit: limit, Weigh: weigh, Output: true, Budget: searchBudget})
			if err != nil {
				return nil, err
			}
			hits, err := load(v, result.Hits, store.Whole)
			if err != nil || ctx.Err() != nil {
				return nil, cmp.Or(err, ctx.Err())
			}
			if len(hits) >= s.Limit || len(result.Hits) < limit {
				hits = hits[:min(len(hits), s.Limit)]
				weights := termWeights(terms, result)
				for i := range hits {
					hits[i].Snippet = snippet(hits[i].Memory, weights)
				}
				return hits, nil
			}
		}
	})
}

func projectWeight(own int64, only bool) func(index.Facts) float64 {
	return func(doc index.Facts) float64 {
		switch {
		case int64(doc.Project) == own:
			return ownProjectBoost
		case only:
			return 0
		}
		return 1
	}
}

// queryTerms keeps both ends of a huge paste, where the question usually is.
func queryTerms(text string) []index.Term {
	const end = 32 << 10
	if len(text) > 2*end {
		text = text[:end] + "\n" + text[len(text)-end:]
	}
	terms := index.Terms(text)
	if len(terms) > maxTerms {
		terms = slices.Delete(terms, maxTerms/2, len(terms)-maxTerms/2)
	}
	return terms
}

func termWeights(terms []index.Term, result index.Result) map[string]float64 {
	weights := make(map[string]float64, len(terms))
	for i, term := range terms {
		weights[term.Text] = term.Weight * index.IDF(result.Docs, result.Found[i])
	}
	return weights
}

// load fetches the memories that still exist, each once.
func load(v store.View, found []index.Hit, detail store.Detail) ([]Hit, error) {
	var hits []Hit
	for _, hit := range found {
		m, err := v.Memory(int64(hit.ID), detail)
		if err != nil {
			return nil, err
		}
		if m.Num != 0 {
			hits = collapse(hits, Hit{Memory: m, Score: hit.Score})
		}
	}
	return hits, nil
}

// collapse adds hit unless it is a copy of one there already. The original
// stands for its copies, unless the fork went on where the original stopped.
func collapse(hits []Hit, hit Hit) []Hit {
	at := slices.IndexFunc(hits, func(other Hit) bool {
		return hit.Origin != "" && other.Origin == hit.Origin ||
			(hit.MarkedCopy || other.MarkedCopy) && slices.Equal(hit.Entries, other.Entries)
	})
	if at < 0 {
		return append(hits, hit)
	}
	if !hit.Duplicate && !hit.MarkedCopy && len(hit.Entries) >= len(hits[at].Entries) {
		hits[at].Memory = hit.Memory
	}
	return hits
}

// needsScan reports a query that the index cannot answer: nothing but stop
// words and punctuation, or one character of a script indexed in pairs.
func needsScan(terms []index.Term) bool {
	if len(terms) != 1 {
		return len(terms) == 0
	}
	r, size := utf8.DecodeRuneInString(terms[0].Text)
	return size == len(terms[0].Text) && words.Unspaced(r)
}

// scan finds a literal in the record itself, latest stored first.
func scan(ctx context.Context, v store.View, literal string, limit int, weigh func(index.Facts) float64) ([]Hit, error) {
	const longest = 200
	if literal == "" || len(literal) > longest {
		return nil, nil
	}
	find := literalFinder(literal)
	var hits []Hit
	seen := map[int64]bool{}
	err := v.MemoriesContaining(ctx, literal, func(num int64) (bool, error) {
		if seen[num] {
			return true, nil
		}
		seen[num] = true
		m, err := v.Memory(num, store.WithoutOutput)
		if err != nil || weigh(index.Facts{Project: uint32(m.Project)}) == 0 {
			return true, err
		}
		if snippet, ok := literalSnippet(m, find); ok {
			hits = collapse(hits, Hit{Memory: m, Score: 1, Snippet: snippet})
		}
		return len(hits) < limit, nil
	})
	return hits, err
}
