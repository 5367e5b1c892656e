package cli

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/install/agentconfig"
	"aforesaid/rpc"
	"aforesaid/service"
)

// What became of a settings file, or in a dry run, what would.
const (
	outcomeWired     = "wired"
	outcomeUnwired   = "unwired"
	outcomeUnchanged = "unchanged"
	outcomeRefused   = "refused"
)

// fileReport is the outcome for one settings file.
type fileReport struct {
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
}

// contents names our entries in the file.
func (r fileReport) contents() string {
	switch {
	case !r.MCP:
		return "hooks"
	case !r.Hooks:
		return "MCP server"
	}
	return "hooks and MCP server"
}

// makeChange applies a change, or in a dry run describes it.
func makeChange(c *agentconfig.Change, dryRun bool) fileReport {
	r := fileReport{Agent: c.Agent, Path: c.File, Outcome: outcomeWired, Hooks: c.Hooks, MCP: c.Server, OtherHome: c.OtherHome}
	if c.Removes() {
		r.Outcome = outcomeUnwired
	}
	if !dryRun {
		r.Backup = c.Apply()
	} else if c.Changed() {
		r.Diff = unifiedDiff(c.File, c.Before, c.After, c.Creates, c.Deletes)
	}
	if c.Err != nil {
		r.Outcome, r.Error = outcomeRefused, c.Err.Error()
	} else if !c.Changed() {
		r.Outcome = outcomeUnchanged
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

// problems are the failures that did not stop a command.
type problems struct {
	Errors []string `json:"errors,omitempty"`
}

func (p *problems) fail(err error) {
	if err != nil {
		p.Errors = append(p.Errors, err.Error())
	}
}

func (p *problems) refused(file fileReport) {
	if file.Error != "" {
		p.Errors = append(p.Errors, file.Error, agentconfig.Title(file.Agent)+"'s file was left untouched. Put it right, then run this again.")
	}
}

func (p *problems) failure() error {
	if len(p.Errors) == 0 {
		return nil
	}
	return errors.New(strings.Join(p.Errors, "\n"))
}

// installReport is the result of install.
type installReport struct {
	DryRun bool   `json:"dry_run"`
	Home   string `json:"home"`
	CLI    string `json:"cli"`
	Stub   string `json:"stub"`
	// Copied are the programs that were written.
	Copied []string `json:"copied,omitempty"`
	// OnPath says whether a shell finds CLI by name.
	OnPath      bool              `json:"on_path"`
	Service     service.State     `json:"service"`
	ServiceDiff string            `json:"service_diff,omitempty"`
	OnDemand    bool              `json:"on_demand"`
	NoService   bool              `json:"-"`
	Agents      []agentReport     `json:"agents"`
	Status      *rpc.StatusResult `json:"status,omitempty"`
	problems
}

type agentReport struct {
	Agent    string       `json:"agent"`
	Present  bool         `json:"present"`
	HasHooks bool         `json:"has_hooks"`
	Selected bool         `json:"selected"`
	Files    []fileReport `json:"files,omitempty"`
	Sessions int          `json:"sessions"`
	// Advice is what the user must still do.
	Advice string `json:"advice,omitempty"`
}

// addAgents makes the changes, unless this is a dry run.
func (r *installReport) addAgents(selected []string, changes []*agentconfig.Change) {
	for _, name := range agentconfig.Agents() {
		agent := agentReport{
			Agent: name, Present: agentconfig.Present(name), HasHooks: agentconfig.HasHooks(name),
			Selected: len(selected) == 0 || slices.Contains(selected, name),
		}
		for _, change := range changes {
			if change.Agent != name {
				continue
			}
			file := makeChange(change, r.DryRun)
			r.refused(file)
			if agent.Files = append(agent.Files, file); file.Hooks && file.Outcome == outcomeWired || file.OtherHome == "" && change.AwaitsTrust() {
				agent.Advice = agentconfig.Advice(name)
			}
		}
		r.Agents = append(r.Agents, agent)
	}
}

func (r *installReport) addHistory(status rpc.StatusResult, sessions []rpc.Session) {
	r.Status = &status
	for i := range r.Agents {
		for _, session := range sessions {
			if session.Agent == r.Agents[i].Agent {
				r.Agents[i].Sessions++
			}
		}
	}
}

// outOfReach reports whether a service is kept whose manager this shell cannot ask.
func (r installReport) outOfReach() bool {
	return !r.NoService && r.Service.Installed && r.Service.Manager == ""
}

func (r *installReport) previewService(noService bool) {
	spec := service.Spec{Executable: r.CLI, Home: r.Home}
	r.Service, _ = service.Status(spec) // a manager that cannot be asked counts as none
	r.NoService, r.OnDemand = noService, noService || r.Service.Manager == ""
	old, readErr := os.ReadFile(r.Service.Definition)
	if noService {
		r.ServiceDiff = unifiedDiff(r.Service.Definition, old, nil, false, true)
	}
	if r.OnDemand {
		return
	}
	path, text, err := service.Definition(spec)
	r.fail(err)
	r.ServiceDiff = unifiedDiff(path, old, []byte(text), readErr != nil, false)
}
