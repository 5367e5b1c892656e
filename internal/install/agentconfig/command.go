package agentconfig

import (
	"path/filepath"
	"strings"

	"aforesaid/internal/agent"
)

// hookCommand returns a call of the stub that succeeds if the stub is gone.
// Gemini CLI would otherwise drop every prompt.
func hookCommand(a agent.Agent, sh agent.Shell, stub, home, event string, onlyFailures bool) string {
	call := quote(sh, stub) + " " + strings.Join(stubArgs(a, quote(sh, home), event, onlyFailures), " ")
	switch sh {
	case agent.POSIX:
		return call + " 2>/dev/null || true"
	case agent.PipedPowerShell: // in a pipeline, "try" would be taken for a program
		return callOperator + call + "; exit 0"
	default:
		return tryBlock + callOperator + call + " } catch {}; exit 0"
	}
}

func stubArgs(a agent.Agent, home, event string, onlyFailures bool) []string {
	args := []string{"--agent", a.Name, "--home", home}
	if a.Hooks.OmitsEventName {
		args = append(args, "--event", event)
	}
	if onlyFailures {
		args = append(args, failuresFlag)
	}
	return args
}

const (
	// failuresFlag has the stub pass on only a call that failed, and store none.
	failuresFlag = "--failures"
	tryBlock     = "try { "
	callOperator = "& "
	// PowerShell takes curly quotes for straight ones.
	powerShellQuotes = "'‘’‚‛"
)

func quote(sh agent.Shell, path string) string {
	if sh == agent.POSIX {
		// Gemini CLI and Qwen Code expand $NAME in their settings, whatever the quotes.
		return "'" + strings.NewReplacer("'", `'\''`, "$", "$''").Replace(filepath.ToSlash(path)) + "'"
	}
	for mark := range strings.SplitSeq(powerShellQuotes, "") {
		path = strings.ReplaceAll(path, mark, mark+mark)
	}
	return "'" + path + "'"
}

// words returns the program that a hook runs, and its arguments.
func (h Hook) words() []string {
	if h.Args != nil {
		return append([]string{h.Command}, h.Args...)
	}
	return splitWords(h.Command)
}

// pathsIn returns the stub and the home that a command's words name. The stub is
// empty unless it is the program that they begin with.
func pathsIn(words []string) (stub, home string) {
	if len(words) == 0 || programName(words[0]) != "aforesaid-hook" {
		return "", ""
	}
	return filepath.FromSlash(words[0]), homeIn(words)
}

func programName(path string) string {
	return strings.TrimSuffix(path[strings.LastIndexAny(path, `/\`)+1:], ".exe")
}

func homeIn(words []string) (home string) {
	for i, word := range words[1:] {
		if value, ok := strings.CutPrefix(word, "--home="); ok {
			home = value
		} else if words[i] == "--home" {
			home = word
		}
	}
	return filepath.FromSlash(home)
}

// splitWords undoes quoting. It expands nothing.
func splitWords(command string) (words []string) {
	command, isPowerShell := strings.CutPrefix(strings.TrimPrefix(command, tryBlock), callOperator)
	var word []rune
	var openQuote rune
	text := []rune(command + " ")
	for i := 0; i < len(text); i++ {
		switch r := text[i]; {
		case isPowerShell && openQuote != 0 && strings.ContainsRune(powerShellQuotes, r) && text[i+1] == r,
			!isPowerShell && openQuote == 0 && r == '\\':
			i++ // the next character is escaped
			word = append(word, text[i])
		case openQuote != 0 && r == openQuote:
			openQuote = 0
		case openQuote == 0 && (r == '\'' || r == '"'):
			openQuote = r
		case openQuote != 0 || r != ' ' && r != '\t' && r != ';':
			word = append(word, r)
		case len(word) > 0:
			words = append(words, string(word))
			word = nil
		}
	}
	return words
}
