package vectors

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"aforesaid/index"
	"aforesaid/internal/base/kinds"
	"aforesaid/internal/models"
	"aforesaid/internal/models/download"
	"aforesaid/internal/store"
)

// probe is sent to warm a model, and to tell a bad text from a bad server.
const probe = "Why did the build fail?"

const (
	localBatch, remoteBatch = 8, 32
	batchTimeout            = 3 * time.Minute
	// A rest as long as the work before it leaves half of the core free.
	longestRest                  = 10 * time.Second
	firstBackoff, longestBackoff = time.Second, 5 * time.Minute
)

// worker embeds the record with one choice of embedder.
type worker struct {
	tier   *Service
	choice choice
	stop   context.CancelFunc
	// wake ends a wait or a back-off.
	wake chan struct{}

	download downloadProgress
	// opened is nil until questions can be answered.
	opened   atomic.Pointer[opened]
	failure  atomic.Pointer[error]
	failures atomic.Int64
	// doubt asks for another look at all that waits or is withheld.
	doubt atomic.Bool
	// abandon ends the batch in flight.
	abandon atomic.Pointer[context.CancelFunc]
	health  health
}

type opened struct {
	model
	*mirror
	// outdated is set when the model turns out not to be the one that made the table.
	outdated atomic.Bool
}

func (w *worker) nudge() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *worker) run(ctx context.Context, changed <-chan struct{}) {
	for backoff := firstBackoff; ; {
		next, err := w.catchUp(ctx)
		if ctx.Err() != nil {
			return
		}
		if err == nil {
			w.failure.Store(nil)
			backoff = firstBackoff
		} else {
			if w.failure.Swap(&err) == nil {
				slog.Warn("embedding failed", "error", loggable(err))
				backoff = firstBackoff
			}
			w.failures.Add(1)
			next, backoff = time.Now().Add(backoff), min(2*backoff, longestBackoff)
		}
		w.rest(ctx, next, changed, err != nil)
	}
}

// rest waits until next, if that is set. A change ends it early, unless it is a back-off.
func (w *worker) rest(ctx context.Context, next time.Time, changed <-chan struct{}, backingOff bool) {
	var timer <-chan time.Time
	if !next.IsZero() {
		timer = time.After(time.Until(next))
	}
	for {
		select {
		case <-changed:
			if backingOff {
				_ = w.tier.follow(ctx) // the next try reports it
				continue
			}
		case <-ctx.Done():
		case <-w.wake:
		case <-timer:
		}
		return
	}
}

// loggable leaves out a server's own words, which may quote the text that it was sent.
func loggable(err error) string {
	if refusal, ok := errors.AsType[*models.StatusError](err); ok {
		return fmt.Sprint("the endpoint answered ", refusal.Status)
	}
	return err.Error()
}

// catchUp embeds all that is due, and returns when more will be, if ever.
func (w *worker) catchUp(ctx context.Context) (next time.Time, err error) {
	size := localBatch
	if w.choice.remote() {
		size = remoteBatch
	}
	for {
		o, err := w.open(ctx)
		if err == nil {
			err = w.tier.follow(ctx)
		}
		if err != nil {
			return next, err
		}
		if w.doubt.Swap(false) {
			o.reconsider(w.tier.leaver(ctx))
		}
		var memories []int64
		if memories, next = o.take(size); len(memories) == 0 {
			return next, w.succeed(ctx, o)
		}
		w.tier.yieldToImport(ctx)
		start := time.Now()
		if err := w.embedBatch(ctx, o, memories); err != nil {
			return next, err
		}
		w.failure.Store(nil)
		if err := download.Sleep(ctx, min(time.Since(start), longestRest)); err != nil {
			return next, err
		}
	}
}

// open returns the model with its table, loading them if need be.
func (w *worker) open(ctx context.Context) (*opened, error) {
	if o := w.opened.Load(); o != nil && !o.outdated.Load() {
		return o, nil
	} else if o != nil {
		if err := w.drop(ctx, o.embedder); err != nil {
			return nil, err
		}
		w.opened.Store(nil)
	}
	model, err := w.choice.open(ctx, w.tier.models, &w.download)
	if err != nil {
		return nil, err
	}
	o := &opened{model: model, mirror: &mirror{db: w.tier.db, jobs: map[int64]*job{}}}
	err = o.db.Update(ctx, func(tx *store.Tx) (err error) {
		o.embedder, err = tx.EnsureEmbedder(model.ID())
		return err
	})
	if err == nil {
		o.table, err = w.emptyTable(ctx, o)
	}
	if err == nil {
		err = o.follow(ctx)
	}
	if err != nil {
		return nil, err
	}
	o.reconsider(nil) // what was left over from the last run has settled
	w.opened.Store(o)
	return o, nil
}

// succeed takes over from the embedder before, and deletes its vectors.
func (w *worker) succeed(ctx context.Context, o *opened) error {
	w.tier.retirePrevious(w)
	for {
		other, err := store.Read(ctx, o.db, func(v store.View) (int64, error) { return v.OtherEmbedder(o.embedder) })
		if other == 0 || err != nil {
			return err
		}
		if err := w.drop(ctx, other); err != nil {
			return err
		}
	}
}

