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
	"aforesaid/internal/base/paths"
	"aforesaid/internal/base/worker"
	"aforesaid/internal/models"
	"aforesaid/internal/recall/indexer"
	"aforesaid/internal/store"
)

// probe is sent to warm a model, and to tell a bad text from a bad server.
const probe = "Why did the build fail?"

const (
	localBatch, remoteBatch = 8, 32
	batchTimeout            = 3 * time.Minute
	// A pause as long as the batch before it leaves half of the core free.
	longestPause   = 10 * time.Second
	longestBackoff = 5 * time.Minute
)

// An embedWorker embeds every memory with one choice of embedder.
type embedWorker struct {
	service *Service
	choice  choice
	stop    context.CancelFunc
	// wake ends a wait or a back-off, and changed only a wait.
	wake    worker.Signal
	changed <-chan struct{}

	download downloadProgress
	// opened is nil until questions can be answered.
	opened   atomic.Pointer[opened]
	failure  atomic.Pointer[error]
	failures atomic.Int64
	// recheckDue asks for another look at all that waits or is withheld.
	recheckDue  atomic.Bool
	cancelBatch atomic.Pointer[context.CancelFunc]
	health      health
}

// opened is a loaded model with its table.
type opened struct {
	model
	*tracker
	// outdated is set when the model turns out not to be the one that made the table.
	outdated atomic.Bool
}

func (w *embedWorker) run(ctx context.Context) {
	failuresInARow := 0
	for {
		next, err := w.catchUp(ctx)
		if ctx.Err() != nil {
			return
		}
		if err == nil {
			w.failure.Store(nil)
		} else {
			if w.failure.Swap(&err) == nil {
				slog.Warn("embedding failed", "error", loggable(err))
				failuresInARow = 0
			}
			failuresInARow++
			w.failures.Add(1)
			next = time.Now().Add(worker.Backoff(failuresInARow, longestBackoff))
		}
		w.wait(ctx, next, err != nil)
	}
}

