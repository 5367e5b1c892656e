package ownoutput

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// IsOwnTool reports whether a tool call's output could hold our own stored text:
// a call to our MCP server, or a shell line of which any command prints memories.
func IsOwnTool(tool, command string) bool {
	return strings.Contains(tool, "aforesaid") || linePrints(command, 0)
}

const separators = ";&|()`\n"

// A token is a word or a separator. Quotes end with their line, so that an
// apostrophe in a comment or a here-document hides no later command.
var token = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:"(?:\\.|[^"\\\n])*"|'[^'\n]*'|[^\s` + separators + `])+|[` + separators + `]`)
})

// linePrints reports whether a shell line, nested in depth others, prints our stored text.
func linePrints(line string, depth int) bool {
	const maxDepth = 4
	if mentioned := strings.Contains(line, "aforesaid"); !mentioned || depth > maxDepth {
		return mentioned
	}
	var words []string
	for _, word := range token().FindAllString(strings.ReplaceAll(line, "\\\n", " ")+"\n", -1) {
		if len(word) == 1 && strings.Contains(separators, word) {
			if commandPrints(words, depth) {
				return true
			}
			words = nil
			continue
		}
		// Double quotes do not stop a command substitution.
		if i := strings.IndexAny(word, "(`"); i > 0 && word[0] != '\'' && (word[i] == '`' || strings.Contains(word, "$(")) && linePrints(word[i:], depth+1) {
			return true
		}
		words = append(words, unquote(word))
	}
	return false
}

func unquote(word string) string {
	if n := len(word); n > 1 && word[0] == word[n-1] && (word[0] == '"' || word[0] == '\'') {
		return strings.ReplaceAll(word[1:n-1], `\"`, `"`)
	}
	return strings.Trim(word, `"'`)
}

// launcher reports whether a program or keyword runs the command that follows
// it, and how many operands come between.
func launcher(name string) (operands int, ok bool) {
	switch name {
	case "if", "then", "elif", "else", "while", "until", "do", "!", "{", "time", "command", "exec", "eval", "env", "sudo", "doas",
		"nohup", "nice", "stdbuf", "xargs", "watch", "npx", "sh", "bash", "zsh", "dash", "fish", "pwsh", "powershell", "wsl":
		return 0, true
	case "timeout", "ssh", "cmd":
		return 1, true
	case "docker", "podman":
		return 2, true
	}
	return 0, false
}

// commandPrints is linePrints for one simple command.
func commandPrints(words []string, depth int) bool {
	launched, operands := false, 0
	for i, word := range words {
		name := strings.TrimSuffix(word[strings.LastIndexAny(word, `/\`)+1:], ".exe")
		if launched && strings.Contains(word, " ") && linePrints(word, depth+1) {
			return true
		}
		n, launches := launcher(name)
		switch {
		case strings.Contains(word, "=") || strings.HasPrefix(word, "-") || strings.ContainsAny(word, "<>"):
		case name == "aforesaid-hook":
			return !silenced(words[i:])
		case name == "aforesaid":
			if argumentsPrint(words[i+1:]) {
				return !silenced(words[i:])
			}
			if !launched {
				return false
			}
		case launches:
			launched, operands = true, n
		case name == "go" && i+1 < len(words) && words[i+1] == "run":
			launched, operands = true, 1
		case i > 0 && strings.HasPrefix(words[i-1], "-"): // perhaps the flag's value
		case operands > 0:
			operands--
		default:
			return false
		}
	}
	return false
}

func silenced(words []string) bool {
	line := strings.ReplaceAll(strings.Join(words, " "), "> ", ">")
	return strings.Contains(line, " >/dev/null") || strings.Contains(line, " 1>/dev/null")
}

// argumentsPrint reports whether aforesaid prints stored text when given args.
func argumentsPrint(args []string) bool {
	for i, arg := range args {
		if strings.HasPrefix(arg, "-") || i > 0 && args[i-1] == "--home" {
			continue
		}
		rest := args[i+1:]
		switch arg {
		case "search", "show", "sessions", "handoff", "why", "forget", "rule", "rpc":
			return len(rest) == 0 || rest[0] != "--help" && rest[0] != "-h"
		case "export":
			return slices.Contains(rest, "-") || slices.Contains(rest, "/dev/stdout")
		default:
			// A variable may stand for any command.
			return strings.HasPrefix(arg, "$")
		}
	}
	return false
}
