package install

import (
	"errors"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/install/agentconfig"
)

// What became of our entries in a settings file, or in a dry run, what would.
const (
	Added     = "wired"
	Removed   = "unwired"
	Unchanged = "unchanged"
	Refused   = "refused"
)

// FileReport is the outcome for one settings file.
type FileReport struct {
	Agent   string `json:"agent"`
	Path    string `json:"path"`
	Outcome string `json:"outcome"`
	// Hooks and MCP say which of our entries the file is for.
	Hooks  bool   `json:"hooks"`
	MCP    bool   `json:"mcp"`
	Backup string `json:"backup,omitempty"`
	Diff   string `json:"diff,omitempty"`
	Error  string `json:"error,omitempty"`
	// OtherHome is the home whose entries were left in the file.
	OtherHome string `json:"other_home,omitempty"`
	// Allowed are the permission rules in the file that we added.
	Allowed []string `json:"allowed,omitempty"`
}

// Problems are the failures that did not stop a command.
type Problems struct {
	Errors []string `json:"errors,omitempty"`
}

// Err is nil if there were none.
func (p *Problems) Err() error {
	if len(p.Errors) == 0 {
		return nil
	}
	return errors.New(strings.Join(p.Errors, "\n"))
}

func (p *Problems) addError(err error) {
	if err != nil {
		p.Errors = append(p.Errors, err.Error())
	}
}

// makeChange applies a change, or in a dry run describes it.
func makeChange(c *agentconfig.Change, dryRun bool, problems *Problems) FileReport {
	r := FileReport{Agent: c.Agent.Name, Path: c.File, Outcome: Added, Hooks: c.Hooks, MCP: c.Server, OtherHome: c.OtherHome}
	if !dryRun {
		r.Backup = c.Apply()
	} else if c.Changed() {
		r.Diff = unifiedDiff(c.File, c.Before, c.After, c.Creates, c.Deletes)
	}
	r.Allowed = c.Allowed()
	switch {
	case c.Err != nil:
		r.Outcome, r.Error = Refused, c.Err.Error()
		problems.Errors = append(problems.Errors, r.Error, c.Agent.Title+"'s file was left untouched. Put it right, then run this again.")
	case !c.Changed():
		r.Outcome = Unchanged
	case c.Removes:
		r.Outcome = Removed
	}
	return r
}

func unifiedDiff(path string, before, after []byte, creates, deletes bool) string {
	from, to := path, path
	if creates {
		from = "/dev/null"
	}
	if deletes {
		to = "/dev/null"
	}
	return udiff.Unified(from, to, disk.Text(before), disk.Text(after))
}
