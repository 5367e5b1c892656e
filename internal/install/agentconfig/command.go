package agentconfig

import (
	"path/filepath"
	"runtime"
	"strings"
)

type shell int

const (
	posix shell = iota
	powerShell
	// namedPowerShell has to be asked for in the hook's "shell" key.
	namedPowerShell
)

func (a agent) shell() shell {
	if runtime.GOOS == "windows" {
		return a.windowsShell
	}
	return posix
}

// command spells a call of the stub that succeeds in silence if the stub is
// gone. Gemini CLI would otherwise drop every prompt.
func (a agent) command(sh shell, stub, home, event string) string {
	call := sh.quote(stub) + " --agent " + a.name + " --home " + sh.quote(home)
	if a.namesEvent {
		call += " --event " + event
	}
	if sh == posix {
		return call + " 2>/dev/null || true"
	}
	return powerShellPrefix + call + " } catch {}; exit 0"
}

const (
	powerShellPrefix = "try { & "
	// PowerShell takes curly quotes for straight ones.
	powerShellQuotes = "'‘’‚‛"
)

func (sh shell) quote(path string) string {
	if sh == posix {
		// Gemini CLI and Qwen Code expand $NAME in their settings, whatever the quotes.
		return "'" + strings.NewReplacer("'", `'\''`, "$", "$''").Replace(filepath.ToSlash(path)) + "'"
	}
	for _, quote := range strings.Split(powerShellQuotes, "") {
		path = strings.ReplaceAll(path, quote, quote+quote)
	}
	return "'" + path + "'"
}

// parseCommand returns the stub and the home that a command names. The stub is
// empty unless it is the program that the command begins with.
func parseCommand(command string) (stub, home string) {
	words := splitWords(command)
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
	command, isPowerShell := strings.CutPrefix(command, powerShellPrefix)
	var word []rune
	var open rune
	for text, i := []rune(command+" "), 0; i < len(text); i++ {
		switch r := text[i]; {
		case isPowerShell && open != 0 && strings.ContainsRune(powerShellQuotes, r) && text[i+1] == r,
			!isPowerShell && open == 0 && r == '\\':
			i++
			word = append(word, text[i])
		case open != 0 && r == open:
			open = 0
		case open == 0 && (r == '\'' || r == '"'):
			open = r
		case open != 0 || r != ' ' && r != '\t':
			word = append(word, r)
		case len(word) > 0:
			words, word = append(words, string(word)), nil
		}
	}
	return words
}
