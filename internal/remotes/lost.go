package remotes

import (
	"cmp"
	"context"
	"slices"

	"aforesaid/internal/memory/archive"
	"aforesaid/internal/store"
)

// replaceLost drops what is known of segments that are gone. What the person had in them, and no
// other segment has, is sent again, also for a machine that may never be switched on again.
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
		if there { // but damaged
			if err := r.remove(ctx, s); err != nil {
				return err
			}
		}
		isReplaced := slices.ContainsFunc(r.listed, func(other segment) bool {
			return other.Author == s.Author && other.first <= s.last && s.first <= other.last
		})
		isLost := r.isOwn(s) && !isReplaced
		if isLost && s.Author != r.Machine {
			err = r.fill(ctx, gap{s.Author, s.first, s.last})
		}
		if err == nil {
			err = r.DB.Update(ctx, func(tx *store.Tx) error { return r.drop(tx, s, isLost || s.Author == r.Machine) })
		}
		if err != nil {
			return err
		}
	}
	for _, g := range gapsIn(r.listed) {
		if g.author == r.Machine || r.SkipMissing {
			if err := r.fill(ctx, g); err != nil {
				return err
			}
		}
	}
	return r.load(ctx)
}

// fill writes an empty segment, so that no machine waits for those numbers. Their own segment is still read if it comes.
func (r *round) fill(ctx context.Context, g gap) error {
	return r.write(ctx, newSegment(r.Machine, g.author, g.first, g.last), archive.NewBatch(), nil)
}

func (r *round) drop(tx *store.Tx, s segment, resend bool) error {
	holdings, err := tx.Holdings(s.Num)
	if err := cmp.Or(err, tx.DeleteSegment(s.Num)); err != nil || !resend {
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

// remove deletes a segment from the storage.
func (r *round) remove(ctx context.Context, s segment) error {
	err := r.storage.Delete(ctx, s.Name)
	if err == nil {
		r.listed = slices.DeleteFunc(r.listed, func(other segment) bool { return other.Name == s.Name })
	}
	return err
}
