package handoff

import (
	"slices"
	"strings"

	"aforesaid/internal/store"
	"aforesaid/internal/text/pattern"
	"aforesaid/internal/text/plain"
	"aforesaid/internal/text/prose"
)

var (
	commandBreak = pattern.Lazy(`&&|\|\||;|\n`)
	commandNoise = pattern.Lazy(`^[( ]*(?:\w+=[^\s(]* +)*| +2>&1| *\|.*$| +-v\b`)
	// A check names its purpose within its first few words.
	checking = pattern.Lazy(`^(?:[\w./:@-]+ ){0,3}?[\w./:@-]*?\b(?:tests?|pytest|jest|vitest|rspec|lint|vet|check|build|tsc|make|mvn|gradlew?|clippy|migrate|deploy)\b`)
	// A call that the user or the client refused never ran.
	refusedCall    = pattern.Lazy(`^<tool_use_error>|^The user doesn't want|rejected by user`)
	missingProgram = pattern.Lazy(`command not found|: not found|is not recognized as`)
	telling        = pattern.Lazy(`(?i)error|fail|panic|fatal|exception|cannot|not found|denied|undefined|expected|assert`)
	wrapping       = pattern.Lazy(`(?i)^(?:exit code|process exited|chunk id|wall time|original token|output:|command:|total output|ok\s)`)
)

// checksIn returns the tests, builds and linters that a command line runs.
func checksIn(line string) (checks []string) {
	line, _, _ = strings.Cut(line, "<<") // a here-document is not commands
	for _, command := range commandBreak().Split(line, 12) {
		command = plain.Line(commandNoise().ReplaceAllString(command, ""))
		if checking().MatchString(command) && prose.ReadOnlyProgram(command) == "" && !strings.HasPrefix(command, "git ") && !strings.HasPrefix(command, "cd ") {
			checks = append(checks, command)
		}
	}
	return checks
}

// programOf returns the first program of a command line, after any change of folder.
func programOf(line string) string {
	for _, command := range commandBreak().Split(line, 4) {
		if fields := strings.Fields(commandNoise().ReplaceAllString(command, "")); len(fields) > 0 && fields[0] != "cd" {
			return fields[0]
		}
	}
	return ""
}

// run is a command, with the number of edits that came before it.
type run struct {
	store.Entry
	edits int
}

// outcomes says how each check ended the last time that it ran, latest first.
// Any other failure counts at the very end. An earlier one was probably worked
// around, unless it is the last, and its program has not run since.
func outcomes(runs []run, edits int) (failing, passed []string) {
	const most, ending, recent = 3, 4, 20
	quoted := func(command string) string { return "`" + plain.Cut(plain.Line(command), commandWidth) + "`" }
	ranLater, usedLater := map[string]bool{}, map[string]bool{}
	for at, run := range slices.Backward(runs) {
		if refusedCall().MatchString(run.Text) {
			continue
		}
		checks := checksIn(run.Input)
		isCheck := len(checks) > 0
		program := programOf(run.Input)
		unresolved := at >= len(runs)-recent && len(failing) == 0 && !usedLater[program] && !missingProgram().MatchString(run.Text)
		usedLater[program] = true
		if !isCheck && (at < len(runs)-ending && !unresolved || prose.ReadOnlyProgram(run.Input) != "") {
			continue
		} else if !isCheck {
			checks = []string{run.Input}
		}
		var stale string
		if run.edits < edits {
			stale = " (files have changed since)"
		}
		checks = slices.DeleteFunc(checks, func(check string) bool { return ranLater[check] })
		for _, check := range checks {
			ranLater[check] = true
			if run.Outcome == store.OutcomeOK && isCheck && len(passed) < most {
				passed = append(passed, quoted(check)+stale)
			}
		}
		if run.Outcome == store.OutcomeFailed && len(checks) > 0 && len(failing) < most {
			failing = append(failing, strings.TrimSuffix(quoted(run.Input)+": "+errorLines(run.Text), ": ")+stale)
		}
	}
	return failing, passed
}

// errorLines picks the first line of an output that tells of a failure, and the next.
func errorLines(output string) string {
	var lines []string
	for line := range strings.Lines(output) {
		line = plain.Line(line)
		if line != "" && !wrapping().MatchString(line) {
			lines = append(lines, line)
		}
	}
	if at := slices.IndexFunc(lines, telling().MatchString); at >= 0 {
		lines = lines[:min(at+2, len(lines))]
	}
	return plain.Cut(strings.Join(last(lines, 2), " | "), 260)
}
