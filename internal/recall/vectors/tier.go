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
	"aforesaid/internal/config"
	"aforesaid/internal/models/download"
	"aforesaid/internal/store"
)

// Rules decide what an embedder may be shown.
type Rules interface {
	Redact(text string) string
	MayLeave(ctx context.Context, from store.Source) (bool, error)
}

// Options are what a Tier needs of the daemon.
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
	db        *store.DB
	rules     Rules
	settings  func() config.Settings
	importing func() bool
	models    string

	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup
	// asking counts the questions that someone is waiting for.
	asking   atomic.Int32
	reranker reranker

	mu      sync.Mutex // guards the rest
	current *worker
	// previous has stopped embedding, but answers until current has caught up.
	previous *worker
	// finished is closed when the latest worker has returned.
	finished chan struct{}
	changed  <-chan struct{}
	privacy  config.Settings
}

// New returns a tier that does nothing until Refresh finds an embedder set.
func New(ctx context.Context, opts Options) *Service {
	t := &Service{db: opts.DB, rules: opts.Rules, settings: opts.Settings, importing: opts.Importing, models: opts.Home.Path(paths.Models)}
	t.life, t.end = context.WithCancel(ctx)
	t.reranker.turn = make(chan struct{}, 1)
	return t
}

// Close returns once all work has stopped.
func (t *Service) Close() {
	t.mu.Lock()
	t.end()
	t.mu.Unlock()
	t.running.Wait()
}

// spawn needs mu.
func (t *Service) spawn(work func()) {
	if t.life.Err() == nil {
		t.running.Go(work)
	}
}

// Refresh applies the settings, and a new key in the key's file.
func (t *Service) Refresh() {
	t.mu.Lock()
	defer t.mu.Unlock()
	settings := t.settings()
	wanted, old := choiceOf(settings), t.current
	if old != nil && old.choice == wanted && !old.keyChanged() {
		if settings.PrivacyUnknown != t.privacy.PrivacyUnknown || !slices.Equal(settings.Exclude, t.privacy.Exclude) {
			old.reconsider()
		}
		t.privacy = settings
		return
	}
	if old != nil {
		old.stop()
		if t.previous == nil && old.opened.Load() != nil {
			t.previous = old
		}
	}
	// No question goes to an endpoint that the user has turned away from.
	if p := t.previous; p != nil && (wanted.kind == "none" || p.choice.remote() && (p.choice.address != wanted.address || p.choice.model == wanted.model)) {
		t.previous = nil
	}
	if t.current = nil; wanted.kind == "none" {
		return
	}
	if t.changed == nil {
		t.changed = t.db.Subscribe()
	}
	ctx, stop := context.WithCancel(t.life)
	w, changed := &worker{tier: t, choice: wanted, stop: stop, wake: make(chan struct{}, 1)}, t.changed
	before, finished := t.finished, make(chan struct{})
	t.current, t.finished, t.privacy = w, finished, settings
	t.spawn(func() {
		defer close(finished)
		if before != nil { // two would share a download
			<-before
		}
		w.run(ctx, changed)
	})
}

func (w *worker) keyChanged() bool {
	o := w.opened.Load()
	if o == nil || w.choice.keyFile == "" {
		return false
	}
	key, err := w.choice.key()
	return err == nil && key != o.key
}

func (w *worker) reconsider() {
	w.doubt.Store(true)
	w.nudge()
}

func (t *Service) workers() (current, previous *worker) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.current, t.previous
}

func (t *Service) retirePrevious(by *worker) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.current == by {
		t.previous = nil
	}
}

// RecheckRules has all that waits embedded now, if the rules allow it by now.
func (t *Service) RecheckRules() {
	if w, _ := t.workers(); w != nil {
		w.reconsider()
	}
}

// Interrupt abandons the batch in flight, which the rules may no longer allow.
func (t *Service) Interrupt() {
	if w, _ := t.workers(); w != nil {
		if abandon := w.abandon.Load(); abandon != nil {
			(*abandon)()
		}
	}
}

// Scrub returns once no table has the vector of an erased memory.
func (t *Service) Scrub(ctx context.Context) error {
	t.Interrupt()
	defer t.RecheckRules() // following may have found work
	return t.follow(ctx)
}

// follow brings every table up to date with the record, without embedding anything.
func (t *Service) follow(ctx context.Context) (err error) {
	current, previous := t.workers()
	for _, w := range []*worker{current, previous} {
		if w == nil {
			continue
		}
		if o := w.opened.Load(); o != nil {
			err = errors.Join(err, o.follow(ctx))
		}
	}
	return err
}

// leaver asks the rules once about each place. In doubt, nothing leaves.
func (t *Service) leaver(ctx context.Context) func(store.Source) bool {
	answers := map[store.Source]bool{}
	return func(from store.Source) bool {
		may, asked := answers[from]
		if !asked {
			allowed, err := t.rules.MayLeave(ctx, from)
			may = allowed && err == nil
			answers[from] = may
		}
		return may
	}
}

func (t *Service) yieldToImport(ctx context.Context) { yield(ctx, 200*time.Millisecond, t.importing) }

func (t *Service) yieldToQuestions(ctx context.Context) {
	yield(ctx, 10*time.Millisecond, func() bool { return t.asking.Load() > 0 })
}

// yield gives up in the end, so that steady work elsewhere only slows embedding.
func yield(ctx context.Context, step time.Duration, busy func() bool) {
	const mostSteps = 50
	for range mostSteps {
		if !busy() || download.Sleep(ctx, step) != nil {
			return
		}
	}
}
