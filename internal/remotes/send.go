package remotes

import (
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
	if !r.Now && time.Now().Before(r.nextSend) {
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
		err = r.append(ctx, archive.NewBatch(), nil) // by which the next machine can check its key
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
