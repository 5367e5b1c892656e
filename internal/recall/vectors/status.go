package vectors

import (
	"cmp"

	"aforesaid/internal/store"
	"aforesaid/rpc"
)

// Status describes the embedder, or returns nil if there is none.
func (t *Service) Status(v store.View) (*rpc.Semantic, error) {
	w, previous := t.workers()
	if w == nil {
		return nil, nil
	}
	s := &rpc.Semantic{
		Embedder: w.choice.kind, Endpoint: w.choice.host(), Fallbacks: int(w.health.fallbacks.Load()),
		Failures: int(w.failures.Load()), Late: w.health.late.Load() >= toleratedLate,
		Model: rpc.Model{Name: w.choice.name(), State: rpc.ModelLoading},
	}
	if mode := w.health.lastFallback.Load(); mode != nil {
		s.LastFallback = mode.Reason()
	}
	if previous != nil {
		s.Previous = previous.choice.name()
	}
	var err error
	if o := w.opened.Load(); o == nil {
		s.Pending, err = v.CountMemories()
		s.Memories = s.Pending
	} else {
		left := o.tally.Load()
		s.Memories, s.Vectors, s.Withheld, s.Refused = left.vectors+left.lacking, left.vectors, left.withheld, left.refused
		s.Pending, err = v.CountChanges(left.seq)
		s.Pending, s.State = s.Pending+left.pending, rpc.ModelReady
		if s.Pending > 0 {
			s.State = rpc.ModelEmbedding
		}
	}
	if failure := cmp.Or(w.failure.Load(), w.health.failure.Load()); failure != nil {
		s.State, s.Error = rpc.ModelFailing, (*failure).Error()
	}
	if total := w.download.total.Load(); total > 0 {
		s.State, s.BytesDone, s.BytesTotal = rpc.ModelDownloading, w.download.done.Load(), total
	}
	return s, err
}

// RerankerStatus is nil unless the reranker is being downloaded, or could not be.
func (t *Service) RerankerStatus() *rpc.Model {
	f := t.reranker.latest.Load()
	switch {
	case f == nil || f.ended() && f.err == nil:
		return nil
	case f.ended():
		return &rpc.Model{Name: f.source.Name, State: rpc.ModelFailing, Error: f.err.Error()}
	}
	return &rpc.Model{Name: f.source.Name, State: rpc.ModelDownloading, BytesDone: f.downloadProgress.done.Load(), BytesTotal: f.source.Size()}
}
