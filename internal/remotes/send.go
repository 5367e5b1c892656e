package remotes

import (
	"cmp"
	"context"
	"slices"
	"time"

	"aforesaid/internal/base/look"
	"aforesaid/internal/memory/archive"
	"aforesaid/internal/store"
)

// resendBytesPerSecond bounds the traffic of an exchange that keeps growing, since each version is sent whole.
const resendBytesPerSecond = 50_000

// sendChanges reports whether it has sent them all.
func (r *round) sendChanges(ctx context.Context) (all bool, err error) {
	ctx = look.Once(ctx)
	r.sent = max(r.sent, r.Sent)
	if !r.asked && time.Now().Before(r.nextSend) {
		return false, nil
	}
	now, err := store.Read(ctx, r.DB, store.View.Position) // capture may never stop
	for r.sent < now.Seq && err == nil {
		b, through, err := r.Changes(ctx, r.Link, r.sent)
		if err == nil && len(b.Items) > 0 {
			err = r.append(ctx, b, func(tx *store.Tx) error { return tx.MarkSent(r.num, through) })
		}
		if err != nil {
			return false, err
		}
		r.sent = through
		largest := 0
		for _, item := range b.Items {
			largest = max(largest, item.Holding().Bytes)
		}
		r.nextSend = time.Now().Add(time.Duration(largest) * time.Second / resendBytesPerSecond)
	}
	if err == nil && !slices.ContainsFunc(r.listed, func(s segment) bool { return slices.Contains(r.own, s.writer) }) {
		err = r.append(ctx, new(archive.Batch), nil) // by which the next machine can check its key
	}
	return err == nil, err
}

// append writes this machine's next segment.
func (r *round) append(ctx context.Context, b *archive.Batch, then func(*store.Tx) error) error {
	var last int64
	for _, s := range r.listed {
		if s.Author == r.Machine {
			last = max(last, s.last)
		}
	}
	return r.write(ctx, newSegment(r.Machine, r.Machine, last+1, last+1), b, then)
}

// replaceLost drops what is known of segments that are gone. What this machine
// had in them, and no other segment has, is sent again.
func (r *round) replaceLost(ctx context.Context) error {
	known, err := r.known(ctx)
	if err != nil {
		return err
	}
	listed := names(r.listed)
	for _, s := range known {
		now, there := listed[s.Name]
		if there && (now.Size == s.Size || s.writer != r.Machine) {
			continue
		}
		if err := r.DB.Update(ctx, func(tx *store.Tx) error { return r.dropLost(tx, s) }); err != nil {
			return err
		}
		if there { // but damaged
			if err := r.delete(ctx, s); err != nil {
				return err
			}
		}
	}
	for _, g := range gapsIn(r.listed) {
		if g.author == r.Machine {
			if err := r.write(ctx, newSegment(r.Machine, g.author, g.first, g.last), new(archive.Batch), nil); err != nil {
				return err
			}
		}
	}
	return r.load(ctx)
}

func (r *round) dropLost(tx *store.Tx, s segment) error {
	holdings, err := tx.Holdings(s.Num)
	if err := cmp.Or(err, tx.DeleteSegment(s.Num)); err != nil || s.Author != r.Machine {
		return err
	}
	for _, h := range holdings {
		held, err := tx.Holds(r.num, h.Key, h.Sum)
		if !held && !h.Outdated && err == nil {
			err = cmp.Or(archive.Resend(tx, h), tx.MarkForgettings(r.num, -1))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *round) delete(ctx context.Context, s segment) error {
	if err := r.storage.Delete(ctx, s.Name); err != nil {
		return err
	}
	r.listed = slices.DeleteFunc(r.listed, func(other segment) bool { return other.Name == s.Name })
	return r.DB.Update(ctx, func(tx *store.Tx) error { return tx.DeleteSegment(s.Num) })
}
