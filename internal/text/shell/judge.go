package shell

import (
	"slices"
	"strconv"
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
		return Passed
	}
	r := report{steps: steps, lines: linesOf(output), count: strings.Count(strings.TrimSpace(output), "\n") + 1, alone: len(hidden) == 1}
	r.preview = strings.HasPrefix(output, "<persisted-output>")
	if !exitedBadly {
		return r.judge(hidden)
	}
	last := steps[len(steps)-1]
	switch {
	case r.has(culprit) || r.has(failure):
		return Failed
	case searches(last) && !r.has(fault): // it matched nothing
		return Unknown
	case len(hidden) < len(checks) || r.judge(hidden) == Failed:
		return Failed
	}
	return Unknown // something failed, but perhaps no check
}

func judgeOrdinary(steps []*step, output string) Outcome {
	earlier := false
	for _, s := range steps {
		if s.hidden && !looks(&step{args: s.args}) {
			if s.masked {
				return Unknown
			}
			earlier = true
		}
	}
	if earlier && (report{lines: linesOf(output)}).hasFailure() {
		return Unknown
	}
	return Passed
}

func searches(s *step) bool { return among(s.program(), "grep egrep fgrep rg ag") }

// A report is the output of a command that hides the status of checks.
type report struct {
	steps   []*step
	lines   []line
	count   int  // of lines, blank ones too
	alone   bool // only one check is hidden
	preview bool // the client kept only the beginning
}

func (r report) has(kind matcher) bool { return r.last(kind) >= 0 }

func (r report) hasFailure() bool { return r.has(culprit) || r.has(failure) || r.has(fault) }

// last returns the index of the last line of any of the kinds, or -1.
func (r report) last(kinds ...matcher) int {
	for i, l := range slices.Backward(r.lines) {
		if slices.ContainsFunc(kinds, l.is) {
			return i
		}
	}
	return -1
}

func (r report) judge(hidden []*step) Outcome {
	outcomes := map[Outcome]bool{}
	var unstated []*step
	for _, s := range hidden {
		if stated := r.statedOutcome(s); stated == Unknown {
			unstated = append(unstated, s)
		} else {
			outcomes[stated] = true
		}
	}
	switch {
	case outcomes[Failed]:
		return Failed
	case len(unstated) == 0:
		return Passed
	case r.has(culprit) || r.has(failure):
		if r.showsOtherText(hidden) {
			return Unknown
		}
		return Failed
	}
	success, lastFault := r.last(passedTests, passedBuild, passedLint, passedAll), r.last(fault)
	switch {
	case slices.ContainsFunc(unstated, func(s *step) bool { return !r.showsEnd(s) }):
		return Unknown
	case lastFault >= 0 && success < 0 && r.onlyChecksPrint():
		return Failed
	case lastFault > success, lastFault >= 0 && !r.alone:
		return Unknown
	case slices.ContainsFunc(unstated, func(s *step) bool { return !r.showsSuccess(s, success) }):
		return Unknown
	}
	return Passed
}

// statedOutcome reads what "check && echo ok" or "check; echo $?" printed.
func (r report) statedOutcome(s *step) Outcome {
	status := lastStatus
	if len(s.filters) > 0 {
		status = pipeStatus
	}
	if before, after, found := strings.Cut(echoed(s.next), status); found && s.onSuccess == nil && r.endsStatement(s) {
		var codes []int
		for _, l := range r.lines {
			number, hasBefore := strings.CutPrefix(l.whole, before)
			number, hasAfter := strings.CutSuffix(number, after)
			if code, err := strconv.Atoi(number); hasBefore && hasAfter && err == nil {
				codes = append(codes, code)
			}
		}
		switch {
		case len(codes) > 0 && slices.Max(codes) == 0:
			return Passed
		case len(codes) > 0 && slices.Min(codes) > 0:
			return Failed
		}
	}
	for after := s.onSuccess; after != nil; after = after.onSuccess {
		text := echoed(after)
		same := func(other *step) bool { return other != after && echoed(other) == text }
		if text != "" && slices.ContainsFunc(r.lines, func(l line) bool { return l.whole == text }) && !slices.ContainsFunc(r.steps, same) {
			return Passed
		}
	}
	return Unknown
}

// endsStatement reports whether only its filters run between s and s.next.
func (r report) endsStatement(s *step) bool {
	return slices.Index(r.steps, s.next)-slices.Index(r.steps, s) == 1+len(s.filters)
}

