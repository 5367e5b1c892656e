package upkeep

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"aforesaid/internal/base/look"
	"aforesaid/internal/base/worker"
	"aforesaid/internal/store"
)

// A Scrubber removes erased text from every file that had it.
type Scrubber struct {
	db    *store.DB
	steps []func(context.Context) error
	lock  sync.Mutex
	retry worker.Signal
}

// NewScrubber returns a scrubber of the erasures in db. The steps clean the files, in order.
func NewScrubber(db *store.DB, steps ...func(context.Context) error) *Scrubber {
	return &Scrubber{db: db, steps: steps, retry: worker.NewSignal()}
}

// Together makes one step of several that run at the same time, and so must look at no folder of the user's.
func Together(steps ...func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		var group errgroup.Group
		for _, step := range steps {
			group.Go(func() error { return step(ctx) })
		}
		return group.Wait()
	}
}

// Scrub returns once nothing that has been erased is in any of our files.
// If it fails, Run goes on trying.
func (s *Scrubber) Scrub(ctx context.Context) error {
	if err := s.scrub(ctx); err != nil {
		s.retry.Send()
		return fmt.Errorf("it is forgotten, but not yet wiped from the disk, which the daemon will keep trying: %w", err)
	}
	return nil
}

// Run finishes the erasures that a crash or a failure interrupted.
func (s *Scrubber) Run(ctx context.Context) {
	worker.Loop{Wake: s.retry, MaxBackoff: 10 * time.Minute, Warning: "cannot finish erasing"}.Run(ctx, s.scrub)
}

func (s *Scrubber) scrub(ctx context.Context) error { return look.Run(ctx, s.attempt) }

func (s *Scrubber) attempt(ctx context.Context) error {
	s.lock.Lock()
	defer s.lock.Unlock()
	erasure, err := store.Read(ctx, s.db, store.View.Unscrubbed)
	if erasure == 0 || err != nil {
		return err
	}
	for _, step := range s.steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return s.db.Update(ctx, func(tx *store.Tx) error { return tx.MarkScrubbed(erasure) })
}