// wait returns at next, if that is set. A change to the database ends it early,
// unless it is a back-off: then the tables only follow the change.
func (w *embedWorker) wait(ctx context.Context, next time.Time, backingOff bool) {
	var timer <-chan time.Time
	if !next.IsZero() {
		timer = time.After(time.Until(next))
	}
	for {
		select {
		case <-w.changed:
			if backingOff {
				_ = w.service.follow(ctx) // the next try reports it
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
func (w *embedWorker) catchUp(ctx context.Context) (next time.Time, err error) {
	size := localBatch
	if w.choice.remote() {
		size = remoteBatch
	}
	for {
		o, err := w.open(ctx)
		if err == nil {
			err = w.service.follow(ctx)
		}
		if err != nil {
			return next, err
		}
		if w.recheckDue.Swap(false) {
			o.recheck(w.service.maySendFrom(ctx))
		}
		memories, next := o.take(size)
		if len(memories) == 0 {
			return next, w.replacePrevious(ctx, o)
		}
		giveWay(ctx, 200*time.Millisecond, w.service.Importing)
		start := time.Now()
		if err := w.embedBatch(ctx, o, memories); err != nil {
			return next, err
		}
		w.failure.Store(nil)
		if err := worker.Sleep(ctx, min(time.Since(start), longestPause)); err != nil {
			return next, err
		}
	}
}

// open returns the model with its table, loading them if need be.
func (w *embedWorker) open(ctx context.Context) (*opened, error) {
	if o := w.opened.Load(); o != nil {
		if !o.outdated.Load() {
			return o, nil
		}
		if err := w.drop(ctx, o.embedderID); err != nil {
			return nil, err
		}
		w.opened.Store(nil)
	}
	model, err := w.choice.open(ctx, w.service.Home.Path(paths.Models), &w.download)
	if err != nil {
		return nil, err
	}
	o := &opened{model: model, tracker: &tracker{db: w.service.DB, jobs: map[int64]*job{}}}
	err = o.db.Update(ctx, func(tx *store.Tx) (err error) {
		o.embedderID, err = tx.EnsureEmbedder(model.ID())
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
	o.recheck(nil) // what the last run left is due at once
	w.opened.Store(o)
	return o, nil
}

// replacePrevious takes over from the embedder before, and deletes its vectors.
func (w *embedWorker) replacePrevious(ctx context.Context, o *opened) error {
	w.service.retirePrevious(w)
	for {
		other, err := store.Read(ctx, o.db, func(v store.View) (int64, error) { return v.OtherEmbedder(o.embedderID) })
		if other == 0 || err != nil {
			return err
		}
		if err := w.drop(ctx, other); err != nil {
			return err
		}
	}
}

// drop deletes an embedder's vectors in short commits, since hooks need the writer too.
func (w *embedWorker) drop(ctx context.Context, embedder int64) (err error) {
	for more := true; more && err == nil; {
		err = w.service.DB.Update(ctx, func(tx *store.Tx) (err error) {
			more, err = tx.DropVectors(embedder)
			return err
		})
	}
	return err
}

// An item is a text on its way to a vector.
type item struct {
	store.Vector
	facts    index.Facts
	passage  string
	from     store.Source
	withheld *store.Source
	refused  bool
}

func (t *item) embedded() bool { return t.withheld == nil && (len(t.Bytes) > 0 || t.passage == "") }

// lookUp takes the stored vector of the same text, if there is one.
func (t *item) lookUp(v store.View, embedder int64) error {
	t.Hash = hashOf(t.passage)
	same, err := v.VectorOfText(embedder, t.Hash)
	t.Scale, t.Bytes = same.Scale, same.Bytes
	return err
}

func (w *embedWorker) read(v store.View, o *opened, memory int64) (*item, error) {
	m, err := v.Memory(memory, store.WithoutOutput)
	if err != nil {
		return nil, err
	}
	t := &item{facts: indexer.Facts(m.Heading(), m.Session), from: store.Source{Dir: m.Dir, SessionID: m.SessionID, Project: m.Project}}
	if m.Kind == kinds.Document {
		t.from.File = m.Path
	}
	if t.from.SessionDir, err = v.SessionDir(m.Session); err != nil {
		return nil, err
	}
	if w.choice.remote() { // the user may have added patterns since it was stored
		for i, entry := range m.Entries {
			if entry.Role != store.RoleTool {
				m.Entries[i].Text = w.service.Rules.Redact(entry.Text)
			}
		}
		if m.Note != nil {
			m.Note.Labels = w.service.Rules.Redact(m.Note.Labels)
		}
	}
	t.Memory = memory
	t.passage = Passage(m)
	if t.Seq, err = v.LastChange(memory); err != nil {
		return nil, err
	}
	return t, t.lookUp(v, o.embedderID)
}

func (w *embedWorker) embedBatch(ctx context.Context, o *opened, memories []int64) error {
	batchCtx, cancel := context.WithTimeout(ctx, batchTimeout)
	defer cancel()
	w.cancelBatch.Store(&cancel)
	batch := make([]*item, len(memories))
	err := o.db.View(ctx, func(v store.View) (err error) {
		for i, memory := range memories {
			if batch[i], err = w.read(v, o, memory); err != nil {
				break
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	w.service.Refresh()
	if ctx.Err() != nil { // the settings have just named another embedder
		return ctx.Err()
	}
	var wanted []*item
	maySend := w.service.maySendFrom(ctx)
	for _, t := range batch {
		switch {
		case t.embedded():
		case w.choice.remote() && !maySend(t.from):
			t.withheld = new(t.from)
		default:
			wanted = append(wanted, t)
		}
	}
	err = w.embed(batchCtx, o, wanted)
	if err != nil && !errors.Is(batchCtx.Err(), context.Canceled) && !rateLimited(err) {
		singlyCtx, cancel := context.WithCancel(ctx)
		defer cancel()
		w.cancelBatch.Store(&cancel)
		err = w.embedSingly(singlyCtx, o, wanted)
	}
	if errors.Is(err, context.Canceled) && ctx.Err() == nil { // by Interrupt; the batch is read again next time
		err = nil
	}
	if slices.ContainsFunc(wanted, func(t *item) bool { return t.embedded() && len(t.Bytes) != o.table.width }) {
		o.outdated.Store(true)
		return nil
	}
	return errors.Join(err, o.save(ctx, batch))
}

func rateLimited(err error) bool {
	refusal, ok := errors.AsType[*models.StatusError](err)
	return ok && refusal.Status == http.StatusTooManyRequests
}

// embedSingly finds the texts that make a batch fail. A text is marked refused only if
// the probe succeeds before and after it.
func (w *embedWorker) embedSingly(ctx context.Context, o *opened, texts []*item) error {
	try := func(t *item) error {
		ctx, cancel := context.WithTimeout(ctx, batchTimeout/3)
		defer cancel()
		return w.embed(ctx, o, []*item{t})
	}
	if err := try(&item{passage: probe}); err != nil {
		return err
	}
	for _, t := range texts {
		if t.embedded() {
			continue
		}
		failure := try(t)
		if rateLimited(failure) {
			return failure
		}
		if failure != nil {
			if err := try(&item{passage: probe}); err != nil {
				return err
			}
			t.refused = true
		}
	}
	return nil
}

// embed gives a local model one text at a time, to let questions in between.
func (w *embedWorker) embed(ctx context.Context, o *opened, texts []*item) error {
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
		giveWay(ctx, 10*time.Millisecond, func() bool { return w.service.asking.Load() > 0 })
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
