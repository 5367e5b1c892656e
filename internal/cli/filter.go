package cli

import (
	"time"

	"github.com/spf13/cobra"

	"aforesaid/internal/agent"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/text/when"
	"aforesaid/rpc"
)

// filterFlags are the flags that make an rpc.Filter.
type filterFlags struct {
	typed        rpc.Filter
	since, until timeFlag
}

func addFilterFlags(cmd *cobra.Command) *filterFlags {
	f := &filterFlags{}
	cmd.Flags().StringVar(&f.typed.Project, "project", "", "only the project with this `NAME`, or of this folder")
	choiceFlag(cmd, &f.typed.Agent, "agent", "only from the agent with this `NAME`", agent.Names())
	cmd.Flags().StringVar(&f.typed.Branch, "branch", "", "only work on the branch with this `NAME`, in which * stands for any text")
	cmd.Flags().StringVar(&f.typed.File, "file", "", "only work that read or changed the file whose path ends in `PATH`")
	cmd.Flags().StringVar(&f.typed.Commit, "commit", "", "only the work that led to the commit whose hash starts with `HASH`")
	cmd.Flags().StringVar(&f.typed.PullRequest, "pr", "", "only the work that led to the pull request with this `NUMBER` or address")
	cmd.Flags().Var(&f.since, "since", "only from this date (2026-03-14), or this long ago (7d)")
	cmd.Flags().Var(&f.until, "until", "only up to this date, inclusive")
	return f
}

// filter resolves paths from cwd.
func (f *filterFlags) filter(cwd string) rpc.Filter {
	filter := f.typed
	filter.Since, filter.Until = f.since.from, f.until.to
	filter.Project, filter.File = paths.Resolve(cwd, filter.Project), paths.Resolve(cwd, filter.File)
	return filter
}

// timeFlag is a flag that takes a date, a time or an age.
type timeFlag struct {
	text     string
	from, to time.Time
}

func (m *timeFlag) String() string { return m.text }
func (m *timeFlag) Type() string   { return "WHEN" }

func (m *timeFlag) Set(value string) (err error) {
	m.text = value
	m.from, m.to, err = when.Parse(value, time.Now())
	return err
}
