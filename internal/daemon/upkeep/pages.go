package upkeep

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"aforesaid/internal/base/worker"
	"aforesaid/internal/recall/indexer"
	"aforesaid/internal/store"
	"aforesaid/internal/vault/pages"
)

// Pages keeps the vault's generated pages up to date. It writes only while nothing
// else is waiting, and takes a small share of the time even then: a long
// session's page is rewritten whole.
type Pages struct {
	writer    *pages.Writer
	changed   worker.Signal
	index     *indexer.Indexer
	importing func() bool
	// requests ask for a survey and an update, and are closed once that is done.
	requests chan chan struct{}
	failure  atomic.Pointer[error]
}

// NewPages returns the keeper of the pages in the vault at dir.
func NewPages(db *store.DB, dir string, index *indexer.Indexer, importing func() bool) *Pages {
	return &Pages{writer: pages.New(db, dir), changed: db.Subscribe(), index: index, importing: importing, requests: make(chan chan struct{}, 1)}
}

// Run writes pages until ctx ends.
func (p *Pages) Run(ctx context.Context) {
	var request chan struct{}
	survey := true
	for ctx.Err() == nil {
		pause, err := p.update(ctx, survey)
		p.failure.Store(&err)
		if err != nil {
			pause = time.Minute
			p.changed.Send()
		}
		if request != nil {
			close(request)
		}
		request = p.waitForWork(ctx, pause)
		survey = request != nil || err != nil
	}
}

// update returns how long to pause before the next.
func (p *Pages) update(ctx context.Context, survey bool) (pause time.Duration, err error) {
	if survey {
		if err := p.writer.Survey(ctx); err != nil {
			return 0, err
		}
	}
	pause = time.Second
	err = p.writer.Update(ctx, func(took time.Duration) {
		pause = max(pause, 50*took)
		if worker.Sleep(ctx, took) == nil {
			_ = p.index.Wait(ctx) // search comes first; status reports its failure
		}
	})
	return pause, err
}

// waitForWork returns a request as soon as one comes, or else nil once
// something has changed and the pause is over.
func (p *Pages) waitForWork(ctx context.Context, pause time.Duration) chan struct{} {
	var due <-chan time.Time
	for {
		select {
		case request := <-p.requests:
			return request
		case <-p.changed:
			if due == nil {
				due = time.After(pause)
			}
		case <-due:
			if !p.importing() {
				return nil
			}
			due = time.After(pause)
		case <-ctx.Done():
			return nil
		}
	}
}

// Sync gives a small history's pages time to be written. A large one's must
// not delay the search that follows.
func (p *Pages) Sync(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	done := make(chan struct{})
	select {
	case p.requests <- done:
		_ = worker.Wait(ctx, done)
	case <-ctx.Done():
	}
}

// Scrub returns once no page holds anything that has been erased.
func (p *Pages) Scrub(ctx context.Context) error {
	err := p.writer.Survey(ctx)
	p.changed.Send() // to write again what is left of them
	return err
}

// Warnings tells of pages that cannot be written.
func (p *Pages) Warnings() []string {
	if err := p.failure.Load(); err != nil && *err != nil {
		return []string{fmt.Sprintf("the vault's pages cannot be written (%v); nothing is lost, and it will try again", *err)}
	}
	return nil
}
