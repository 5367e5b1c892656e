package memory

import (
	"context"
	"reflect"
	"slices"
	"time"

	"aforesaid/internal/project/registry"
	"aforesaid/internal/store"
)

// Surroundings are what the rules depend on outside the database.
type Surroundings struct {
	// UserHome has its links resolved, and is empty if unknown.
	UserHome string
	Exclude  []string
	// ExcludeUnknown is set while the settings cannot be read, which lifts nothing.
	ExcludeUnknown bool
	// Edited is when the settings last changed.
	Edited time.Time
}

// Notice records a change in the surroundings. It comes before a run reads any file.
// If the user's folder has moved, its projects follow.
func (w *Writer) Notice(ctx context.Context, now Surroundings) error {
	if err := w.noticing.Acquire(ctx); err != nil {
		return err
	}
	defer w.noticing.Release()
	if reflect.DeepEqual(w.noticed, &now) {
		return nil
	}
	err := w.notice(ctx, now)
	w.noticed = nil
	if err == nil {
		w.noticed = &now
	}
	return err
}

func (w *Writer) notice(ctx context.Context, now Surroundings) error {
	before, err := store.Read(ctx, w.db, store.View.RuleHistory)
	if err != nil || reflect.DeepEqual(before, now.after(before)) {
		return err
	}
	return w.Change(ctx, func(c Change) error {
		before, err := c.Tx.RuleHistory()
		if n := len(before.UserHomes); n > 0 && now.UserHome != "" && before.UserHomes[n-1] != now.UserHome {
			err = registry.Follow(c.Tx, before.UserHomes[n-1], now.UserHome)
		}
		if err != nil {
			return err
		}
		return c.Tx.PutRuleHistory(now.after(before))
	})
}

// after returns the history brought up to date.
func (s Surroundings) after(history store.RuleHistory) store.RuleHistory {
	if s.UserHome != "" {
		history.UserHomes = append(slices.DeleteFunc(slices.Clone(history.UserHomes), func(home string) bool { return home == s.UserHome }), s.UserHome)
	}
	history.Exclusions = slices.Clone(history.Exclusions)
	added := slices.Clone(s.Exclude)
	for i, e := range history.Exclusions {
		switch {
		case e.Until != 0:
		case s.ExcludeUnknown, slices.Contains(s.Exclude, e.Pattern):
			added = slices.DeleteFunc(added, func(pattern string) bool { return pattern == e.Pattern })
		case s.Edited.UnixMilli() > e.Since:
			history.Exclusions[i].Until = s.Edited.UnixMilli()
		default: // the file's time does not tell when it ended
			history.Exclusions[i].Until = time.Now().UnixMilli()
		}
	}
	for _, pattern := range added {
		history.Exclusions = append(history.Exclusions, store.Exclusion{Pattern: pattern, Since: time.Now().UnixMilli()})
	}
	return history
}
