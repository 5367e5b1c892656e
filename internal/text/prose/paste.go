package prose

import (
	"strings"

	"aforesaid/internal/text/pattern"
	"aforesaid/internal/text/words"
)

// Split sorts a prompt into the sentences that a person wrote, the error
// messages that they pasted, and the other pasted lines.
func Split(text string) (said, errorLines, pasted []string) {
	lines := strings.Split(text, "\n")
	fenced := false
	for _, line := range lines {
		trimmed := strings.TrimSpace(line)
		switch {
		case strings.HasPrefix(trimmed, "```"):
			fenced = !fenced
		case trimmed == "":
		case len(lines) < 3 || !fenced && !looksPasted(line):
			said = append(said, Sentences(trimmed)...)
		case IsErrorMessage(line):
			errorLines = append(errorLines, trimmed)
		default:
			pasted = append(pasted, trimmed)
		}
	}
	return said, errorLines, pasted
}

// IsErrorMessage reports whether a line of output tells of a failure, and is no stack frame.
func IsErrorMessage(line string) bool {
	return errorMessage().MatchString(line) && !stackFrame().MatchString(line)
}

// IsLogLine reports whether a line starts like a program's output.
func IsLogLine(line string) bool { return logPrefix().MatchString(line) }

// looksPasted tells a line of a log or of code from one that a person wrote,
// which is mostly plain words with function words among them.
func looksPasted(line string) bool {
	var fields, plain, grammar int
	for field := range strings.FieldsSeq(line) {
		fields++
		word := strings.Trim(field, `.,;?!"'()`)
		if word != "" && !strings.ContainsFunc(word, func(r rune) bool {
			return r < 'A' && r != '\'' && r != '-' || r > 'Z' && r < 'a' || r > 'z' && r < 0x80
		}) {
			plain++
			if words.IsStopWord(word) {
				grammar++
			}
		}
	}
	switch {
	case strings.ContainsFunc(line, words.Unspaced):
		return false
	case logPrefix().MatchString(line):
		return true
	case plain >= 8 && grammar >= 2:
		return false
	}
	return line[0] == ' ' || line[0] == '\t' || fields == 1 || 2*plain < fields
}

var (
	// A level, a time, a place in a file or the name of an error.
	logPrefix = pattern.Lazy(`^\s*(?:\[?(?:ERROR|WARN|WARNING|INFO|DEBUG|TRACE|FATAL|FAIL)\b|\[?\d{2,4}[-:/]\d\d|\S+:\d+|` +
		`(?:error|fatal|panic|warning)\S*:|\S*(?:Error|Exception)\S*:|Caused by:|Traceback|npm ERR|[$>] )`)
	errorMessage = pattern.Lazy(`(?i)error|exception|panic|fatal|fail|cannot|can't|denied|refused|not found|undefined|timed? ?out|invalid|unable|exceeded|violat`)
	stackFrame   = pattern.Lazy(`^\s+(?:at |File "|from |\d+: )`)
)

var lookingAround = pattern.Lazy(`^(?:ls|cat|head|tail|grep|rg|find|sed -n|pwd|echo|wc|which|nl|git (?:status|diff|log|show|branch))\b`)

// ReadOnlyProgram returns the start of a command that only looks at things, or "".
func ReadOnlyProgram(command string) string { return lookingAround().FindString(command) }
