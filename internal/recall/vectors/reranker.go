package vectors

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"time"

	"aforesaid/internal/base/paths"
	"aforesaid/internal/base/worker"
	"aforesaid/internal/models"
	"aforesaid/rpc"
)

const (
	// rerankerIdleTime is how long the model stays in memory after its last use.
	rerankerIdleTime = 5 * time.Minute
	// fetchTimeout is how long a search waits for the model's download.
	fetchTimeout = 15 * time.Second
)

// reranker is loaded on demand, whatever the embedder is.
type reranker struct {
	// lock admits one reranking at a time, since each takes several cores. It guards dir and unload.
	lock   worker.Lock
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

func (f *fetch) ended() bool { return worker.IsClosed(f.done) }

// Rerank scores each passage as an answer to the query. A missing model is
// downloaded, and if that takes long the error says so and the download goes on.
func (s *Service) Rerank(ctx context.Context, query string, passages []string) ([]float32, error) {
	setting := s.Settings().RerankerModel
	if strings.EqualFold(setting, "none") {
		return nil, errors.New(`reranker_model is "none"`)
	}
	source, err := models.FindReranker(s.Home.Path(paths.Models), setting)
	if err != nil {
		return nil, fmt.Errorf("reranker_model: %w", err)
	}
	logits, err := s.score(ctx, source, query, passages)
	if !errors.Is(err, models.ErrNotFetched) {
		return logits, err
	}
	f := s.fetchReranker(source)
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(fetchTimeout):
		return nil, fmt.Errorf("%s (%d MB) %s", source.Name, (source.Size()+5e5)/1e6, rpc.StillDownloading)
	case <-f.done:
	}
	if f.err != nil {
		return nil, f.err
	}
	return s.score(ctx, source, query, passages)
}

func (s *Service) score(ctx context.Context, source models.Source, query string, passages []string) (_ []float32, err error) {
	r := &s.reranker
	if err := r.lock.Acquire(ctx); err != nil {
		return nil, err
	}
	defer r.lock.Release()
	s.asking.Add(1)
	defer s.asking.Add(-1)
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
	r.dir = source.Dir
	r.unload = time.AfterFunc(rerankerIdleTime, func() {
		r.model.Store(nil)
		debug.FreeOSMemory()
	})
	return model.Score(ctx, query, passages)
}

// fetchReranker starts a download unless one is running.
func (s *Service) fetchReranker(source models.Source) *fetch {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f := s.reranker.latest.Load(); f != nil && !f.ended() {
		return f
	}
	f := &fetch{source: source, done: make(chan struct{})}
	s.reranker.latest.Store(f)
	s.spawn(func() {
		defer close(f.done)
		f.err = f.fetch(s.ctx, source, routeOf(s.Settings()))
	})
	return f
}
