package worker

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestALoopRunsWhenDueAndAtNoOtherTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		wake, changed, start := NewSignal(), NewSignal(), time.Now()
		var failing atomic.Bool
		var ran []float64
		done := make(chan struct{})
		go func() {
			defer close(done)
			Loop{Wake: wake, Changed: changed, MaxBackoff: 5 * time.Second}.Run(ctx, func(context.Context) error {
				ran = append(ran, time.Since(start).Seconds())
				if failing.Load() {
					return errors.New("failed")
				}
				return nil
			})
		}()
		at := func(seconds int, do func()) {
			time.Sleep(time.Until(start.Add(time.Duration(seconds) * time.Second)))
			do()
			synctest.Wait()
		}
		at(100, changed.Send)
		at(200, func() { failing.Store(true); wake.Send() })
		at(204, changed.Send) // waits until the job has succeeded
		at(213, wake.Send)
		at(214, func() { failing.Store(false) })
		at(300, func() { failing.Store(true); wake.Send() }) // the backoff starts afresh
		at(302, cancel)
		<-done
		if want := []float64{0, 100, 200, 201, 203, 207, 212, 213, 218, 218, 300, 301}; !slices.Equal(ran, want) {
			t.Errorf("ran at %v, want %v", ran, want)
		}
	})
}

func TestBackoffNeverOverflows(t *testing.T) {
	if got := Backoff(1000, time.Hour); got != time.Hour {
		t.Errorf("got %v", got)
	}
}

func TestSendsCountAsOneUntilReceived(t *testing.T) {
	s := NewSignal()
	s.Send()
	s.Send()
	if len(s) != 1 {
		t.Errorf("%d wake-ups wait", len(s))
	}
}

func TestABroadcastWakesEveryWaiterWhoseConditionHolds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		var b Broadcast
		var count, woken, cancelled atomic.Int32
		for _, goal := range []int32{0, 1, 1, 5} {
			go func() {
				if b.Until(ctx, func() bool { return count.Load() >= goal }) == nil {
					woken.Add(1)
				} else {
					cancelled.Add(1)
				}
			}()
		}
		for step, want := range []int32{1, 3, 3} {
			synctest.Wait()
			if woken.Load() != want {
				t.Errorf("at %d, %d have returned, want %d", step, woken.Load(), want)
			}
			count.Add(1)
			b.Send()
		}
		cancel()
		synctest.Wait()
		if cancelled.Load() != 1 {
			t.Errorf("%d were cancelled", cancelled.Load())
		}
	})
}

func TestALockGoesInOrderAndItsWaitCanEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lock := NewLock()
		_ = lock.Acquire(t.Context())
		var order []int
		for i := range 4 {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			go func() {
				if lock.Acquire(ctx) == nil {
					order = append(order, i)
					lock.Release()
				}
			}()
			synctest.Wait()
			if i == 1 {
				cancel()
				synctest.Wait()
			}
		}
		lock.Release()
		synctest.Wait()
		if !slices.Equal(order, []int{0, 2, 3}) {
			t.Errorf("order %v", order)
		}
	})
}

func TestPollEndsWithItsConditionOrItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 10500*time.Millisecond)
		defer cancel()
		start, asked := time.Now(), 0
		if err := Poll(ctx, time.Second, func() bool { asked++; return asked == 3 }); err != nil || time.Since(start) != 2*time.Second {
			t.Errorf("after %v: %v", time.Since(start), err)
		}
		if err := Poll(ctx, time.Second, func() bool { return false }); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("after %v: %v", time.Since(start), err)
		}
	})
}
