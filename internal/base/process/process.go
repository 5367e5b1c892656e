// Package process looks at the user's other processes.
package process

import (
	"os"
	"slices"
	"strings"
)

// A Process is a running program.
type Process struct {
	ID, Parent int
	// Args begin with the program's name. They are empty if they could not be read.
	Args []string
}

var shells = []string{"sh", "bash", "dash", "ash", "ksh", "zsh", "fish", "cmd", "powershell", "pwsh"}

// Caller returns the nearest ancestor that is not a shell, or the zero Process.
func Caller() Process {
	const mostShells = 6
	id := os.Getppid()
	for range mostShells {
		p := find(id)
		if len(p.Args) == 0 {
			break
		}
		if !slices.Contains(shells, Name(p.Args[0])) {
			return p
		}
		id = p.Parent
	}
	return Process{}
}

// Program returns the path of what the process runs, with forward slashes.
// For a JavaScript runtime, that is the script.
func (p Process) Program() string {
	for i, arg := range p.Args {
		isRuntime := i == 0 && slices.Contains([]string{"node", "nodejs", "bun"}, Name(arg))
		if !isRuntime && !strings.HasPrefix(arg, "-") {
			return strings.ReplaceAll(arg, `\`, "/")
		}
	}
	return ""
}

// Name returns a program's name, without its folder and extension.
func Name(path string) string {
	name, _, _ := strings.Cut(path[strings.LastIndexAny(path, `/\`)+1:], ".")
	return strings.ToLower(name)
}

// HasArgs reports whether the words of phrase are consecutive arguments.
// "--flag=value" counts as two.
func (p Process) HasArgs(phrase string) bool {
	var args []string
	for _, arg := range p.Args[min(1, len(p.Args)):] {
		if strings.HasPrefix(arg, "-") {
			args = append(args, strings.SplitN(arg, "=", 2)...)
		} else {
			args = append(args, arg)
		}
	}
	want := strings.Fields(phrase)
	for i := range len(args) - len(want) + 1 {
		if slices.Equal(args[i:i+len(want)], want) {
			return true
		}
	}
	return false
}

// IgnoresKeys reports whether the process is known not to read single keys from
// a terminal, as every program with a terminal interface does.
func (p Process) IgnoresKeys() bool { return ignoresKeys(p.ID) }
