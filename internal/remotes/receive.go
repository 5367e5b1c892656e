package remotes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"aforesaid/internal/memory/archive"
	"aforesaid/internal/memory/policy"
	"aforesaid/internal/store"
	"aforesaid/internal/text/plain"
)

// A failure is a segment that could not be read.
type failure struct {
	err  error
	size int64
	at   time.Time
}

// retryUnreadable is how long such a segment is left alone, unless its size changes or someone asks.
const retryUnreadable = 10 * time.Minute

// receive merges every segment that is not known. The next is fetched while one is stored.
func (r *round) receive(ctx context.Context) error {
	due, err := r.due(ctx)
	if len(due) == 0 || err != nil {
		return err
	}
	if len(due) > 1 {
		r.catchingUp.Add(1)
		defer r.catchingUp.Add(-1)
	}
	type fetched struct {
		segment
		batch *archive.Batch
		err   error
	}
	ready := make(chan fetched)
	reader := *r // merging changes the round
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(ready)
		for _, s := range due {
			b, err := reader.read(ctx, s)
			select {
			case ready <- fetched{s, b, err}:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	group.Go(func() error {
		for next := range ready {
			if next.err == nil {
				next.err = r.merge(ctx, next.segment, next.batch)
			}
			if errors.As(next.err, new(unreadable)) {
				r.failures[next.Name] = failure{next.err, next.Size, time.Now()}
			} else if policy.IsHeld(next.err) { // later segments may be of other projects, or erase something
				r.troubles = append(r.troubles, fmt.Errorf("some memories wait to be received: %w", next.err))
			} else if next.err != nil {
				return next.err
			}
		}
		return nil
	})
	return group.Wait()
}

// due lists the segments to read now.
func (r *round) due(ctx context.Context) ([]segment, error) {
	known, err := r.known(ctx)
	knownNames, listed := names(known), names(r.listed)
	for name, failed := range r.failures {
		if s, there := listed[name]; !there || s.Size != failed.size || r.Now || time.Since(failed.at) > retryUnreadable {
			delete(r.failures, name)
		}
	}
	return slices.DeleteFunc(slices.Clone(r.listed), func(s segment) bool {
		_, isKnown := knownNames[s.Name]
		_, hasFailed := r.failures[s.Name]
		return isKnown || hasFailed
	}), err
}

func (r *round) merge(ctx context.Context, s segment, b *archive.Batch) error {
	if s.writer == r.Machine {
		if err := r.checkForCopy(ctx, s); err != nil {
			return err
		}
	}
	r.checkClock(b.Sender)
	if err := r.Receive(ctx, r.Link, s.Author, b); errors.As(err, new(*archive.Error)) {
		return unreadable{errDamaged}
	} else if err != nil {
		return err
	}
	err := r.record(ctx, s, b, func(tx *store.Tx) error {
		if r.IsTeam() {
			return nil
		}
		return tx.AddOwnMachines(b.Sender.Machines...)
	})
	if err != nil {
		return err
	}
	return r.load(ctx)
}

// checkForCopy takes a new id if another home writes under this one's.
func (r *round) checkForCopy(ctx context.Context, s segment) error {
	if written, err := store.Read(ctx, r.DB, func(v store.View) (bool, error) { return v.HasWritten(s.Name) }); written || err != nil {
		return err
	}
	if r.Succeeded != 0 { // or it was this home, before the remote was removed
		r.notice("copy", "this home is a copy of another, or was restored from a backup, so it now syncs under a new id; nothing is lost")
	}
	if err := r.DB.Update(ctx, (*store.Tx).RenewMachine); err != nil {
		return err
	}
	return r.load(ctx)
}

func (r *round) checkClock(from archive.Sender) {
	const tolerated = 15 * time.Minute
	machine := plain.CutLine(from.MachineName, 60)
	if sent, now := time.UnixMilli(from.Time), time.Now(); sent.Sub(now) > tolerated {
		r.notice("clock of "+machine, fmt.Sprintf("the clock of %s is %s ahead of this machine's; nothing is lost, but dates will be wrong until the wrong one is set",
			machine, strings.TrimSpace(humanize.RelTime(now, sent, "", ""))))
	}
}

// incomplete says what of the listed segments could not be received, a line for each cause.
func (r *round) incomplete() (troubles []error) {
	counts, examples := map[string]int{}, map[string]string{}
	var causes []error
	for _, s := range r.listed {
		if failed, ok := r.failures[s.Name]; ok {
			cause := failed.err.Error()
			if counts[cause]++; counts[cause] == 1 {
				causes, examples[cause] = append(causes, failed.err), s.Name
			}
		}
	}
	for _, cause := range causes {
		which := "machines/" + examples[cause.Error()]
		if more := counts[cause.Error()] - 1; more > 0 {
			which += fmt.Sprintf(" (like %d more)", more)
		}
		troubles = append(troubles, fmt.Errorf("%s %w", which, cause))
	}
	if gaps := gapsIn(r.listed); len(gaps) > 0 {
		troubles = append(troubles, fmt.Errorf("segments are missing, such as number %d of machine %s; let the copying finish, or sync on a machine that had them; "+
			"if they are gone for good, run `aforesaid remote sync --skip-missing`",
			gaps[0].first, gaps[0].author))
	}
	return troubles
}
