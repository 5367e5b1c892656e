package fixes

import (
	"slices"
	"strings"

	"aforesaid/internal/store"
	"aforesaid/internal/text/shell"
)

// overcome returns what ended a failure in the calls after it, if they show that.
func overcome(failed attempt, later []attempt) (Fix, bool) {
	var between []shell.Step
	for _, next := range later {
		if !next.Quotable {
			break
		}
		// After an edit nobody can tell what helped.
		if next.Action == store.ActionEdit && next.Outcome != store.OutcomeFailed || slices.ContainsFunc(next.steps, func(s shell.Step) bool { return s.Writes }) {
			break
		}
		if next.Outcome == store.OutcomeOK && next.Action == failed.Action {
			if repeats(failed, next) {
				return neededFirst(failed, next, between)
			}
			if fix, ok := changedForm(failed, next); ok {
				return fix, true
			}
		}
		switch {
		case next.kind() == failed.kind():
			between = nil // none of that helped
		case next.Outcome == store.OutcomeFailed && next.complaint == "" && repeats(failed, next):
			return Fix{}, false // it ran as it was, so its form was not at fault
		case next.Action == store.ActionRun && (next.Outcome == store.OutcomeOK || next.Outcome == store.OutcomeUnknown && next.complaint == ""):
			between = append(between, next.steps...)
		}
	}
	return Fix{}, false
}

// repeats reports whether next has all the work of the failed command, unchanged.
func repeats(failed, next attempt) bool {
	work := failed.work()
	return len(work) > 0 && !slices.ContainsFunc(work, func(s shell.Step) bool { return !next.runs(s.Text) }) &&
		!slices.ContainsFunc(failed.steps, func(s shell.Step) bool { return s.Input != "" && !next.runs(s.Text) && failed.blames(s.Program) })
}

// neededFirst finds the steps that made an unchanged command succeed. With none
// it was chance, and with many it is unknown which.
func neededFirst(failed, passed attempt, between []shell.Step) (Fix, bool) {
	const most = 2
	work := failed.work()
	last := slices.IndexFunc(passed.steps, func(s shell.Step) bool { return s.Text == work[len(work)-1].Text })
	fix := Fix{failed: failed, shownIn: passed.MemoryID, step: work[0], first: true}
	if i := slices.IndexFunc(work, func(s shell.Step) bool { return failed.blames(s.Program) }); i >= 0 {
		fix.step = work[i]
	}
	for _, s := range slices.Concat(between, passed.steps[:last]) {
		if !s.Looks && !s.Verifies && s.Program != "sleep" && !failed.runs(s.Text) && !hasStep(fix.remedy, s.Text) {
			fix.remedy = append(fix.remedy, s)
		}
	}
	return fix, len(fix.remedy) > 0 && len(fix.remedy) <= most && !fix.step.Looks
}

// changedForm finds the step of the failed command that passed has in another form.
func changedForm(failed, passed attempt) (fix Fix, found bool) {
	const mostRemoved, mostAdded = 3, 4
	fewest := mostRemoved + mostAdded + 1
	if slices.ContainsFunc(passed.steps, func(s shell.Step) bool { return s.Prepares && !failed.runs(s.Text) }) {
		return fix, false // it may be the other folder that helped
	}
	for _, was := range failed.steps {
		if passed.runs(was.Text) || was.Prepares || len(was.Words) == 0 {
			continue
		}
		for _, now := range passed.steps {
			removed, added := without(was.Words, now.Words), without(now.Words, was.Words)
			change := len(removed) + len(added)
			if change == 0 || change >= fewest || len(removed) > mostRemoved || len(added) > mostAdded || now.Prepares || len(now.Words) == 0 || failed.runs(now.Text) {
				continue
			}
			if sameJob(was, now, removed, added) && explains(failed, was, removed, added) {
				fix, found, fewest = Fix{failed: failed, shownIn: passed.MemoryID, step: was, removed: removed, remedy: []shell.Step{now}}, true, change
			}
		}
	}
	return fix, found
}

// sameJob reports whether two steps can be forms of one command.
func sameJob(was, now shell.Step, removed, added []string) bool {
	kept := len(was.Words) - len(removed)
	switch {
	case was.Input != "" && was.Input == now.Input:
		return true
	case now.Looks && !was.Looks, was.Verifies && !now.Verifies && len(removed) > 0 && was.Program != now.Program:
		return false
	case was.Program != now.Program:
		// Another program must be given the same arguments, or run the first.
		return len(removed) == 0 || len(removed) == 1 && removed[0] == was.Words[0] && (kept > 0 || strings.Contains(added[0], was.Program))
	case was.Looks:
		// To look somewhere else is no fix.
		return slices.ContainsFunc(removed, isOption) && kept >= 2 || len(removed) == 1 && len(added) == 1 && strings.Trim(added[0], `"'`) == removed[0]
	}
	return kept >= len(removed)
}

func isOption(word string) bool { return strings.HasPrefix(word, "-") }

// explains reports whether the failure points at the step, and at every word that
// was taken out of it. Were another word changed too, it might be another job.
func explains(failed attempt, was shell.Step, removed, added []string) bool {
	if len(removed) == 0 {
		return len(failed.work()) == 1 && !was.Looks || failed.blames(was.Program)
	}
	return slices.ContainsFunc(removed, failed.blames) && !slices.ContainsFunc(removed, func(word string) bool {
		at := slices.Index(was.Words, word)
		isValue := at > 0 && isOption(was.Words[at-1]) && slices.Contains(removed, was.Words[at-1])
		isQuotedNow := slices.ContainsFunc(added, func(now string) bool { return strings.Trim(now, `"'`) == word })
		return !failed.blames(word) && !isValue && !isQuotedNow
	})
}
