package look

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
)

func TestNoLookIsMadeWhileTheWorkRuns(t *testing.T) {
	var held sync.Mutex
	next := func(s *Set, folder string) (string, error) {
		return At(s, folder, "next", func() string {
			if held.TryLock() {
				held.Unlock()
			} else {
				t.Error("the lock is held")
			}
			return folder + "/next"
		})
	}
	var got string
	err := Run(t.Context(), func(ctx context.Context) error {
		held.Lock()
		defer held.Unlock()
		return Run(ctx, func(ctx context.Context) (err error) {
			if got, err = next(In(ctx), "a"); err == nil {
				got, _ = next(In(ctx), got) // an error that is dropped still has the work run again
			}
			return err
		})
	})
	if got != "a/next/next" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAStalledFolderTakesOneThreadAndStopsNoOther(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	_, first := At(nil, "stuck", "wait", func() struct{} { return <-release })
	_, second := At(nil, "stuck", "other", func() bool { panic("it was looked at") })
	if !errors.As(first, new(*Stall)) || !errors.As(second, new(*Stall)) || !slices.Equal(Stalled(), []string{"stuck"}) {
		t.Errorf("the errors are %v and %v, and %v are stalled", first, second, Stalled())
	}
	if ok, err := At(nil, "free", "wait", func() bool { return true }); !ok || err != nil {
		t.Errorf("another folder gave %v, %v", ok, err)
	}
}
