package vectors

import (
	"context"
	_ "embed"
	"errors"
	"slices"
	"strings"

	"aforesaid/internal/store"
)

// These model-written texts show which cosines a model gives to texts that are not related.
var (
	// references are exchanges on unrelated subjects.
	//
	//go:embed references.txt
	references string
	// routine texts are near to prompts for the wrong reason: they name no subject, or
	// are in the same language, which is all that an English model sees of it.
	//
	//go:embed routine.txt
	routine string
)

// emptyTable embeds the built-in texts, unless they are stored already.
func (w *embedWorker) emptyTable(ctx context.Context, o *opened) (*table, error) {
	var all []*item
	err := o.db.View(ctx, func(v store.View) (err error) {
		for line := range strings.Lines(references + routine) {
			t := &item{passage: strings.TrimSpace(line), Vector: store.Vector{Memory: int64(-1 - len(all))}}
			all = append(all, t)
			err = errors.Join(err, t.lookUp(v, o.embedderID))
		}
		return err
	})
	if err == nil && slices.ContainsFunc(all, func(t *item) bool { return !t.embedded() || len(t.Bytes) != len(all[0].Bytes) }) {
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
