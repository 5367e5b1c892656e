package daemon

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/delivery"
	"aforesaid/internal/delivery/spool"
	"aforesaid/internal/memory"
	"aforesaid/internal/project"
	"aforesaid/rpc"
	"aforesaid/watcher"
)

// drainer stores the events that hooks could not deliver.
type drainer struct {
	home  string
	store func(context.Context, rpc.Event) error
	// turn admits one drain at a time; wake asks run for another.
	turn, wake chan struct{}
	// stuck is why events remained after the last drain.
	stuck atomic.Pointer[error]
}

func newDrainer(home string, store func(context.Context, rpc.Event) error) *drainer {
	return &drainer{home: home, store: store, turn: make(chan struct{}, 1), wake: make(chan struct{}, 1)}
}

func (dr *drainer) nudge() {
	select {
	case dr.wake <- struct{}{}:
	default:
	}
}

// watch notices the events of hooks that found this daemon too busy.
func (dr *drainer) watch(ctx context.Context) {
	dir := string(delivery.Spool(dr.home))
	_ = disk.PrivateDir(dir) // a drain reports it
	w := watcher.New(watcher.Options{Match: spool.IsMessage, Changed: func(files []watcher.File) {
		if slices.ContainsFunc(files, func(file watcher.File) bool { return !file.Gone }) {
			dr.nudge()
		}
	}})
	w.SetRoots([]string{dir})
	if err := w.Run(ctx); err != nil {
		slog.Warn("cannot watch the spool", "error", err)
	}
}

func (dr *drainer) run(ctx context.Context) {
	for backoff := time.Second; ctx.Err() == nil; {
		var retry <-chan time.Time
		if dr.drain(ctx) {
			backoff = time.Second
		} else {
			retry, backoff = time.After(backoff), min(2*backoff, 5*time.Minute)
		}
		select {
		case <-ctx.Done():
		case <-dr.wake:
		case <-retry:
		}
	}
}

// drain reports whether it dealt with every event. Status says why not.
func (dr *drainer) drain(ctx context.Context) bool {
	select {
	case dr.turn <- struct{}{}:
		defer func() { <-dr.turn }()
	case <-ctx.Done():
		return false
	}
	// Once one of a session's events has failed the rest wait, which keeps them in order.
	failed := map[[3]string]error{}
	err := delivery.Drain(dr.home, func(event rpc.Event) error {
		session := [3]string{event.Agent, event.SessionID, event.TranscriptPath}
		if failed[session] == nil {
			failed[session] = dr.store(ctx, event)
		}
		return failed[session]
	})
	switch {
	case err == nil:
		dr.stuck.Store(nil)
	case ctx.Err() == nil && dr.stuck.Swap(&err) == nil:
		slog.Warn("cannot store spooled events", "error", err)
	}
	return err == nil
}

// releaseMended drains again once the marker or the settings that held events back have changed.
func (dr *drainer) releaseMended(settingsSound bool) {
	stuck := dr.stuck.Load()
	if stuck == nil {
		return
	}
	var marker *project.MarkerError
	if errors.As(*stuck, &marker) && !marker.Unreadable {
		if _, err := project.Find(filepath.Dir(marker.File)); err == nil || err.Error() != marker.Error() {
			dr.nudge()
		}
	} else if settingsSound && errors.Is(*stuck, memory.ErrPrivacyUnknown) {
		dr.nudge()
	}
}
