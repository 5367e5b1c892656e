package vectors

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"aforesaid/internal/config"
	"aforesaid/internal/store"
)

// Mode is Hybrid, or why a question was matched by its words alone. It is empty where
// no embedder was wanted.
type Mode string

// The modes, as the ledger keeps them.
const (
	Hybrid   Mode = "hybrid"
	Cold     Mode = "cold"
	Slow     Mode = "slow"
	Broken   Mode = "broken"
	Withheld Mode = "withheld"
	Other    Mode = "other"
)

// Reason explains a fallback, and is otherwise empty.
func (m Mode) Reason() string { return reasons[m] }

var reasons = map[Mode]string{
	Cold:     "the embedder is not ready yet",
	Slow:     "the embedder did not answer in time",
	Broken:   "the embedder failed",
	Withheld: "nothing from a paused or excluded place is sent to an endpoint",
	Other:    "the hook's environment names another embedder than the daemon's",
}

const (
	// promptTimeout is the longest that a prompt waits for its vector.
	promptTimeout = 120 * time.Millisecond
	// searchTimeout allows for a hosted model, or for a retry.
	searchTimeout = 4 * time.Second
	// shortTimeout is for someone who is typing, or an embedder that has just failed.
	shortTimeout = 350 * time.Millisecond
	// warmTimeout allows for a server that loads its model on demand.
	warmTimeout = time.Minute
	// After this many late answers in a row, prompts stop waiting until a probe is quick.
	toleratedLate = 2
)

// health records late and failed answers to questions.
type health struct {
	late    atomic.Int32
	failure atomic.Pointer[error]
	probing atomic.Bool

	fallbacks    atomic.Int64
	lastFallback atomic.Pointer[Mode]
}

// Request is a question to embed.
type Request struct {
	// Settings may have a hook's overrides.
	Settings config.Settings
	Text     string
	// Gist chooses what to embed of the text, once that is redacted.
	Gist           func(string) string
	Dir            string
	Prompt, Typing bool
	// Unhurried marks a prompt that is only tried out, and so may wait like a search.
	Unhurried bool
	// Deadline, if set, is when a hook can wait no longer.
	Deadline time.Time
}

func (r Request) hurried() bool { return r.Prompt && !r.Unhurried }

// Ask embeds a question, or says why not. It returns when ctx ends, if not before.
func (s *Service) Ask(ctx context.Context, r Request) (*Question, Mode) {
	wanted := choiceOf(r.Settings)
	if wanted.kind == "none" {
		return nil, ""
	}
	current, previous := s.workers()
	if current == nil || !current.choice.sameEmbedder(wanted) {
		s.Refresh()
		current, previous = s.workers()
		if current == nil || !current.choice.sameEmbedder(wanted) {
			return nil, Other
		}
	}
	answering := current
	if previous != nil && previous.health.failure.Load() == nil {
		answering = previous
	}
	q, mode := answering.ask(ctx, r)
	if r.hurried() && mode != Hybrid {
		current.health.fallbacks.Add(1)
		current.health.lastFallback.Store(&mode)
	}
	return q, mode
}

func (w *embedWorker) ask(ctx context.Context, r Request) (*Question, Mode) {
	s := w.service
	o := w.opened.Load()
	empty := o == nil || o.table.size() == 0 && o.tally.Load().pending > 0
	switch {
	case empty && w.failure.Load() != nil:
		return nil, Broken
	case empty:
		return nil, Cold
	case r.hurried() && w.health.late.Load() >= toleratedLate:
		w.warm()
		if w.health.failure.Load() != nil {
			return nil, Broken
		}
		return nil, Slow
	}
	s.asking.Add(1)
	defer s.asking.Add(-1)
	if w.choice.remote() && !s.maySendFrom(ctx)(store.Source{Dir: r.Dir}) && ctx.Err() == nil {
		return nil, Withheld
	}
	model := o.Embedder
	if r.Prompt {
		model = o.forPrompts
	}
	timeout := searchTimeout
	if r.hurried() {
		timeout = promptTimeout
	} else if r.Typing || w.health.failure.Load() != nil {
		timeout = shortTimeout
	}
	if !r.Deadline.IsZero() {
		timeout = min(timeout, time.Until(r.Deadline))
	}
	if timeout <= 0 { // through no fault of the embedder's
		return nil, Slow
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	text := r.Text
	if w.choice.remote() { // before the gist, which could cut a secret out of its context
		text = s.Rules.Redact(text)
	}
	text = r.Gist(text)
	floats, err := model.Query(ctx, text)
	if ctx.Err() != nil && err != nil {
		if r.hurried() && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			w.health.late.Add(1)
		}
		w.warm()
		return nil, Slow
	}
	w.recordAnswer(o, floats, err)
	if err != nil {
		return nil, Broken
	}
	if len(floats) != o.table.width {
		return nil, Cold
	}
	if r.hurried() {
		w.health.late.Store(0)
	}
	return &Question{text, o.table, quantise(floats)}, Hybrid
}

// recordAnswer updates the health, and wakes the worker if it has something to repair.
func (w *embedWorker) recordAnswer(o *opened, floats []float32, err error) {
	if err != nil {
		w.health.failure.Store(&err)
		return
	}
	w.health.failure.Store(nil)
	if len(floats) != o.table.width {
		o.outdated.Store(true)
	}
	if o.outdated.Load() || w.failure.Load() != nil {
		w.wake.Send()
	}
}

// Warm has the model made ready for a session's first prompt, in the background.
func (s *Service) Warm() {
	for _, w := range s.allWorkers() {
		w.warm()
	}
}

func (w *embedWorker) warm() {
	o := w.opened.Load()
	if o == nil {
		w.wake.Send()
		return
	}
	if w.health.probing.Swap(true) {
		return
	}
	s := w.service
	s.mu.Lock()
	defer s.mu.Unlock()
	s.spawn(func() {
		defer w.health.probing.Store(false)
		ctx, cancel := context.WithTimeout(s.ctx, warmTimeout)
		defer cancel()
		// The first answer may have waited for the model to load.
		for range 2 {
			start := time.Now()
			floats, err := o.forPrompts.Query(ctx, probe)
			w.recordAnswer(o, floats, err)
			if err != nil {
				return
			}
			if time.Since(start) < promptTimeout {
				w.health.late.Store(0)
			}
			if w.health.late.Load() == 0 {
				return
			}
		}
	})
}
