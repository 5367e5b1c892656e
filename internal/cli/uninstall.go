package cli

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"aforesaid/internal/agent"
	"aforesaid/internal/cli/term"
	"aforesaid/internal/install"
)

func uninstallCommand(a *app) *cobra.Command {
	var opts install.Options
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "Remove the hooks, MCP server, service and copied programs",
		Long: `Remove the hooks, the MCP server, the service and the programs that install
copied, and stop the daemon. A settings file that has not been edited since gets
its original bytes back; from any other, only our entries are removed.

Your memory is kept unless you add --purge.`,
		Example: `  aforesaid uninstall
  aforesaid uninstall --agent gemini
  aforesaid uninstall --purge --dry-run`,
		Args: func(cmd *cobra.Command, args []string) error {
			if opts.Purge && opts.OnlyAgents() {
				return errors.New("--purge deletes every agent's memory, so it cannot go with --agent or --project")
			}
			return installArguments(cmd, args, &opts)
		},
	}
	installFlags(cmd, &opts, "only unwire `AGENT`; repeatable", "only unwire the project in `DIR`")
	cmd.Flags().BoolVar(&opts.Purge, "purge", false, "also delete the memory, settings and backups")
	yes := cmd.Flags().BoolP("yes", "y", false, "purge without asking")
	return a.action(a.jsonFlag(cmd), func(c *invocation) error {
		err := resolveProject(&opts)
		if err == nil && opts.Purge {
			err = confirmPurge(c, *yes || opts.DryRun)
		}
		if err != nil {
			return err
		}
		report, err := install.Uninstall(c.ctx, c.daemon, opts)
		if err := c.report(report, err, func() { printUninstall(c, report) }); err != nil {
			return err
		}
		return report.Err()
	})
}

// confirmPurge previews what would be lost, then asks.
func confirmPurge(c *invocation, yes bool) error {
	contents, err := install.ListHome(c.daemon.Home)
	if err != nil || len(contents.Ours) == 0 {
		return err
	}
	if !c.json {
		var names []string
		for _, path := range contents.Ours {
			name, _, _ := strings.Cut(path, string(os.PathSeparator))
			names = append(names, name)
		}
		c.out.Printf("A purge deletes %s (%s) in %s:\n", term.Count(len(contents.Ours), "file"), term.Size(contents.Bytes), term.Path(c.daemon.Home.String()))
		c.out.Block("  ", term.Normal, strings.Join(slices.Compact(names), ", "))
		c.out.Block("", term.Yellow, "For sessions that your agents have since deleted, this is the only copy.")
		c.out.Println()
	}
	return c.confirm("Delete your memory for good?", yes)
}

func printUninstall(c *invocation, r *install.UninstallReport) {
	var rows [][]cell
	row := func(what, path string) {
		rows = append(rows, []cell{{Text: what}, {Text: term.Path(path), Style: term.Dim}})
	}
	for _, file := range slices.Concat(r.Files, r.Skills) {
		printDiff(c, file.Diff)
		if file.Outcome == install.Removed {
			row(agent.Find(file.Agent).Title+" "+describeEntries(file), file.Path)
		}
	}
	if r.Service != "" {
		row("Service", r.Service)
	}
	if r.Stopped {
		row("Running daemon", "")
	}
	for _, path := range r.Programs {
		row("Program", path)
	}
	if r.Purged {
		row("Memory", r.Home)
	}
	switch {
	case len(rows) > 0 && r.DryRun:
		c.out.Heading("Dry run: nothing was changed. This would remove")
	case len(rows) > 0:
		c.out.Heading("Removed")
	case len(r.Errors) == 0:
		c.out.Println("There is nothing to remove.")
	}
	c.out.List(rows)
	for _, note := range r.Notes {
		c.out.Println()
		c.out.Block("", term.Normal, note)
	}
}
