// Package worker has the plumbing of background goroutines: waking, waiting and retrying.
package worker

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

// A Signal wakes one goroutine. Sends that it has not yet received count as one.
type Signal chan struct{}

// NewSignal returns a signal that has not been sent.
func NewSignal() Signal { return make(Signal, 1) }

// Send never blocks.
func (s Signal) Send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// A Broadcast wakes any number of goroutines. Its zero value is ready for use.
type Broadcast struct {
	mu   sync.Mutex
	next chan struct{}
}

// Next returns a channel that the next Send closes. Call it before reading the
// state that Send announces, or a change in between is missed.
func (b *Broadcast) Next() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.next == nil {
		b.next = make(chan struct{})
	}
	return b.next
}

// Send never blocks.
func (b *Broadcast) Send() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.next != nil {
		close(b.next)
		b.next = nil
	}
}

// Until returns once done is true, asking it now and after each Send, or when ctx ends.
func (b *Broadcast) Until(ctx context.Context, done func() bool) error {
	for {
		next := b.Next()
		if done() {
			return nil
		}
		if err := Wait(ctx, next); err != nil {
			return err
		}
	}
}

// Wait returns once it has received from ready, or when ctx ends.
func Wait[T any](ctx context.Context, ready <-chan T) error {
	select {
	case <-ready:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// IsClosed reports, without waiting, whether a channel that is only ever closed has been.
func IsClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// Sleep returns after a while, or when ctx ends.
func Sleep(ctx context.Context, d time.Duration) error { return Wait(ctx, time.After(d)) }

// UntilTick is the time until the clock next shows a multiple of interval. Waking an
// idle process costs more than most checks do, so periodic ones share their moments.
func UntilTick(interval time.Duration) time.Duration {
	now := time.Now()
	return now.Truncate(interval).Add(interval).Sub(now)
}

// Poll returns once done is true, asking it now and at every interval, or when ctx ends.
func Poll(ctx context.Context, interval time.Duration, done func() bool) error {
	for !done() {
		if err := Sleep(ctx, interval); err != nil {
			return err
		}
	}
	return nil
}

// A Lock is a mutex that is given in order of arrival, and whose wait can be cancelled.
type Lock chan struct{}

// NewLock returns a lock that is free.
func NewLock() Lock { return make(Lock, 1) }

// Acquire fails only if ctx ends first.
func (l Lock) Acquire(ctx context.Context) error {
	select {
	case l <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Release must follow an Acquire that succeeded.
func (l Lock) Release() { <-l }

// Backoff returns how long to wait after a number of failures in a row: one
// second after the first, then twice as long each time, up to longest.
func Backoff(failures int, longest time.Duration) time.Duration {
	const mostDoublings = 20 // twelve days, and far from an overflow
	return min(time.Second<<min(failures-1, mostDoublings), longest)
}

// A Loop says when a job runs.
type Loop struct {
	// Wake has the job run at once.
	Wake <-chan struct{}
	// Changed does the same while the job succeeds. While it fails, every change would be a retry.
	Changed <-chan struct{}
	// MaxBackoff is the longest wait before a failed job is tried again.
	MaxBackoff time.Duration
	// Warning, if set, is logged with each failure.
	Warning string
}

// Run calls job now and whenever it is due, until ctx ends.
func (l Loop) Run(ctx context.Context, job func(context.Context) error) {
	failures := 0
	for ctx.Err() == nil {
		changed := l.Changed
		var retry <-chan time.Time
		if err := job(ctx); err == nil {
			failures = 0
		} else {
			if l.Warning != "" && ctx.Err() == nil {
				slog.Warn(l.Warning, "error", err)
			}
			failures++
			changed, retry = nil, time.After(Backoff(failures, l.MaxBackoff))
		}
		select {
		case <-ctx.Done():
		case <-l.Wake:
		case <-changed:
		case <-retry:
		}
	}
}