// drop makes short commits, since hooks need the writer too.
func (w *worker) drop(ctx context.Context, embedder int64) (err error) {
	for more := true; more && err == nil; {
		err = w.tier.db.Update(ctx, func(tx *store.Tx) (err error) {
			more, err = tx.DropVectors(embedder)
			return err
		})
	}
	return err
}

// text is a memory on its way to a vector.
type text struct {
	store.Vector
	facts    index.Facts
	passage  string
	from     store.Source
	withheld *store.Source
	refused  bool
}

func (t *text) embedded() bool { return t.withheld == nil && (len(t.Bytes) > 0 || t.passage == "") }

// lookUp spares the model a text that it has seen.
func (t *text) lookUp(v store.View, embedder int64) error {
	t.Hash = hashOf(t.passage)
	same, err := v.VectorOfText(embedder, t.Hash)
	t.Scale, t.Bytes = same.Scale, same.Bytes
	return err
}

func (w *worker) read(v store.View, o *opened, memory int64) (*text, error) {
	m, err := v.Memory(memory, store.WithoutOutput)
	if err != nil {
		return nil, err
	}
	t := &text{facts: Facts(m.Heading(), m.Session), from: store.Source{Dir: m.Dir, SessionID: m.SessionID, Project: m.Project}}
	if m.Kind == kinds.Document {
		t.from.File = m.Path
	}
	if t.from.SessionDir, err = v.SessionDir(m.Session); err != nil {
		return nil, err
	}
	if w.choice.remote() { // the user may have added patterns since it was stored
		for i, entry := range m.Entries {
			if entry.Role != store.RoleTool {
				m.Entries[i].Text = w.tier.rules.Redact(entry.Text)
			}
		}
		if m.Note != nil {
			m.Note.Labels = w.tier.rules.Redact(m.Note.Labels)
		}
	}
	t.Memory, t.passage = memory, Passage(m)
	if t.Seq, err = v.LastChange(memory); err != nil {
		return nil, err
	}
	return t, t.lookUp(v, o.embedder)
}

func (w *worker) embedBatch(ctx context.Context, o *opened, memories []int64) error {
	flight, abandon := context.WithTimeout(ctx, batchTimeout)
	defer abandon()
	w.abandon.Store(&abandon)
	batch := make([]*text, len(memories))
	err := o.db.View(ctx, func(v store.View) (err error) {
		for i := 0; i < len(batch) && err == nil; i++ {
			batch[i], err = w.read(v, o, memories[i])
		}
		return err
	})
	if err != nil {
		return err
	}
	if w.tier.Refresh(); ctx.Err() != nil { // the user has just chosen otherwise
		return ctx.Err()
	}
	var wanted []*text
	mayLeave := w.tier.leaver(ctx)
	for _, t := range batch {
		switch {
		case t.embedded():
		case w.choice.remote() && !mayLeave(t.from):
			t.withheld = new(t.from)
		default:
			wanted = append(wanted, t)
		}
	}
	if err = w.embed(flight, o, wanted); err != nil && !errors.Is(flight.Err(), context.Canceled) && !busy(err) {
		singly, abandon := context.WithCancel(ctx)
		defer abandon()
		w.abandon.Store(&abandon)
		err = w.embedSingly(singly, o, wanted)
	}
	if errors.Is(err, context.Canceled) && ctx.Err() == nil { // abandoned, and read again next time
		err = nil
	}
	if slices.ContainsFunc(wanted, func(t *text) bool { return t.embedded() && len(t.Bytes) != o.table.width }) {
		o.outdated.Store(true)
		return nil
	}
	return errors.Join(err, o.settle(ctx, batch))
}

func busy(err error) bool {
	refusal, ok := errors.AsType[*models.StatusError](err)
	return ok && refusal.Status == http.StatusTooManyRequests
}

// embedSingly finds the texts that spoil a batch. A text is to blame only if
// the probe succeeds before and after it.
func (w *worker) embedSingly(ctx context.Context, o *opened, texts []*text) error {
	try := func(t *text) error {
		ctx, cancel := context.WithTimeout(ctx, batchTimeout/3)
		defer cancel()
		return w.embed(ctx, o, []*text{t})
	}
	if err := try(&text{passage: probe}); err != nil {
		return err
	}
	for _, t := range texts {
		if t.embedded() {
			continue
		}
		if failure := try(t); busy(failure) {
			return failure
		} else if failure != nil {
			if err := try(&text{passage: probe}); err != nil {
				return err
			}
			t.refused = true
		}
	}
	return nil
}

// embed gives a local model one text at a time, to let questions in between.
func (w *worker) embed(ctx context.Context, o *opened, texts []*text) error {
	var passages []string
	for _, t := range texts {
		if !slices.Contains(passages, t.passage) {
			passages = append(passages, t.passage)
		}
	}
	size := 1
	if w.choice.remote() {
		size = remoteBatch
	}
	for some := range slices.Chunk(passages, size) {
		w.tier.yieldToQuestions(ctx)
		vectors, err := o.Passages(ctx, some)
		if err != nil {
			return err
		}
		for _, t := range texts {
			if at := slices.Index(some, t.passage); at >= 0 {
				v := quantise(vectors[at])
				t.Scale, t.Bytes = v.scale, v.bytes()
			}
		}
	}
	return nil
}
