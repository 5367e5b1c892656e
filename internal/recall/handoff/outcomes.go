package handoff

import (
	"slices"
	"strings"

	"aforesaid/internal/store"
	"aforesaid/internal/text/pattern"
	"aforesaid/internal/text/plain"
	"aforesaid/internal/text/shell"
)

// run is a command, with the number of changes to files that came before it.
type run struct {
	store.Entry
	edits int
	// latest is set in the last exchange.
	latest bool
}

// outcomes says how the tests, builds and linters ended the last time that they
// ran, latest first. Where a later command may have overtaken a result, it is left out.
func outcomes(runs []run, edits int) (failing, passed []string) {
	const most = 3
	ranLater := map[string]bool{} // by each check's key and by its tool
	toolFailedLater := map[string]bool{}
	passedLater, failedLater := false, false
	var others []string // the later commands in which no check was recognised
	for _, r := range slices.Backward(runs) {
		checks := shell.Checks(r.Input)
		stale := r.edits < edits
		repeated := slices.ContainsFunc(checks, func(c shell.Check) bool { return ranLater[c.Key] })
		varied := slices.ContainsFunc(checks, func(c shell.Check) bool { return ranLater[c.Tool] })
		switch {
		case len(checks) == 0:
			if !shell.OnlyLooks(r.Input) {
				others = append(others, r.Input)
			}
			continue
		case r.Outcome == store.OutcomeFailed && mentioned(checks, others):
		case r.Outcome == store.OutcomeFailed && !repeated && !varied && (!stale || !passedLater) && len(failing) < most:
			failing = append(failing, failure(r, stale))
		case r.Outcome == store.OutcomeOK && (!stale || !failedLater):
			for _, check := range checks {
				if !ranLater[check.Key] && !toolFailedLater[check.Tool] && (!stale || !ranLater[check.Tool]) && len(passed) < most {
					passed = append(passed, quoted(check.Text)+staleNote(stale))
					ranLater[check.Key] = true
				}
			}
		}
		for _, check := range checks {
			ranLater[check.Key], ranLater[check.Tool] = true, true
			toolFailedLater[check.Tool] = toolFailedLater[check.Tool] || r.Outcome == store.OutcomeFailed
		}
		passedLater = passedLater || r.Outcome == store.OutcomeOK
		failedLater = failedLater || r.Outcome == store.OutcomeFailed
	}
	if len(failing) == 0 {
		failing = failureLeftBehind(runs, edits)
	}
	return failing, passed
}

// mentioned reports whether a command has the opening of a check, and so may have
// run it in a way that cannot be followed, such as in another shell's syntax.
func mentioned(checks []shell.Check, commands []string) bool {
	all := strings.Join(commands, "\n")
	return slices.ContainsFunc(checks, func(c shell.Check) bool {
		opening := strings.Fields(c.Text)
		return strings.Contains(all, strings.Join(opening[:min(len(opening), 2)], " "))
	})
}

// failureLeftBehind returns the last exchange's last failure of any other command, unless
// something has happened since that could have dealt with it.
func failureLeftBehind(runs []run, edits int) []string {
	const fewOthers = 2
	usedLater := map[string]bool{}
	for _, r := range slices.Backward(runs) {
		if shell.OnlyLooks(r.Input) {
			continue
		}
		program := programOf(r.Input)
		if !r.latest || r.edits < edits || len(usedLater) > fewOthers || len(shell.Checks(r.Input)) > 0 {
			break
		}
		if r.Outcome == store.OutcomeFailed && !usedLater[program] {
			return []string{failure(r, false)}
		}
		usedLater[program] = true
	}
	return nil
}

var changingFolder = pattern.Lazy(`^cd \S+ *(?:&&|;) *`)

func programOf(command string) string {
	program, _, _ := strings.Cut(changingFolder().ReplaceAllString(command, ""), " ")
	return program
}

func failure(r run, stale bool) string {
	command := r.Input
	if checks := shell.Checks(command); len(checks) == 1 && !strings.Contains(changingFolder().ReplaceAllString(command, ""), "&&") {
		command = checks[0].Text
	}
	return strings.TrimSuffix(quoted(command)+": "+plain.CutLine(shell.FailureLine(r.Text), 260), ": ") + staleNote(stale)
}

func quoted(command string) string { return "`" + plain.CutLine(command, commandWidth) + "`" }

func staleNote(stale bool) string {
	if stale {
		return " (files have changed since)"
	}
	return ""
}
