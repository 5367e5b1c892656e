package shell

import (
	"path"
	"slices"
	"strings"

	"aforesaid/internal/text/pattern"
)

// A Commit is one that a command made.
type Commit struct{ Hash, Subject string }

var (
	commitLine  = pattern.Lazy(`^\[(?:detached HEAD|\S+)(?: \([^)]+\))? ([0-9a-f]{7,64})\] (.+)`)
	requestLine = pattern.Lazy(`^https?://[^\s@]+/(?:pull|merge_requests)/\d{1,18}$`)
)

// gitVerb returns a git command's verb and what follows it.
func gitVerb(s *step) (string, []string) {
	if s.program() != "git" {
		return "", nil
	}
	rest := skipFlags(s.args[1:], "-C -c --git-dir --work-tree")
	if len(rest) == 0 {
		return "", nil
	}
	return rest[0], rest[1:]
}

// RewritesHistory reports whether a command may have replaced or dropped commits.
func RewritesHistory(command string) bool {
	steps, _ := parse(command)
	return slices.ContainsFunc(steps, func(s *step) bool {
		verb, rest := gitVerb(s)
		return verb == "rebase" || verb == "pull" && hasFlag(rest, "--rebase") || verb == "reset" && hasFlag(rest, "--soft --hard --mixed HEAD~ HEAD~1 HEAD^")
	})
}

// Commits returns the commits that a command made, as git announced them.
func Commits(command, output string) []Commit {
	if !strings.Contains(command, "git") || !strings.Contains(output, "] ") {
		return nil
	}
	commitsWork := func(s *step) bool {
		verb, _ := gitVerb(s)
		return among(verb, "commit cherry-pick revert merge rebase")
	}
	steps, _ := parse(command)
	if !runs(command, commitsWork, "git commit") || slices.ContainsFunc(steps, makesTrialRepository) {
		return nil
	}
	var commits []Commit
	for _, l := range linesOf(output) {
		if match := commitLine().FindStringSubmatch(l.whole); match != nil {
			commits = append(commits, Commit{Hash: match[1], Subject: match[2]})
		}
	}
	return commits
}

// runs reports whether a command has such a step. One that cannot be parsed, as when
// a long message was cut short in storing, need only have the step's usual words.
func runs(command string, wanted func(*step) bool, words string) bool {
	steps, ok := parse(command)
	return slices.ContainsFunc(steps, wanted) || !ok && strings.Contains(command, words)
}

// makesTrialRepository reports whether a step creates a repository away from where the command began.
func makesTrialRepository(s *step) bool {
	verb, _ := gitVerb(s)
	return verb == "init" && (path.IsAbs(s.dir) || strings.Contains(s.dir, expansion))
}

// SwitchesBranch reports whether a command may have checked out another branch.
func SwitchesBranch(command string) bool {
	steps, _ := parse(command)
	return slices.ContainsFunc(steps, func(s *step) bool {
		verb, rest := gitVerb(s)
		return verb == "switch" || verb == "checkout" && !slices.Contains(rest, "--") || s.program() == "gh" && slices.Contains(s.args, "checkout")
	})
}

// PullRequests returns the addresses of the pull or merge requests that a command opened.
func PullRequests(command, output string) []string {
	if !strings.Contains(command, " create") || !strings.Contains(output, "://") {
		return nil
	}
	opens := func(s *step) bool {
		words := operands(s.args, "-R --repo")
		return among(s.program(), "gh glab") && len(words) > 2 && among(words[1], "pr mr") && words[2] == "create"
	}
	if !runs(command, opens, "gh pr create") {
		return nil
	}
	var requests []string
	previous := ""
	for _, l := range linesOf(output) {
		if requestLine().MatchString(l.whole) && !strings.Contains(previous, "already exists") && !slices.Contains(requests, l.whole) {
			requests = append(requests, l.whole)
		}
		previous = l.whole
	}
	return requests
}
