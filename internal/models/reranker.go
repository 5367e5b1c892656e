package models

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"aforesaid/internal/models/bert"
)

// DefaultBudget is a little over a second of CPU time with AVX2, which cores share.
const DefaultBudget = 20 * 320

// leastTokens is what a pair gets however many share the budget.
const leastTokens = 32

// Reranker reads a query together with each passage. It is safe for concurrent use.
type Reranker struct {
	// Budget bounds the tokens of one Score, and so its time. Set it before the first use.
	Budget int

	model *bert.Model
}

// OpenReranker checks and loads a cross-encoder. It never downloads.
func OpenReranker(ctx context.Context, source Source) (*Reranker, error) {
	model, err := source.load(ctx)
	if err != nil {
		return nil, err
	}
	if !model.Scores() {
		return nil, fmt.Errorf("%s holds no reranker; name a cross-encoder, such as %s", source.Dir, MSMarco)
	}
	return &Reranker{DefaultBudget, model}, nil
}

// Score returns a logit for each passage, from about -11 for an unrelated one
// to 11 for an answer. Over the budget, the longest pairs lose their ends.
func (r *Reranker) Score(ctx context.Context, query string, passages []string) ([]float32, error) {
	pairs := make([]bert.Input, len(passages))
	lengths := make([]int, len(passages))
	for i, passage := range passages {
		pairs[i] = r.model.EncodePair(query, passage, r.model.MaxTokens())
		lengths[i] = len(pairs[i].IDs)
	}
	limit := max(fairShare(lengths, r.Budget), leastTokens)
	scores := make([]float32, len(passages))
	errs := make([]error, len(passages))
	bert.Share(len(passages), foregroundCores(), func(_, i int) {
		if lengths[i] > limit {
			pairs[i] = r.model.EncodePair(query, passages[i], limit)
		}
		scores[i], errs[i] = r.model.Score(ctx, pairs[i])
	})
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	return scores, nil
}

// fairShare is the highest cap on the lengths that brings their sum within budget.
func fairShare(lengths []int, budget int) (limit int) {
	for i, length := range slices.Sorted(slices.Values(lengths)) {
		limit = budget / (len(lengths) - i)
		if length > limit {
			break
		}
		budget -= length
	}
	return limit
}
