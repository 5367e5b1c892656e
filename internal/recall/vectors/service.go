// Package vectors finds memories by meaning. It keeps a vector for each in the
// background, embeds questions, and reranks. Until the settings name an
// embedder, it loads nothing and starts nothing.
package vectors

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"aforesaid/internal/base/paths"
	"aforesaid/internal/base/worker"
	"aforesaid/internal/config"
	"aforesaid/internal/store"
)

// Rules decide what an embedder may be shown.
type Rules interface {
	Redact(text string) string
	MayLeave(ctx context.Context, from store.Source) (bool, error)
}

// Options are what a Service needs of the daemon.
type Options struct {
	Home     paths.Home
	DB       *store.DB
	Rules    Rules
	Settings func() config.Settings
	// Importing reports work that embedding should give way to.
	Importing func() bool
}

// Service is safe for concurrent use.
type Service struct {
	Options

	// ctx ends with Close.
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	// working lets one worker run at a time, or two would share a download.
	working worker.Lock
	// asking counts the questions that someone is waiting for.
	asking   atomic.Int32
	reranker reranker

	mu      sync.Mutex // guards the rest
	current *embedWorker
	// previous has stopped embedding, but answers until current has caught up.
	previous *embedWorker
	changed  <-chan struct{}
	privacy  config.Settings
}

// New returns a Service that does nothing until Refresh finds an embedder set.
func New(ctx context.Context, opts Options) *Service {
	s := &Service{Options: opts, working: worker.NewLock(), reranker: reranker{lock: worker.NewLock()}}
	s.ctx, s.cancel = context.WithCancel(ctx)

	return s
}

// Close returns once all work has stopped.
func (s *Service) Close() {
	s.mu.Lock()
	s.cancel()
	s.mu.Unlock()
	s.running.Wait()
}

// spawn starts work that Close waits for. It needs mu.
func (s *Service) spawn(work func()) {
	if s.ctx.Err() == nil {
		s.running.Go(work)
	}
}

// Refresh applies the settings, and a new key in the key's file.
func (s *Service) Refresh() {
	s.mu.Lock()
	defer s.mu.Unlock()
	settings := s.Settings()
	wanted := choiceOf(settings)
	old := s.current
	if old != nil && old.choice == wanted && !old.keyChanged() {
		if settings.PrivacyUnknown != s.privacy.PrivacyUnknown || !slices.Equal(settings.Exclude, s.privacy.Exclude) {
			old.recheck()
		}
		s.privacy = settings
		return
	}
	if old != nil {
		old.stop()
		if s.previous == nil && old.opened.Load() != nil {
			s.previous = old
		}
	}
	// No question goes to an endpoint that the settings no longer name.
	if p := s.previous; p != nil && (wanted.kind == "none" || p.choice.remote() && (p.choice.address != wanted.address || p.choice.model == wanted.model)) {
		s.previous = nil
	}
	s.current = nil
	if wanted.kind == "none" {
		return
	}
	if s.changed == nil {
		s.changed = s.DB.Subscribe()
	}
	ctx, stop := context.WithCancel(s.ctx)
	w := &embedWorker{service: s, choice: wanted, stop: stop, wake: worker.NewSignal(), changed: s.changed}
	s.current = w
	s.privacy = settings
	s.spawn(func() {
		if s.working.Acquire(ctx) == nil {
			defer s.working.Release()
			w.run(ctx)
		}
	})
}

func (w *embedWorker) keyChanged() bool {
	o := w.opened.Load()
	if o == nil || w.choice.keyFile == "" {
		return false
	}
	key, err := w.choice.key()
	return err == nil && key != o.key
}

func (w *embedWorker) recheck() {
	w.recheckDue.Store(true)
	w.wake.Send()
}

func (s *Service) workers() (current, previous *embedWorker) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current, s.previous
}

func (s *Service) allWorkers() []*embedWorker {
	current, previous := s.workers()
	return slices.DeleteFunc([]*embedWorker{current, previous}, func(w *embedWorker) bool { return w == nil })
}

func (s *Service) retirePrevious(by *embedWorker) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == by {
		s.previous = nil
	}
}

// RecheckRules embeds every waiting memory at once, and those that were withheld if the rules now allow it.
func (s *Service) RecheckRules() {
	if w, _ := s.workers(); w != nil {
		w.recheck()
	}
}

// Interrupt cancels the batch that is being embedded, which the rules may no longer allow.
func (s *Service) Interrupt() {
	if w, _ := s.workers(); w != nil {
		if cancel := w.cancelBatch.Load(); cancel != nil {
			(*cancel)()
		}
	}
}

// Scrub returns once no table has the vector of an erased memory.
func (s *Service) Scrub(ctx context.Context) error {
	s.Interrupt()
	defer s.RecheckRules() // following may have found work
	return s.follow(ctx)
}

// follow brings every table up to date with the database, without embedding anything.
func (s *Service) follow(ctx context.Context) (err error) {
	for _, w := range s.allWorkers() {
		if o := w.opened.Load(); o != nil {
			err = errors.Join(err, o.follow(ctx))
		}
	}
	return err
}

// maySendFrom returns a test of whether text may go to an endpoint. It asks the
// rules once about each source, and takes an error for a no.
func (s *Service) maySendFrom(ctx context.Context) func(store.Source) bool {
	answers := map[store.Source]bool{}
	return func(from store.Source) bool {
		may, asked := answers[from]
		if !asked {
			allowed, err := s.Rules.MayLeave(ctx, from)
			may = allowed && err == nil
			answers[from] = may
		}
		return may
	}
}

// giveWay waits while other work is busy, but for at most 50 steps, so that
// steady work elsewhere only slows embedding.
func giveWay(ctx context.Context, step time.Duration, busy func() bool) {
	ctx, cancel := context.WithTimeout(ctx, 50*step)
	defer cancel()
	_ = worker.Poll(ctx, step, func() bool { return !busy() })
}
