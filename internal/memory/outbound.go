package memory

import (
	"context"
	"slices"

	"aforesaid/internal/store"
)

// MayLeave reports whether text from there may be sent to another program:
// only if it would be captured now, whatever the rules were when it was.
func (m *Writer) MayLeave(ctx context.Context, from store.Source) (bool, error) {
	return store.Read(ctx, m.db, func(v store.View) (bool, error) {
		r, err := m.rules(v)
		paused := func(p store.Pause) bool { return p.Until == 0 && p.Covers(from.Project, from.SessionID) }
		if err != nil || r.settings.PrivacyUnknown || slices.ContainsFunc(r.pauses, paused) {
			return false, err
		}
		for _, dir := range slices.Compact([]string{from.Dir, from.SessionDir}) {
			if dir == "" {
				continue
			}
			standing, err := r.standing(v, dir, from.SessionID)
			if err != nil || standing.Capture != CaptureOn || from.File != "" && standing.Place.IgnoresCall(dir, []string{from.File}, "") {
				return false, err
			}
		}
		return true, nil
	})
}
