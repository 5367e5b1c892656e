package remotes

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"aforesaid/internal/memory/archive"
	"aforesaid/internal/store"
)

// Forgetting and compaction both replace segments by one that has what is still
// wanted of them. The new one is written before the old ones are deleted.

// erase tells the person's other machines what has been forgotten, and takes it out of every
// segment of the person's, whichever machine wrote that: it may never be switched on again.
func (r *round) erase(ctx context.Context, allSent bool) error {
	count, err := store.Read(ctx, r.DB, store.View.Forgettings)
	if err == nil && count != r.Forgettings {
		err = r.sendErasures(ctx)
		if err == nil {
			err = r.DB.Update(ctx, func(tx *store.Tx) error {
				if err := tx.MarkErasedSegments(r.num); err != nil || !allSent { // what waits may make more items outdated
					return err
				}
				return tx.MarkForgettings(r.num, count)
			})
		}
	}
	if err != nil {
		return err
	}
	known, err := r.known(ctx)
	for _, s := range known {
		if s.Erased && r.isOwn(s) && err == nil {
			err = r.rewrite(ctx, s)
		}
	}
	return err
}

func (r *round) sendErasures(ctx context.Context) error {
	for !r.IsTeam() {
		b, err := r.Erasures(ctx, r.Link)
		if err != nil || len(b.Items) == 0 {
			return err
		}
		if err := r.append(ctx, b, nil); err != nil {
			return err
		}
	}
	return nil
}

// compact keeps this machine's segments few, and mostly free of outdated items.
func (r *round) compact(ctx context.Context) error {
	for troubles := len(r.troubles); len(r.troubles) == troubles; {
		known, err := r.known(ctx)
		group := worthRewriting(slices.DeleteFunc(known, func(s segment) bool { return s.Author != r.Machine }))
		if len(group) == 0 || err != nil {
			return err
		}
		if err := r.rewrite(ctx, group...); err != nil {
			return err
		}
	}
	return nil
}

// worthRewriting picks neighbours among an author's sorted segments, or none. A merge at least
// triples the segment that an item is in, so no item is sent more than a few times.
func worthRewriting(segments []segment) []segment {
	const fewestMerged, leastWaste, growth = 8, 64 << 10, 3
	for i, s := range segments {
		if i > 0 && s.first <= segments[i-1].last { // two machines rewrote one segment
			return segments[i-1 : i+1]
		}
		if s.Waste > max(s.Bytes/2, leastWaste) {
			return segments[i : i+1]
		}
	}
	for start := range segments {
		var total, largest int64
		var best []segment
		for end := start; end < len(segments); end++ {
			size := segments[end].Bytes - segments[end].Waste + emptyBytes
			if total, largest = total+size, max(largest, size); total > archive.BatchBytes {
				break
			}
			if total >= growth*largest && (end-start+1 >= fewestMerged || total > archive.BatchBytes/2) {
				best = segments[start : end+1]
			}
		}
		if best != nil {
			return best
		}
	}
	return nil
}

// emptyBytes is about what a segment takes beside its items.
const emptyBytes = 1000

// rewrite takes sorted segments of one author. One that cannot be read is left as it is.
func (r *round) rewrite(ctx context.Context, group ...segment) error {
	kept, places := archive.NewBatch(), map[string]int{}
	keep := func(item archive.Item) {
		if place, seen := places[item.Key]; !seen {
			places[item.Key], kept.Items = len(kept.Items), append(kept.Items, item)
		} else if item.Seq > kept.Items[place].Seq {
			kept.Items[place] = item
		}
	}
	var last int64
	for _, s := range group {
		b, err := r.read(ctx, s)
		if errors.As(err, new(unreadable)) {
			r.troubles = append(r.troubles, fmt.Errorf("machines/%s %w", s.Name, err))
			return nil
		}
		if err == nil {
			err = r.eachWanted(ctx, s, b, keep)
		}
		if err != nil {
			return err
		}
		kept.Include(b)
		last = max(last, s.last)
	}
	if err := r.write(ctx, newSegment(r.Machine, group[0].Author, group[0].first, last), kept, nil); err != nil {
		return err
	}
	for _, s := range group {
		if err := r.remove(ctx, s); err != nil {
			return err
		}
		if err := r.DB.Update(ctx, func(tx *store.Tx) error { return tx.DeleteSegment(s.Num) }); err != nil {
			return err
		}
	}
	return nil
}

// eachWanted gives keep the items of s that are neither outdated nor forgotten. For a team, a withdrawal stands for the latter.
func (r *round) eachWanted(ctx context.Context, s segment, b *archive.Batch, keep func(archive.Item)) error {
	holdings, err := store.Read(ctx, r.DB, func(v store.View) ([]store.Holding, error) { return v.Holdings(s.Num) })
	byKey := map[string]store.Holding{}
	for _, h := range holdings {
		byKey[h.Key] = h
	}
	for _, item := range b.Items {
		switch h := byKey[item.Key]; {
		case h.Forgotten && r.IsTeam():
			keep(archive.Withdrawal(item.Key))
		case !h.Forgotten && !h.Outdated:
			keep(item)
		}
	}
	return err
}
