package vectors

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"time"

	"aforesaid/internal/models"
	"aforesaid/rpc"
)

const (
	// keepReranker is how long the model stays in memory after its last use.
	keepReranker = 5 * time.Minute
	// fetchPatience is how long a search waits for the model's download.
	fetchPatience = 15 * time.Second
)

// reranker is loaded on demand, whatever the embedder is.
type reranker struct {
	// turn admits one reranking at a time, since each takes several cores. It guards dir and unload.
	turn   chan struct{}
	dir    string
	unload *time.Timer
	model  atomic.Pointer[models.Reranker]

	latest atomic.Pointer[fetch]
}

// fetch is one try at downloading a model.
type fetch struct {
	source models.Source
	downloadProgress
	done chan struct{}
	err  error // set before done is closed
}

func (f *fetch) ended() bool {
	select {
	case <-f.done:
		return true
	default:
		return false
	}
}

// Rerank scores each passage as an answer to the query. A missing model is
// downloaded, and if that takes long the error says so and the download goes on.
func (t *Service) Rerank(ctx context.Context, query string, passages []string) ([]float32, error) {
	setting := t.settings().RerankerModel
	if strings.EqualFold(setting, "none") {
		return nil, errors.New(`reranker_model is "none"`)
	}
	source, err := models.FindReranker(t.models, setting)
	if err != nil {
		return nil, fmt.Errorf("reranker_model: %w", err)
	}
	logits, err := t.score(ctx, source, query, passages)
	if !errors.Is(err, models.ErrNotFetched) {
		return logits, err
	}
	f := t.fetchReranker(source)
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(fetchPatience):
		return nil, fmt.Errorf("%s (%d MB) %s", source.Name, (source.Size()+5e5)/1e6, rpc.StillDownloading)
	case <-f.done:
	}
	if f.err != nil {
		return nil, f.err
	}
	return t.score(ctx, source, query, passages)
}

func (t *Service) score(ctx context.Context, source models.Source, query string, passages []string) (_ []float32, err error) {
	r := &t.reranker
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
		if model, err = models.OpenReranker(ctx, source); err != nil {
			return nil, err
		}
		r.latest.Store(nil)
	}
	if r.unload != nil {
		r.unload.Stop()
	}
	r.model.Store(model)
	r.dir, r.unload = source.Dir, time.AfterFunc(keepReranker, func() {
		r.model.Store(nil)
		debug.FreeOSMemory()
	})
	return model.Score(ctx, query, passages)
}

// fetchReranker starts a download unless one is running.
func (t *Service) fetchReranker(source models.Source) *fetch {
	t.mu.Lock()
	defer t.mu.Unlock()
	if f := t.reranker.latest.Load(); f != nil && !f.ended() {
		return f
	}
	f := &fetch{source: source, done: make(chan struct{})}
	t.reranker.latest.Store(f)
	t.spawn(func() {
		defer close(f.done)
		f.err = f.fetch(t.life, source)
	})
	return f
}
