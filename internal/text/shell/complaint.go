package shell

import (
	"slices"
	"strings"

	"aforesaid/internal/text/pattern"
)

var (
	// lacking matches a line about something that a command needs around it.
	lacking = pattern.LazyAlternatives(`(?i)command not found|connection refused|ECONNREFUSED|EADDRINUSE|address already in use|no module named|` +
		`cannot find (?:module|package) ['"][^./]|executable (?:file not found|doesn't exist)|cannot connect to|could not connect|` +
		`(?:environment variable|env var).*(?:not set|missing|required|not found)|missing go\.sum entry`)
	// misuse matches a line about how a command was called.
	misuse = pattern.LazyAlternatives(`(?i)\b(?:unrecogni[sz]ed|unknown|illegal|invalid|unexpected|unsupported|missing|no such) (?:sub)?(?:command|option|flag|argument|switch|script|task)|` +
		`is not (?:recognized|a \w+ command|set\b)|no matches found|no rule to make|flag provided but not defined|permission denied|must be set`)
	// shellPrefix matches what a shell puts before its own messages, which differs from agent to agent.
	shellPrefix = atStart(`(?:\(eval\)|\S*\b(?:ba|z|da)?sh)(?:: ?(?:line )?\d+)?: `)
	// finding matches the errors of code, beyond those that culprit does.
	finding = atStart(`(?:at )?\S+ (?:lint/|assist/|format |parse ).*━`, `CONFLICT \(`, `panic: `, `E +assert `, `(?:E +)?(?:Assertion|Syntax|Type|Name|Reference|Indentation|Attribute)Error`,
		`\S+\.\w+:\d+:\d+`, `Found \d+ errors?`, `✖ \d+ problem`, `error: could not compile`, `(?i:would reformat)`, `\[warn\] Code style`)
)

// Complaint returns the line in which a failed command objects to how or where it
// was run. It is "" for an ordinary failing test, compile error or lint finding.
func Complaint(output string) string {
	lines := linesOf(output)
	kinds := []matcher{lacking}
	if !slices.ContainsFunc(lines, func(l line) bool { return l.is(culprit) || l.is(failedTests) || l.is(finding) }) {
		kinds = append(kinds, misuse, fault)
		if len(lines) <= 10 {
			kinds = append(kinds, trouble)
		}
	}
	for _, kind := range kinds {
		for _, l := range lines {
			if kind().First(l.text) != nil && !l.is(uninformative) {
				return strings.TrimPrefix(after(shellPrefix, l.text), "Output: ")
			}
		}
	}
	return ""
}
