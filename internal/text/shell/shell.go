// Package shell reads an agent's shell commands and their output.
package shell

// Outcome is how a command ended.
type Outcome int

// The outcomes.
const (
	Unknown Outcome = iota
	Passed
	Failed
)

// Check is a test, build or lint command.
type Check struct {
	Text, Key, Tool string
	Whole           bool
}

// Commit is a commit that a command made.
type Commit struct{ Hash, Subject, Branch string }

// PullRequest is a pull request that a command opened.
type PullRequest struct {
	Number int
	URL    string
}

func Judge(_, _ string, exitedBadly bool) Outcome {
	if exitedBadly {
		return Failed
	}
	return Passed
}
func Checks(string) []Check                  { return nil }
func FailureLine(string) string              { return "" }
func Files(string) (read, written []string)  { return nil, nil }
func OnlyLooks(string) bool                  { return false }
func Commits(_, _ string) []Commit           { return nil }
func PullRequests(_, _ string) []PullRequest { return nil }
