package archive

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"aforesaid/internal/base/worker"
	"aforesaid/internal/memory"
	"aforesaid/internal/store"
)

// importStep is one transaction, under the rules in force at that moment.
type importStep struct {
	*importer
	v store.View
	// Change has no Tx where the step only counts.
	memory.Change
	// local has the projects here, by the archive's ids.
	local map[string]store.Project
	// These spare a look for each entry in a home that has none.
	anyTombstones, anyPurges bool

	// ensured has the sessions that this step has stored or merged.
	ensured map[*Session]store.Session
	// filled has, for each session that this step has created, the keys of its entries.
	filled map[int64]map[string]bool

	// The rest is for a batch.
	mutesCounted bool
	latestOrder  map[[2]string]int64
	disordered   map[[2]string]bool
}

func (im *importer) read(ctx context.Context, work func(*importStep) error) error {
	return im.DB.View(ctx, func(v store.View) error {
		rules, err := im.Policy.Rules(v)
		if err != nil {
			return err
		}
		return im.step(v, memory.Change{Rules: rules}, work)
	})
}

func (im *importer) write(ctx context.Context, work func(*importStep) error) error {
	var ahead sync.WaitGroup
	defer ahead.Wait()
	ahead.Go(func() { im.DB.CheckpointAhead(ctx) })
	return im.Writer.Change(ctx, func(c memory.Change) error { return im.step(c.Tx.View, c, work) })
}

func (im *importer) step(v store.View, c memory.Change, work func(*importStep) error) error {
	// The archive's own pauses had their effect before it was written. Ours do not reach other machines.
	c.Pauses = slices.DeleteFunc(c.Pauses, func(p store.Pause) bool {
		return im.received != nil || slices.ContainsFunc(im.pauses, func(own *Pause) bool { return samePause(p, own) })
	})
	anyTombstones, tombstonesErr := v.AnyTombstones()
	anyPurges, err := v.AnyPurges()
	if err := cmp.Or(tombstonesErr, err); err != nil {
		return err
	}
	return work(&importStep{
		importer: im, v: v, Change: c, local: map[string]store.Project{},
		anyTombstones: anyTombstones || len(im.tombstones) > 0, anyPurges: anyPurges || len(im.purges) > 0,
		ensured: map[*Session]store.Session{}, filled: map[int64]map[string]bool{},
		latestOrder: map[[2]string]int64{}, disordered: map[[2]string]bool{},
	})
}

func inSteps[T any](ctx context.Context, im *importer, all []T, put func(*importStep, T) error) error {
	for some := range slices.Chunk(all, memory.StepEntries) {
		if err := im.write(ctx, forEach(some, put)); err != nil {
			return err
		}
	}
	return nil
}

func forEach[T any](all []T, put func(*importStep, T) error) func(*importStep) error {
	return func(s *importStep) error {
		for _, one := range all {
			if err := put(s, one); err != nil {
				return err
			}
		}
		return nil
	}
}

// A stepper gathers work into bounded steps.
type stepper struct {
	im             *importer
	run            func(context.Context, func(*importStep) error) error
	work           []func(*importStep) error
	bytes, entries int
}

// add takes the work for a record, which may be nil, of that size.
func (p *stepper) add(ctx context.Context, record Record, size int, work func(*importStep) error) error {
	if m, ok := record.(*Memory); ok {
		p.entries += len(m.Entries)
	}
	p.work, p.bytes = append(p.work, work), p.bytes+size
	// Each commit writes scattered pages of the indexes, so the count only catches very small entries.
	if p.bytes >= memory.StepBytes || p.entries+len(p.work) >= 2*memory.StepEntries {
		return p.flush(ctx)
	}
	return nil
}

func (p *stepper) flush(ctx context.Context) error {
	work, result, incomplete := p.work, p.im.Result, p.im.incomplete
	p.work, p.bytes, p.entries = nil, 0, 0
	return p.run(ctx, func(s *importStep) error {
		p.im.Result, p.im.incomplete = result, maps.Clone(incomplete) // the step may run again
		for _, put := range work {
			worker.GiveWay()
			if err := put(s); err != nil {
				return err
			}
		}
		return s.restoreOrder()
	})
}
