package semantic

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"aforesaid/internal/embedder"
)

// keepReranker is how long the model stays in memory after its last use.
const keepReranker = 5 * time.Minute

// reranker is loaded on demand, whatever the embedder is.
type reranker struct {
	// turn admits one reranking at a time, since each takes several cores. It guards dir and unload.
	turn   chan struct{}
	dir    string
	unload *time.Timer
	model  atomic.Pointer[embedder.Reranker]

	// fetched is the model of the latest download, which failed if failure is set.
	fetched  atomic.Pointer[embedder.Source]
	fetching atomic.Bool
	download download
	failure  atomic.Pointer[error]
}

// Rerank scores each passage as an answer to the query. A missing model is an
// error that says so, and is fetched in the background.
func (t *Tier) Rerank(ctx context.Context, query string, passages []string) ([]float32, error) {
	r := &t.reranker
	source, err := embedder.FindReranker(t.models, t.settings().RerankerModel)
	if err != nil {
		return nil, fmt.Errorf("reranker_model: %w", err)
	}
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	t.asking.Add(1)
	defer t.asking.Add(-1)
	model := r.model.Load()
	if model == nil || r.dir != source.Dir {
		if model, err = embedder.OpenReranker(ctx, source); errors.Is(err, embedder.ErrNotFetched) {
			return nil, t.fetchReranker(source)
		} else if err != nil {
			return nil, err
		}
		r.failure.Store(nil)
	}
	if r.unload != nil {
		r.unload.Stop()
	}
	r.model.Store(model)
	r.dir, r.unload = source.Dir, time.AfterFunc(keepReranker, func() { r.model.Store(nil) })
	return model.Score(ctx, query, passages)
}

// fetchReranker returns what to tell the caller meanwhile.
func (t *Tier) fetchReranker(source embedder.Source) error {
	r := &t.reranker
	failure := r.failure.Load()
	if !r.fetching.Swap(true) {
		r.fetched.Store(&source)
		t.mu.Lock()
		defer t.mu.Unlock()
		t.spawn(func() {
			defer r.fetching.Store(false)
			if err := r.download.fetch(t.life, source); err != nil {
				r.failure.Store(&err)
			} else {
				r.failure.Store(nil)
			}
		})
	}
	if failure != nil {
		return fmt.Errorf("%w; it is being tried again", *failure)
	}
	return fmt.Errorf("the model %s (%d MB) is being downloaded; ask again in a minute", source.Name, (source.Size()+5e5)/1e6)
}
