package turn

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/look"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/base/worker"
	"aforesaid/internal/delivery"
	"aforesaid/internal/delivery/spool"
	"aforesaid/rpc"
	"aforesaid/watcher"
)

type spoolState struct {
	// lock admits one drain at a time, and wake asks Run for another.
	lock worker.Lock
	wake worker.Signal
	// failure is why events remained after the last drain.
	failure atomic.Pointer[error]
}

// Run stores the events that hooks could not deliver. When ctx ends it spools the
// pending prompts, so that a restart does not part them from their replies.
func (h *Handler) Run(ctx context.Context) {
	dir := h.Home.Path(paths.Spool)
	_ = disk.PrivateDir(dir) // a drain reports it
	// Hooks also spool their events when they find this daemon too busy.
	w := watcher.New(watcher.Options{Match: spool.IsMessage, Changed: func(files []watcher.File) {
		if slices.ContainsFunc(files, func(file watcher.File) bool { return !file.Gone }) {
			h.spool.wake.Send()
		}
	}})
	w.SetRoots([]string{dir})
	var watching sync.WaitGroup
	defer watching.Wait()
	watching.Go(func() { _ = w.Run(ctx) }) // which fails only if run twice

	worker.Loop{Wake: h.spool.wake, MaxBackoff: 5 * time.Minute}.Run(ctx, h.drain)

	if err := h.spoolPending(context.WithoutCancel(ctx)); err != nil {
		slog.Warn("cannot write to the spool", "error", err)
	}
}

func (h *Handler) spoolPending(ctx context.Context) (failure error) {
	var events []rpc.Event
	for _, event := range h.pending.find(func(rpc.Event) bool { return true }) {
		c, err := h.resolve(ctx, event, false)
		if failure = cmp.Or(failure, err); err != nil || c.hasTranscript {
			continue
		}
		if event.Time.UnixMilli() < c.capture.PurgedAt { // its paths would name the project
			if c.SessionID == "" {
				continue
			}
			event.Withheld, event.Cwd, event.TranscriptPath = true, "", ""
		}
		events = append(events, event)
	}
	return cmp.Or(delivery.Store(h.Home.String(), h.Settings(), events...), failure)
}

// Drain stores the spooled events now. Run goes on trying any that fail, and Warnings says why.
func (h *Handler) Drain(ctx context.Context) {
	if h.drain(ctx) != nil {
		h.spool.wake.Send()
	}
}

func (h *Handler) drain(ctx context.Context) error {
	// Once one of a session's events has failed the rest wait, which keeps them in order.
	failed := map[[3]string]error{}
	err := look.Run(ctx, func(ctx context.Context) error {
		if err := h.spool.lock.Acquire(ctx); err != nil {
			return err
		}
		defer h.spool.lock.Release()
		return delivery.Drain(h.Home.String(), func(event rpc.Event) error {
			session := [3]string{event.Agent, event.SessionID, event.TranscriptPath}
			if failed[session] != nil {
				return failed[session]
			}
			err := h.storeSpooled(ctx, event)
			if look.In(ctx).Err() != nil {
				return look.ErrNotYet
			}
			failed[session] = err
			return err
		})
	})
	switch {
	case err == nil:
		h.spool.failure.Store(nil)
	case look.In(ctx).Err() == nil && ctx.Err() == nil && h.spool.failure.Swap(&err) == nil:
		slog.Warn("cannot store spooled events", "error", err)
	}
	return err
}

// storeSpooled answers nobody, so a save that is due stays due.
func (h *Handler) storeSpooled(ctx context.Context, event rpc.Event) error {
	same := func(other rpc.Event) bool { return other.ID == event.ID }
	for _, whole := range h.held.find(same) {
		event.Prompt, event.Reply, event.Tool = whole.Prompt, whole.Reply, whole.Tool
	}
	_, err := h.capture(ctx, event, true)
	if err == nil {
		h.held.remove(same)
	}
	return err
}

// RetryFixed drains again if the file that held events back has changed.
func (h *Handler) RetryFixed() {
	if err := h.spool.failure.Load(); err != nil && h.Policy.IsFixed(*err) {
		h.spool.wake.Send()
	}
}

// Warnings tells of spooled events that cannot be stored.
func (h *Handler) Warnings() []string {
	if err := h.spool.failure.Load(); err != nil {
		return []string{fmt.Sprintf("spooled hook events cannot be stored yet (%v); `aforesaid sync` tries again", *err)}
	}
	return nil
}
