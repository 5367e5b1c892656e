package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"aforesaid/internal/delivery"
	"aforesaid/internal/memory"
	"aforesaid/internal/recall"
	"aforesaid/internal/store"
	"aforesaid/rpc"
)

func (d *daemon) forget(ctx context.Context, p rpc.ForgetParams) (rpc.Erasure, error) {
	ways := 0
	for _, given := range []bool{len(p.IDs) > 0, p.SessionID != "", strings.TrimSpace(p.Query) != ""} {
		if given {
			ways++
		}
	}
	if ways != 1 {
		return rpc.Erasure{}, invalid("give exactly one of ids, session_id and query")
	}
	if err := d.readAll(ctx); err != nil {
		return rpc.Erasure{}, err
	}
	target := memory.Target{Session: p.SessionID}
	for _, id := range p.IDs { // which may be cut short
		m, err := d.get(ctx, rpc.GetParams{ID: id})
		if err != nil {
			return rpc.Erasure{}, err
		}
		target.IDs = append(target.IDs, m.ID)
	}
	if p.Query != "" {
		var err error
		if target.IDs, err = d.reader.Matching(ctx, p.Query); err != nil {
			return rpc.Erasure{}, err
		}
	}
	return d.erase(ctx, target, p.Confirm)
}

func (d *daemon) purge(ctx context.Context, p rpc.PurgeParams) (rpc.Erasure, error) {
	if p.Project == "" {
		return rpc.Erasure{}, invalid("project is empty; give its name, id or directory")
	}
	if err := d.readAll(ctx); err != nil {
		return rpc.Erasure{}, err
	}
	if err := d.ledger.Flush(ctx); err != nil {
		return rpc.Erasure{}, err
	}
	return d.erase(ctx, memory.Target{Project: p.Project}, p.Confirm)
}

func (d *daemon) erase(ctx context.Context, target memory.Target, confirm bool) (rpc.Erasure, error) {
	act := d.memory.Preview
	if confirm {
		act = d.memory.Erase
	}
	e, err := act(ctx, target)
	if err != nil {
		return rpc.Erasure{}, refusal(err)
	}
	result := rpc.Erasure{Done: confirm, IDs: append([]string{}, e.IDs...), Sessions: e.Sessions, Sample: []rpc.Hit{}}
	if e.Project.Num != 0 {
		result.Project = new(wireProject(e.Project))
	}
	if !confirm {
		for _, m := range e.Sample {
			result.Sample = append(result.Sample, wireHit(recall.Opening(m)))
		}
		return result, nil
	}
	if target.Session != "" {
		err = delivery.SetForgotten(string(d.home), target.Session)
	}
	return result, errors.Join(err, d.awaitScrub(ctx))
}

// awaitScrub returns once nothing that has been erased is in any of our files.
// If it cannot finish, the daemon goes on trying.
func (d *daemon) awaitScrub(ctx context.Context) error {
	err := d.scrub(ctx)
	if err != nil {
		select {
		case d.unscrubbed <- struct{}{}:
		default:
		}
		return fmt.Errorf("it is forgotten, but not yet wiped from the disk, which the daemon will keep trying: %w", err)
	}
	return nil
}

func (d *daemon) scrub(ctx context.Context) error {
	d.scrubbing.Lock()
	defer d.scrubbing.Unlock()
	erasure, err := store.Read(ctx, d.db, store.View.Unscrubbed)
	if erasure == 0 || err != nil {
		return err
	}
	d.drainer.drain(ctx) // tombstones discard what matches
	for _, step := range []func(context.Context) error{d.semantic.Scrub, d.scrubNotes, d.scrubPages, d.follower.Wait} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return d.db.Scrub(ctx, erasure)
}

// finishErasures completes those that a crash or a failure interrupted.
func (d *daemon) finishErasures(ctx context.Context) {
	for backoff := time.Second; ; {
		var retry <-chan time.Time
		if err := d.scrub(ctx); err != nil && ctx.Err() == nil {
			slog.Warn("cannot finish erasing", "error", err)
			retry, backoff = time.After(backoff), min(4*backoff, 10*time.Minute)
		}
		select {
		case <-ctx.Done():
			return
		case <-d.unscrubbed:
		case <-retry:
		}
	}
}
