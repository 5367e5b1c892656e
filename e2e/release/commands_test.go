package release

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// completions returns what a shell would offer for the last argument.
func (u *user) completions(command string, args ...string) (words []string) {
	u.t.Helper()
	for line := range strings.Lines(u.run("__complete "+command, args...)) {
		if !strings.HasPrefix(line, ":") {
			words = append(words, strings.Fields(line)[0])
		}
	}
	return words
}

// commands returns a command and all that are below it. The root is "".
func (u *user) commands(command string) []string {
	all := []string{command}
	if strings.Contains(u.run(command, "--help"), command+" [command]\n") && command != "help" {
		for _, name := range u.completions(command, "") {
			all = append(all, u.commands(strings.TrimSpace(command+" "+name))...)
		}
	}
	return all
}

// parse says how a command takes a flag. With --help first, the command does not run.
func (u *user) parse(command, flag string) string {
	result := u.Run(append(strings.Fields(command), "--help", flag)...)
	switch {
	case result.Code == 0:
		return "is accepted"
	case strings.Contains(result.Stderr, "needs an argument"):
		return "takes a value"
	}
	return "is refused"
}

var flagDefault = regexp.MustCompile(`(--\S+) .*\(default (\w+)\)`)

func checkCommands(t *testing.T, old release) {
	before, now := old.newUser(t), newUser(t)
	var hidden []string
	for _, match := range old.find(t, ".go", `MarkHidden\("(.+?)"\)`) {
		hidden = append(hidden, "--"+match[1])
	}
	was, is := facts{}, facts{}
	for _, command := range before.commands("") {
		flags := slices.Concat(before.completions(command, "-"), hidden)
		for len(flags) > 0 {
			flag := flags[0]
			flags = flags[1:]
			taken := before.parse(command, flag)
			if taken == "is refused" {
				continue
			}
			was[command+" "+flag+" "+taken] = true
			is[command+" "+flag+" "+now.parse(command, flag)] = true
			if taken == "takes a value" {
				for _, value := range before.completions(command, flag, "") {
					flags = append(flags, flag+"="+value)
				}
			}
		}
		before.addHelp(was, command)
		now.addHelp(is, command)
	}
	wantFacts(t, was, is)
}

// addHelp adds that a command exists, and the defaults of its flags.
func (u *user) addHelp(f facts, command string) {
	// An unknown subcommand gets the help of its parent.
	help := u.Run(append(strings.Fields(command), "--help")...).Stdout
	f[command+" is a command"] = strings.Contains(help, "Usage:\n  aforesaid "+command)
	for _, match := range flagDefault.FindAllStringSubmatch(help, -1) {
		f[command+" "+match[1]+" defaults to "+match[2]] = true
	}
}

// The stub has no help and always succeeds, but prints its version only if it knows all the flags.
func checkStubFlags(t *testing.T, old release) {
	before, now := old.newUser(t), newUser(t)
	was, is := facts{}, facts{}
	for _, match := range old.find(t, ".go", `flags\.\w+\([^"\n]*"([\w-]+)"`) {
		flag := "--" + match[1]
		if before.pipe("", before.Hook, flag+"=true", "--version") != "" {
			was[flag], is[flag] = true, now.pipe("", now.Hook, flag+"=true", "--version") != ""
		}
	}
	wantFacts(t, was, is)
}
