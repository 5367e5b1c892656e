package main

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"aforesaid/bench/recall/yardstick"
	"aforesaid/internal/models"
	"aforesaid/internal/models/bert/kernel"
)

type recallOptions struct {
	tokens, docs, histories int
	set                     string
}

func recall(ctx context.Context, root string, folders []string, opts recallOptions) error {
	data, err := yardstick.Load(folders...)
	if err != nil {
		return err
	}
	for _, name := range embedders {
		local, err := open(ctx, root, name)
		if err != nil {
			return err
		}
		local.QueryTokens, local.PassageTokens = opts.tokens, opts.tokens
		for _, set := range data.Sets {
			if opts.set != "" && set.Name != opts.set {
				continue
			}
			var found float64
			docs, queries, start := 0, 0, cpuTime()
			for _, history := range set.Histories[:min(cmp.Or(opts.histories, len(set.Histories)), len(set.Histories))] {
				history = sample(history, opts.docs)
				sum, err := recallAt5(ctx, local, history)
				if err != nil {
					return err
				}
				found, docs, queries = found+sum, docs+len(history.Docs), queries+len(history.Queries)
			}
			fmt.Printf("%-18s %-12s %5d exchanges %4d questions  recall@5 %.3f  CPU %.1f s\n",
				name, set.Name, docs, queries, found/float64(queries), (cpuTime() - start).Seconds())
		}
	}
	return nil
}

// sample keeps the questions that are scored, their answers, and a seeded choice of the rest.
func sample(history yardstick.History, size int) (kept yardstick.History) {
	gold := map[string]bool{}
	for _, query := range history.Queries {
		if len(query.Gold) > 0 && query.Kind != "cat5" {
			kept.Queries = append(kept.Queries, query)
			for _, id := range query.Gold {
				gold[id] = true
			}
		}
	}
	others := cmp.Or(size, len(history.Docs)) - len(gold)
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(len(history.Docs)) {
		if doc := history.Docs[i]; gold[doc.ID] {
			kept.Docs = append(kept.Docs, doc)
		} else if others--; others >= 0 || size == 0 {
			kept.Docs = append(kept.Docs, doc)
		}
	}
	return kept
}

// recallAt5 sums over the questions, ranking by vectors of bytes.
func recallAt5(ctx context.Context, model models.Embedder, history yardstick.History) (sum float64, err error) {
	var texts []string
	for _, doc := range history.Docs {
		texts = append(texts, strings.Join([]string{doc.Speaker, doc.User, doc.Assistant}, "\n"))
	}
	vectors, err := model.Passages(ctx, texts)
	if err != nil || len(vectors) == 0 {
		return 0, err
	}
	width := len(vectors[0])
	rows, scales, order := make([]int8, len(vectors)*width), make([]float32, len(vectors)), make([]int, len(vectors))
	for i, vector := range vectors {
		scales[i], order[i] = kernel.QuantizeInt8(rows[i*width:], vector), i
	}
	quantised, dots := make([]int8, width), make([]int32, len(vectors))
	for _, query := range history.Queries {
		vector, err := model.Query(ctx, query.Text)
		if err != nil {
			return 0, err
		}
		kernel.QuantizeInt8(quantised, vector)
		kernel.DotInt8(dots, quantised, rows)
		slices.SortFunc(order, func(a, b int) int { return cmp.Compare(float32(dots[b])*scales[b], float32(dots[a])*scales[a]) })
		for _, i := range order[:min(5, len(order))] {
			if slices.Contains(query.Gold, history.Docs[i].ID) {
				sum += 1 / float64(len(query.Gold))
			}
		}
	}
	return sum, nil
}
