package daemon

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"aforesaid/internal/base/paths"
	generator "aforesaid/internal/vault/pages"
)

// pages is the state of the vault's generated pages.
type pages struct {
	writer *generator.Writer
	// requests ask for a survey and an update, and are closed once that is done.
	requests chan chan struct{}
	failure  atomic.Pointer[error]
}

func (d *daemon) openPages() {
	d.pages.writer, d.pages.requests = generator.New(d.db, d.home.Path(paths.Vault)), make(chan chan struct{}, 1)
}

// followPages writes pages only while nothing else is waiting, and takes a
// small share of the time even then: a long session's is rewritten whole.
func (d *daemon) followPages(ctx context.Context) {
	const gather = time.Second
	changed := d.db.Subscribe()
	var done chan struct{}
	for survey := true; ; {
		var spent time.Duration
		var err error
		if survey {
			err = d.pages.writer.Survey(ctx)
		}
		if err == nil {
			err = d.pages.writer.Update(ctx, func(took time.Duration) {
				spent = max(spent, took)
				d.yield(ctx, took)
			})
		}
		pause := max(gather, 50*spent)
		if d.pages.failure.Store(&err); err != nil {
			pause = time.Minute
		}
		if done != nil {
			close(done)
		}
		if done = d.awaitPageWork(ctx, changed, pause, err != nil); ctx.Err() != nil {
			return
		}
		survey = done != nil || err != nil
	}
}

// awaitPageWork returns a request as soon as one comes, or else nil once
// something has changed and the pause is over.
func (d *daemon) awaitPageWork(ctx context.Context, changed <-chan struct{}, pause time.Duration, retry bool) chan struct{} {
	var due <-chan time.Time
	if retry {
		due = time.After(pause)
	}
	for {
		select {
		case done := <-d.pages.requests:
			return done
		case <-changed:
			if due == nil {
				due = time.After(pause)
			}
		case <-due:
			if !d.importer.busy() {
				return nil
			}
			due = time.After(pause)
		case <-ctx.Done():
			return nil
		}
	}
}

// yield rests for as long as the work took, and then until search has caught up.
func (d *daemon) yield(ctx context.Context, took time.Duration) {
	select {
	case <-time.After(took):
		_ = d.follower.Wait(ctx) // status reports it
	case <-ctx.Done():
	}
}

// syncPages gives a small history's pages time to be written. A large one's
// must not delay the search that follows.
func (d *daemon) syncPages(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	done := make(chan struct{})
	select {
	case d.pages.requests <- done:
	case <-ctx.Done():
	}
	select {
	case <-done:
	case <-ctx.Done():
	}
	return nil
}

// scrubPages returns once no page holds anything that has been erased.
func (d *daemon) scrubPages(ctx context.Context) error {
	err := d.pages.writer.Survey(ctx)
	select {
	case d.pages.requests <- make(chan struct{}): // to write again what is left of them
	default:
	}
	return err
}

func (d *daemon) pageWarnings() []string {
	if err := d.pages.failure.Load(); err != nil && *err != nil {
		return []string{fmt.Sprintf("the vault's pages cannot be written (%v); nothing is lost, and it will try again", *err)}
	}
	return nil
}