func echoed(s *step) string {
	if s == nil || s.program() != "echo" {
		return ""
	}
	return strings.TrimSpace(strings.TrimPrefix(strings.Join(s.args[1:], " "), "-e "))
}

// showsOtherText reports whether the command also prints a file, a diff or a log
// that no check wrote, whose lines could be taken for a check's.
func (r report) showsOtherText(checks []*step) bool {
	var logs []string
	for _, check := range checks {
		logs = append(logs, check.outputs...)
		for _, filter := range check.filters {
			_, written := filesOf(filter)
			logs = append(logs, written...)
		}
	}
	return slices.ContainsFunc(r.steps, func(s *step) bool {
		read, _ := filesOf(s)
		printsFile := looks(s) && !s.piped && slices.ContainsFunc(read, func(file string) bool { return !slices.Contains(logs, file) })
		return !s.diverted && (printsFile && !searches(s) || s.program() == "gh" || hasFlag(s.args, "logs"))
	})
}

// onlyChecksPrint reports whether all output must have come from checks or from echo.
func (r report) onlyChecksPrint() bool {
	return !slices.ContainsFunc(r.steps, func(s *step) bool {
		_, isCheck := toolOf(s.args)
		return !isCheck && !s.piped && !among(s.program(), "cd echo set true source .")
	})
}

// showsEnd reports whether a failure at the end of a check's output would be in the report.
func (r report) showsEnd(s *step) bool {
	if s.background || r.preview || len(r.lines) > 0 && r.lines[len(r.lines)-1].is(cutMark) {
		return false
	}
	filters := s.filters
	if s.diverted {
		i := slices.IndexFunc(r.steps, func(reader *step) bool {
			read, _ := filesOf(reader)
			return slices.ContainsFunc(read, func(file string) bool { return slices.Contains(s.outputs, file) })
		})
		if i < 0 {
			return false
		}
		filters = append([]*step{r.steps[i]}, r.steps[i].filters...)
	}
	return !slices.ContainsFunc(filters, func(filter *step) bool { return !r.keepsEnd(filter) })
}

func (r report) keepsEnd(filter *step) bool {
	switch {
	case among(filter.program(), "tail cat tee"):
		return true
	case filter.program() == "head":
		return r.count < lineLimit(filter.args[1:])-2 // blank lines may have been trimmed
	case searches(filter):
		args := filter.args[1:]
		inverted := slices.ContainsFunc(args, func(arg string) bool { return hasShortFlag(arg, "v") })
		counted := slices.ContainsFunc(args, func(arg string) bool { return hasShortFlag(arg, "cqmol") })
		return !counted && inverted != strings.Contains(strings.ToLower(strings.Join(args, " ")), "fail")
	}
	return false
}

// lineLimit returns how many lines head keeps, or 0 if that is not plain.
func lineLimit(args []string) int {
	if len(args) == 0 {
		return 10
	}
	limit, _ := strconv.Atoi(strings.TrimLeft(strings.Join(args, ""), "-n"))
	return limit
}

// showsSuccess reports whether a check said that it passed, or kept quiet as it
// does when it passes. The last line that tells of any success has the given index.
func (r report) showsSuccess(s *step, success int) bool {
	t, _ := toolOf(s.args)
	own := []matcher{passedAll, passedLint}
	switch t.job {
	case tests:
		own = []matcher{passedAll, passedTests}
	case build:
		own = []matcher{passedAll, passedBuild}
	case several:
		own = append(own, passedTests, passedBuild)
	}
	troubled := func(l line) bool { return !l.is(banner) && l.is(trouble) }
	if r.last(own...) >= 0 {
		return !slices.ContainsFunc(r.lines[success+1:], troubled)
	}
	if !t.quiet || s.diverted || slices.ContainsFunc(s.filters, searches) || r.has(cutMark) {
		return false
	}
	others := !r.onlyChecksPrint() || success >= 0
	return !slices.ContainsFunc(r.lines, func(l line) bool {
		if l.is(banner) || l.is(passedTests) || l.is(passedLint) || slices.ContainsFunc(r.steps, func(e *step) bool { return printedBy(e, l) }) {
			return false
		}
		return !others || troubled(l)
	})
}

func printedBy(echo *step, l line) bool {
	text, _, varies := strings.Cut(echoed(echo), expansion)
	return text == l.whole || varies && text != "" && strings.HasPrefix(l.whole, text)
}
