package shell

import (
	"slices"
	"strconv"
	"strings"
)

// A report is the output of a command that hides the status of checks.
type report struct {
	steps   []*step
	hidden  []*step // the checks among them whose status is hidden
	lines   []line
	count   int  // of lines, blank ones too
	preview bool // the client kept only the beginning
}

func (r report) has(kind matcher) bool { return r.last(kind) >= 0 }

func (r report) lastFailure() int { return r.last(culprit, failedTests, failure) }

func (r report) lastSuccess() int { return r.last(passedTests, passedBuild, passedLint, passedAll) }

// last returns the index of the last line of any of the kinds, or -1.
func (r report) last(kinds ...matcher) int {
	for i, l := range slices.Backward(r.lines) {
		if slices.ContainsFunc(kinds, l.is) {
			return i
		}
	}
	return -1
}

func (r report) judge() Outcome {
	const mostChecks = 20
	if len(r.hidden) > mostChecks {
		return Unknown
	}
	var unstated []*step
	for _, s := range r.hidden {
		switch r.statedOutcome(s) {
		case Failed:
			return Failed
		case Unknown:
			unstated = append(unstated, s)
		}
	}
	success, failed, lastFault := r.lastSuccess(), r.lastFailure(), r.last(fault)
	switch {
	case len(unstated) == 0:
		return Passed
	case failed >= 0 && (r.showsOtherText() || success > failed && r.repeatsCheck()):
		return Unknown
	case failed >= 0:
		return Failed
	case slices.ContainsFunc(unstated, func(s *step) bool { return !r.showsEnd(s) }):
		return Unknown
	case lastFault >= 0 && success < 0 && r.onlyChecksPrint():
		return Failed
	case lastFault > success, lastFault >= 0 && len(r.hidden) > 1:
		return Unknown
	case slices.ContainsFunc(unstated, func(s *step) bool { return !r.showsSuccess(s, success) }):
		return Unknown
	}
	return Passed
}

// repeatsCheck reports whether a check runs twice, as before and after a change.
func (r report) repeatsCheck() bool {
	return slices.ContainsFunc(r.hidden, func(s *step) bool {
		return slices.ContainsFunc(r.steps, func(other *step) bool { return other != s && other.text == s.text && other.dir == s.dir })
	})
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
func (r report) showsOtherText() bool {
	var logs []string
	for _, check := range r.hidden {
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
		inverted := hasShortFlag(args, "v")
		counted := hasShortFlag(args, "cqmol")
		return !counted && inverted != strings.Contains(strings.ToLower(strings.Join(args, " ")), "fail")
	}
	return false
}

// lineLimit returns how many lines head or tail keeps, or 0 if that is not plain.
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
	// One check's success must not stand for another's.
	needed := 0
	for _, other := range r.hidden {
		if o, _ := toolOf(other.args); o.job == t.job {
			needed++
		}
	}
	for _, l := range r.lines {
		if needed > 0 && slices.ContainsFunc(own, l.is) {
			needed--
		}
	}
	if needed == 0 {
		return !report{lines: r.lines[success+1:]}.has(trouble)
	}
	return r.keptQuiet(s, t, success >= 0 || !r.onlyChecksPrint())
}

// keptQuiet reports whether a check that is silent on success printed nothing.
// Where others print too, it is enough that no line hints at trouble.
func (r report) keptQuiet(s *step, t tool, othersPrint bool) bool {
	quiet := t.quiet
	for _, filter := range s.filters {
		args := filter.args[1:]
		switch {
		case searches(filter): // as in "go test | grep -v ^ok"
			quiet = t.family == "go" && t.job == tests && strings.Contains(strings.Join(args, " "), "^ok") && !hasFlag(s.args, "-run")
		case filter.program() == "tail" && lineLimit(args) < 5: // a complaint may end in harmless lines
			othersPrint = false
		}
	}
	if !quiet || s.diverted || r.has(cutMark) {
		return false
	}
	var echoes []string
	for _, other := range r.steps {
		if text, _, _ := strings.Cut(echoed(other), expansion); text != "" {
			echoes = append(echoes, text)
		}
	}
	return !slices.ContainsFunc(r.lines, func(l line) bool {
		explained := l.is(passedTests) || l.is(passedLint) || slices.ContainsFunc(echoes, func(text string) bool { return strings.HasPrefix(l.whole, text) })
		return !explained && (!othersPrint || l.is(trouble))
	})
}
