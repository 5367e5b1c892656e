package shell

import (
	"slices"
	"strings"

	"aforesaid/internal/text/pattern"
	"aforesaid/internal/text/plain"
)

type matcher = func() pattern.Alternatives

// Each pattern is tried at the start of a line, so most lines cost a few steps.
func atStart(alternatives ...string) matcher {
	for i, source := range alternatives {
		alternatives[i] = `^(?:` + source + `)`
	}
	return pattern.LazyAlternatives(alternatives...)
}

// after returns text without the start that prefix matches, if any.
func after(prefix matcher, text string) string {
	if found := prefix().First(text); found != nil {
		return text[len(found.FindString(text)):]
	}
	return text
}

const some = `[1-9]\d*`

var (
	// culprit matches the lines in which a check names a test or a place that failed.
	culprit = atStart(
		`--- FAIL: `, `(?:FAILED|ERROR) \S+(?:::|\.py\b)`, `(?:FAIL|ERROR): \w+ \(`, `\(fail\) `, `FAIL +\S`, `not ok \d`, `● .+ › `, `✘ +\d+ `,
		`test \S+ \.\.\. FAILED`, `rspec \./`, `Failed \S+ \[\d`, `Test Case '.+' failed`, `\S+ > .+ FAILED$`,
		`(?:vet(?:\.exe)?: )?\S+\.go:\d+:\d+: `, `\S+\.pyi?:\d+:\d+: [A-Z]+\d+ `, `error\[E\d+\]`, `error TS\d+`, `e: \S+\.kts?:`,
		`\S+(?::\d+|\(\d+,\d+\)):? (?:- )?(?:fatal )?error\b`, `\d+:\d+ +error `, `Type error: `, `\[ERROR\] \S+:\[\d`,
	)

	// failedTests matches the totals of test runs that failed.
	failedTests = atStart(
		`(?:=+ )?(?:\d+ \w+, )*`+some+` (?:fail|failed|failing)(?:$|,| in \d| \(| \|)`, `FAILED(?:$| \(| \|)`, `Failed! `,
		`(?:Tests?|Test Suites|Test Files|Summary|DONE|Executed)\b.*\b`+some+` (?:failed|failures?|errors?)\b`, `(?:\[ERROR\] )?Tests(?: run)?: .*(?:Failures|Errors): `+some,
		`(?:#|ℹ) fail `+some, `test result: FAILED`, `\d+ (?:examples?|tests?|runs?), (?:\d+ \w+, )*`+some+` (?:failures?|errors?)`, `\d+% tests passed, `+some,
	)

	// failure matches the other lines in which a check or its runner says that it failed.
	failure = atStart(
		`FAIL(?:$|\t)`, `FAILURES!`, `ERRORS!`, `FAILURE: `, `(?:\[\w+\] |\*\* )?(?:BUILD|TEST|Build) FAIL(?:ED|URE)`, `Jest: .*threshold.* not met`,
		`(?:=+ )?(?:\d+ \w+, )*`+some+` errors?(?:$| in \d)`, `Errors +`+some+` error`, `\* [a-z]+: `+some+`$`,
		`The following tests FAILED`, `Some tests failed`, `.+\.{5}Failed$`, some+` issues:`, some+` Error\(s\)`, some+` errors?, \d+ warning`,
		`Found (?:\d+ warnings? and )?`+some+` errors?(?:$|\.| in )`, `(?:Summary|Lint): `+some+` error`, `✖ \d+ problems? \(`+some, `ESLint found too many`,
		`× Some \w+ were emitted`, `\[warn\] Code style issues`, `(?i:would reformat)`, `\d+ files? inspected, `+some+` offenses? detected$`,
		`Failed to compile`, `error during build`, `error: (?:could not compile|test failed|build failed|script ".*" exited)`, `ninja: build stopped`,
		`g?make(?:\[\d+\])?: \*\*\* .*(?:\d|Stop\.)$`, `npm (?:ERR!|error) `, `ELIFECYCLE`, `ERR_PNPM_`, `error Command failed`, `(?:mise )?ERROR +(?:task|run) failed`,
		`error: [Rr]ecipe .* failed`, `task: Failed to run`, `NX +Running .* failed`,
	)

	// fault matches errors that a passing test might also have logged.
	fault = atStart(
		`(?i:error|fatal|fatal error|panic)(?:\[\w+\])?: `, `[\w.]*(?:Error|Exception)(?: \[\w+\])?: `, `Traceback \(`, `E {3}`,
		`(?:\S+: ){1,3}(?:line \d+: )?(?:\S+: )?(?:command not found|not found$|[Nn]o such file)`, `\S+: No module named`,
		`go: (?:cannot|go\.mod|updates to)`, `(?:pattern|stat) \S+: `, `no Go files`, `mise ERROR `, `CONFLICT \(`, `(?:at )?\S+ (?:lint/|assist/|format |parse ).*━`,
	)

	// trouble matches whatever is reason enough not to call a run a success.
	trouble = pattern.LazyAlternatives(`(?i)(?:^|[\s\[(])(?:errors?|err|fail(?:s|ed|ure|ures|ing)?|fatal|panic|cannot|could not|unable|not found|no such|denied|killed|timed out|terminated|usage:)(?:$|[\s:!.,\])])|^exit status|^\S+:\d+:\d+`)

	passedTests = atStart(
		`ok\s+\S+\s+(?:\(cached\)|[\d.]+s)(?:$|\s+coverage)`, `(?:=+ )?`+some+` (?:passed|passing)(?:$|,| in \d| \()`, `0 fail$`, `OK(?:$| \()`, `ok \| `+some,
		`(?:Tests|Test Files|Test Suites):? +(?:\d+ \w+, )*`+some+` passed`, `(?:#|ℹ) fail 0`, `test result: ok\. (?:[1-9]|.* 0 filtered out)`, `Summary .* `+some+` passed`, `DONE `+some+` tests`,
		some+` (?:examples?|tests?|runs?), (?:\d+ \w+, )?0 failures`, `Passed! `, `100% tests passed`, `Executed `+some+` tests?, with 0 failures`,
		`\*\* TEST SUCCEEDED`, `(?:[\d:]+ )?(?:\S{1,8} )?All (?:tests|specs) passed`, `✔ Test run with .* passed`,
	)
	passedBuild = atStart(
		"Finished `?(?:dev|release)", `(?:\*\* )?BUILD SUCCEEDED`, `Build (?:succeeded|complete)`, `✓ built in`, `\[100%\] Built target`,
		`webpack .*compiled successfully`, `○ +\(Static\)`, `\S+ .{0,4}Build success`, `\[SUCCESS\] Generated static`,
	)
	passedLint = atStart(
		`0 issues\.`, `All checks passed`, `Success: no issues`, `Checked \d+ files? in `, `All matched files use`, `\d+ files? (?:already formatted|would be left unchanged)`,
		`✖ \d+ problems? \(0 errors`, `✔ No ESLint`, `(?:Summary: |svelte-check found |Found (?:\d+ warnings? and )?)?0 errors?\b`, `\d+ files? inspected, no offenses`,
		`No issues found`, `\[OK\] No errors`, "Finished `?(?:dev|release)",
	)
	passedAll = atStart(`BUILD SUCCESSFUL`, `\[INFO\] BUILD SUCCESS`, `Tasks: +`+some+` successful`, `NX +Successfully ran`)

	// label matches what task runners put before the lines of a task.
	label = atStart(`Output: `, `\[[a-z][\w:./@-]*\] `, `[\w@/.-]+:(?:test|build|lint|typecheck|check)[\w:-]*: `, `[\w@/.-]+ (?:test|build|lint|typecheck)[\w:-]*: `)
	// banner matches what runners and clients print around a command's own output.
	banner = atStart(`[$>] `, `Finished in \d`, `Done(?:$| in \d)`, `yarn run v`, `npm (?:warn|WARN|notice) `, `go: downloading `, `Shell cwd was reset`,
		`\(\w+ completed with no output\)`, `\?\s.*\[no test files\]`, `(?i:exit code):? \d+$`, `(?:Process |<)exited with`, `Output:$`,
		`(?:Command|Directory|Chunk ID|Wall time|Original token count|Process Group PGID): `, `(?:[\w ]+: )?\((?:none|empty|no output)\)$`)
	// cutMark matches what clients, and the store, put in place of text that they leave out.
	cutMark = atStart(`\[…\]`, `.{0,30}(?:\btruncated)\b.{0,20}$`)
)

