package shell

import (
	"slices"
	"strings"
)

// An Outcome is how a finished command ended.
type Outcome int

// Unknown must never be shown as passed.
const (
	Unknown Outcome = iota
	Passed
	Failed
)

// Judge returns how a command ended. Where the command hides the exit status of
// a check, the output decides. Passed means that every check in it passed.
// An output that has lost its end must close with a line "[…]".
func Judge(command, output string, exitedBadly bool) Outcome {
	steps, ok := parse(command)
	var checks, hidden []*step
	for _, s := range steps {
		if _, isCheck := toolOf(s.args); isCheck {
			checks = append(checks, s)
			if s.hidden {
				hidden = append(hidden, s)
			}
		}
	}
	switch {
	case exitedBadly && len(checks) == 0:
		return Failed
	case !ok:
		return Unknown
	case len(checks) == 0:
		return judgeOrdinary(steps, output)
	case len(hidden) == 0 && !exitedBadly:
		return judgeCleanExit(output)
	case slices.ContainsFunc(checks, func(s *step) bool { return s.stashed }): // it may be meant to fail
		return Unknown
	}
	r := report{
		steps: steps, hidden: hidden, lines: linesOf(output),
		count:   strings.Count(strings.TrimSpace(output), "\n") + 1,
		preview: strings.HasPrefix(output, "<persisted-output>"),
	}
	if !exitedBadly {
		return r.judge()
	}
	last := steps[len(steps)-1]
	switch {
	case r.lastFailure() >= 0:
		return Failed
	case searches(last) && !r.has(fault): // it matched nothing
		return Unknown
	case len(hidden) < len(checks) || r.judge() == Failed:
		return Failed
	}
	return Unknown // something failed, but perhaps no check
}

// judgeCleanExit doubts a status that the check's own last word contradicts,
// since a wrapper or a script may have dropped the real one.
func judgeCleanExit(output string) Outcome {
	r := report{lines: linesOf(output)}
	if failed := r.last(failedTests, failure); failed >= 0 && failed > r.lastSuccess() {
		return Unknown
	}
	return Passed
}

func judgeOrdinary(steps []*step, output string) Outcome {
	earlier := false
	for _, s := range steps {
		if s.hidden && !s.captured && !looks(&step{args: s.args}) {
			if s.masked {
				return Unknown
			}
			earlier = true
		}
	}
	if earlier && (report{lines: linesOf(output)}).last(culprit, failedTests, failure, fault) >= 0 {
		return Unknown
	}
	return Passed
}

func searches(s *step) bool { return among(s.program(), "grep egrep fgrep rg ag") }
