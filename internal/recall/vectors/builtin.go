package vectors

import (
	"context"
	_ "embed"
	"errors"
	"slices"
	"strings"

	"aforesaid/internal/store"
)

// These model-written texts tell what any model's cosines are worth.
var (
	// references are exchanges on unrelated subjects.
	//
	//go:embed references.txt
	references string
	// decoys are near to prompts for the wrong reason: they are as routine, or
	// in the same language, which is all that an English model sees of it.
	//
	//go:embed decoys.txt
	decoys string
)

// emptyTable embeds the built-in texts, unless they are stored already.
func (w *worker) emptyTable(ctx context.Context, o *opened) (*table, error) {
	var all []*text
	err := o.db.View(ctx, func(v store.View) (err error) {
		for line := range strings.Lines(references + decoys) {
			t := &text{passage: strings.TrimSpace(line), Vector: store.Vector{Memory: int64(-1 - len(all))}}
			all, err = append(all, t), errors.Join(err, t.lookUp(v, o.embedder))
		}
		return err
	})
	if err == nil && slices.ContainsFunc(all, func(t *text) bool { return !t.embedded() || len(t.Bytes) != len(all[0].Bytes) }) {
		if err = w.embed(ctx, o, all); err == nil {
			_, err = o.store(ctx, all)
		}
	}
	if err != nil {
		return nil, err
	}
	var vectors []vector
	for _, t := range all {
		vectors = append(vectors, stored(t.Vector))
	}
	split := strings.Count(references, "\n")
	return newTable(vectors[:split], vectors[split:]), nil
}
