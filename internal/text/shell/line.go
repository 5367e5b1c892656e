package shell

import (
	"fmt"
	"runtime"
	"strings"

	"aforesaid/internal/text/plain"
)

// Line writes a command for a person to paste into this system's shell. It runs
// argv in an absolute folder, unless that is empty, and is safe to print.
func Line(folder string, argv []string) string {
	if runtime.GOOS == "windows" {
		return lineWith("Set-Location -ErrorAction Stop -LiteralPath %s; ", powerShellWord, folder, argv)
	}
	return lineWith("cd %s && ", unixWord, folder, argv)
}

func lineWith(changeFolder string, quote func(string) string, folder string, argv []string) (text string) {
	if folder != "" {
		text = fmt.Sprintf(changeFolder, quote(folder))
	}
	for _, arg := range argv {
		text += quote(arg) + " "
	}
	return strings.TrimSuffix(text, " ")
}

func needsQuotes(word string) bool {
	return word == "" || strings.Trim(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./") != ""
}

// unixWord suits fish too, which reads a backslash even within single quotes.
// A shell that lacks $'…' gets the wrong word for a control character, but runs nothing.
func unixWord(word string) string {
	if !needsQuotes(word) {
		return word
	}
	var quoted strings.Builder
	for _, r := range word {
		switch {
		case r == '\'' || r == '\\':
			fmt.Fprintf(&quoted, `'\%c'`, r)
		case r < ' ' || plain.IsControl(r):
			for _, b := range []byte(string(r)) {
				fmt.Fprintf(&quoted, `'$'\%03o''`, b)
			}
		default:
			quoted.WriteRune(r)
		}
	}
	return "'" + quoted.String() + "'"
}

// PowerShell takes curly quotes for straight ones.
func powerShellWord(word string) string {
	if !needsQuotes(word) {
		return word
	}
	var quoted strings.Builder
	for _, r := range word {
		if strings.ContainsRune("'‘’‚‛", r) {
			quoted.WriteRune(r)
		} else if r < ' ' || plain.IsControl(r) {
			r = '?'
		}
		quoted.WriteRune(r)
	}
	return "'" + quoted.String() + "'"
}
