package policy

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"aforesaid/internal/project"
	"aforesaid/internal/store"
)

// This file keeps rules in force for what was written under them, after the
// user's folder has moved or a rule has been lifted.

// Spellings returns a path or a glob, and then the same under each former path of the user's folder.
func (r *Rules) Spellings(path string) []string {
	all, homes := []string{path}, r.history.UserHomes
	if len(homes) < 2 {
		return all
	}
	for _, former := range homes[:len(homes)-1] {
		if moved, ok := project.Rebase(path, homes[len(homes)-1], former); ok {
			all = append(all, moved)
		}
	}
	return all
}

// withFormerSpellings lets globs cover the paths that old transcripts name.
func (r *Rules) withFormerSpellings(globs []string) (all []string) {
	for _, glob := range globs {
		for _, spelling := range r.Spellings(glob) {
			all = append(all, strings.ReplaceAll(spelling, string(filepath.Separator), "/"))
		}
	}
	return all
}

// present returns where a directory is now, if it went with the user's folder.
func (r *Rules) present(v store.View, dir string) string {
	homes := r.history.UserHomes
	for _, former := range homes[:max(0, len(homes)-1)] {
		if moved, ok := project.Rebase(dir, former, homes[len(homes)-1]); ok && project.IsGone(v.Looks, dir) && !project.IsGone(v.Looks, moved) {
			return moved
		}
	}
	return dir
}

// liftedAt returns the exclusions that once covered a location.
func (r *Rules) liftedAt(v store.View, location project.Location) []store.Exclusion {
	return slices.DeleteFunc(slices.Clone(r.history.Exclusions), func(e store.Exclusion) bool {
		return e.Until == 0 || project.Excluded(v.Looks, r.withFormerSpellings([]string{e.Pattern}), location) == ""
	})
}

// wasOff reports whether something was said under a rule that only an earlier run, or only a hook, has seen.
func (r *Rules) wasOff(s *Site, session string, said time.Time) bool {
	until, known := r.offUntil[session]
	if !known && session != "" {
		until = r.seenOff(session)
		r.offUntil[session] = until
	}
	// A later cut-off shows that the clock has gone back.
	now := time.Now()
	return !until.IsZero() && !said.After(until) && !until.After(now) || slices.ContainsFunc(s.lifted, func(e store.Exclusion) bool {
		return said.UnixMilli() >= e.Since && said.UnixMilli() < e.Until && e.Until <= now.UnixMilli()
	})
}
