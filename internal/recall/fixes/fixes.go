// Package fixes finds what ended a failure in earlier sessions. It stores nothing
// and reads the recorded calls each time, so a memory that is forgotten, muted or
// undone stops counting at once.
package fixes

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"aforesaid/internal/store"
	"aforesaid/internal/text/shell"
)

// These bound the work of one hook.
const (
	sessionsSearched = 200
	failuresSearched = 60
	failuresFollowed = 12
	callsBefore      = 2
	callsAfter       = 10
)

// A Fix is a failure and what ended it.
type Fix struct {
	failed attempt
	// shownIn is the id of the exchange in which it succeeded.
	shownIn string
	// step is the part of the command that failed.
	step shell.Step
	// remedy is the form of step that worked, which lacks the words in removed.
	// With first, it is what had to run before step.
	remedy  []shell.Step
	removed []string
	first   bool
}

// MemoryID names the exchange that shows the fix.
func (f Fix) MemoryID() string { return f.shownIn }

// Key is equal for the fixes of one kind of failure.
func (f Fix) Key() string { return f.failed.kind() }

// Asker is the session that a fix is for.
type Asker struct {
	Project, Session int64
	// Dir is where it began.
	Dir string
}

// For returns what ended the same failure in another session of the project.
func For(v store.View, to Asker, call store.Entry) (Fix, bool, error) {
	call.Outcome = store.OutcomeFailed
	if call.Action == store.ActionRead || call.Action == store.ActionEdit {
		return Fix{}, false, nil
	}
	now := attemptOf(store.PastCall{Entry: call})
	if now.kind() == "" {
		return Fix{}, false, nil
	}
	calls, err := v.FailedCalls(store.CallFilter{Project: to.Project, Sessions: sessionsSearched, Limit: failuresSearched, Output: longestWord(now.complaint)})
	if err != nil {
		return Fix{}, false, err
	}
	alike := slices.DeleteFunc(attempts(calls), func(a attempt) bool { return a.kind() != now.kind() })
	// A fix of this very command is worth more than a later one of its like.
	found, err := standing(v, to, alike, func(f Fix) bool { return f.suits(now) })
	if len(found) == 0 {
		return Fix{}, false, err
	}
	return found[max(slices.IndexFunc(found, func(f Fix) bool { return now.runs(f.step.Text) }), 0)], true, err
}

func longestWord(text string) string {
	words := append(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) }), "")
	return slices.MaxFunc(words, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
}

// suits reports whether a failed command has a step that the fix applies to, and has not applied it already.
func (f Fix) suits(now attempt) bool {
	return !f.triedIn(now) && slices.ContainsFunc(now.steps, func(s shell.Step) bool {
		if s.Program != f.step.Program {
			return false
		}
		if len(f.removed) > 0 {
			return len(without(f.removed, s.Words)) < len(f.removed)
		}
		return f.first || len(without(without(f.remedy[0].Words, f.step.Words), s.Words)) > 0
	})
}

// triedIn reports whether the calls have all of the remedy.
func (f Fix) triedIn(calls ...attempt) bool {
	return !slices.ContainsFunc(f.remedy, func(s shell.Step) bool {
		return !slices.ContainsFunc(calls, func(a attempt) bool { return a.runs(s.Text) })
	})
}

// standing returns the wanted fixes of failures of one kind that may be offered. Both are newest first.
func standing(v store.View, to Asker, failures []attempt, wanted func(Fix) bool) (found []Fix, err error) {
	// inVain has each newer failure, after the calls that led up to it.
	var inVain [][]attempt
	seen := map[string]bool{}
	for _, failed := range failures[:min(len(failures), failuresFollowed)] {
		before, after, err := v.CallsAround(failed.PastCall, callsBefore, callsAfter)
		if err != nil {
			return nil, err
		}
		fix, ok := overcome(failed, attempts(after))
		if ok && failed.Quotable && failed.Session != to.Session && !seen[fix.Remedy()] && fix.isSafe(to) && wanted(fix) {
			seen[fix.Remedy()] = true
			retired, err := fix.isRetired(v, to, inVain)
			if err != nil {
				return nil, err
			}
			if !retired {
				found = append(found, fix)
			}
		}
		inVain = append(inVain, append(attempts(before), failed))
	}
	return found, nil
}

func attempts(calls []store.PastCall) (all []attempt) {
	for _, call := range calls {
		all = append(all, attemptOf(call))
	}
	return all
}

// isSafe reports whether the remedy is harmless, and can be quoted whole.
func (f Fix) isSafe(to Asker) bool {
	text := f.Remedy()
	if len(text) > longestRemedy || strings.ContainsFunc(text, unicode.IsControl) || strings.Contains(text, "REDACTED") {
		return false
	}
	return !slices.ContainsFunc(f.remedy, func(s shell.Step) bool {
		// A folder of another clone or worktree would send the agent's work there.
		elsewhere := s.Prepares && f.failed.Dir != to.Dir && slices.ContainsFunc(s.Words, func(word string) bool {
			word = strings.Trim(word, `"'`)
			return path.IsAbs(word) || strings.HasPrefix(word, "~") || strings.Index(word, ":") == 1
		})
		// A changed form is the agent's own command, but a first step could be anything.
		return s.Destructive || elsewhere || f.first && (s.Redirected || !s.Prepares && !s.SetsUp)
	})
}

// isRetired reports whether the failure came back in spite of the fix, or the
// remedy has itself been refused and has not worked since.
func (f Fix) isRetired(v store.View, to Asker, inVain [][]attempt) (bool, error) {
	for _, calls := range inVain {
		if f.first && f.triedIn(calls...) || f.triedIn(calls[len(calls)-1]) {
			return true, nil
		}
	}
	for _, s := range f.remedy {
		filter := store.CallFilter{Project: to.Project, Sessions: sessionsSearched, Limit: failuresSearched, After: f.failed.Time}
		if f.failed.Action == store.ActionRun {
			filter.Input = s.Text
		}
		failed, err := v.FailedCalls(filter)
		if err != nil {
			return false, err
		}
		i := slices.IndexFunc(failed, func(c store.PastCall) bool { a := attemptOf(c); return a.complaint != "" && a.runs(s.Text) })
		if i < 0 {
			continue
		}
		filter.After = failed[i].Time
		passed, err := v.PassedCalls(filter)
		if err != nil || !slices.ContainsFunc(passed, func(c store.PastCall) bool { return attemptOf(c).runs(s.Text) }) {
			return true, err
		}
	}
	return false, nil
}