// A line is a line of output, without colour and the space around it.
type line struct {
	whole string
	text  string // without a task runner's label
}

func (l line) is(kind matcher) bool {
	return kind().First(l.text) != nil || l.text != l.whole && kind().First(l.whole) != nil
}

// linesOf returns the lines that are neither blank nor banners. Of a long output it takes both ends.
func linesOf(output string) []line {
	const headBytes, tailBytes, headLines, tailLines, longestLine = 16 << 10, 48 << 10, 500, 1500, 400
	if len(output) > headBytes+tailBytes {
		output = output[:headBytes] + "\n[…]\n" + output[len(output)-tailBytes:]
	}
	texts := strings.FieldsFunc(output, func(r rune) bool { return r == '\n' || r == '\r' })
	if len(texts) > headLines+tailLines {
		texts = slices.Replace(texts, headLines, len(texts)-tailLines, "[…]")
	}
	var lines []line
	for _, text := range texts {
		text = strings.TrimSpace(plain.Text(plain.Head(text, longestLine)))
		l := line{text, strings.TrimSpace(after(label, text))}
		if text != "" && !l.is(banner) {
			lines = append(lines, l)
		}
	}
	return lines
}

// FailureLine returns the line of a failed command's output that best says what
// failed, or "" if none does.
func FailureLine(output string) string {
	lines := linesOf(output)
	// Totals come before errors, which tests that passed may have logged.
	kinds := []matcher{culprit, failedTests, fault, failure}
	if len(lines) <= 10 { // in a long output, a mere hint is mostly about something else
		kinds = append(kinds, trouble)
	}
	for _, kind := range kinds {
		for _, l := range lines {
			if l.is(kind) && !l.is(uninformative) {
				return l.text
			}
		}
	}
	if len(lines) == 1 {
		return lines[0].text
	}
	return ""
}

// uninformative matches lines that speak of errors without saying what failed.
var uninformative = atStart(`Traceback \(`, `FAIL$`, `(?:mise )?ERROR +task failed`, `npm (?:ERR!|error) (?:code|errno|syscall|path) `, `0 `, `\(pass\)`, `✓`, `--- PASS`, `=== RUN`)
