package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"aforesaid/internal/base/paths"
	"aforesaid/internal/install"
	"aforesaid/internal/install/agentconfig"
	"aforesaid/internal/launch"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
	"aforesaid/service"
)

type uninstallOptions struct {
	wiringFlags
	purge, yes bool
}

func (o uninstallOptions) onlyHooks() bool { return len(o.agents) > 0 || o.project != "" }

// uninstallReport is the result of uninstall.
type uninstallReport struct {
	DryRun bool         `json:"dry_run"`
	Home   string       `json:"home"`
	Files  []fileReport `json:"files"`
	// Service is the definition that was removed, and Programs the copies.
	Service  string   `json:"service,omitempty"`
	Stopped  bool     `json:"stopped"`
	Programs []string `json:"programs,omitempty"`
	Purged   bool     `json:"purged"`
	// Notes say what is left, and why.
	Notes []string `json:"notes,omitempty"`
	problems
}

func (a *app) uninstallCommand() *cobra.Command {
	var opts uninstallOptions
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
			if opts.purge && opts.onlyHooks() {
				return errors.New("--purge deletes every agent's memory, so it cannot go with --agent or --project")
			}
			return opts.arguments(cmd, args)
		},
		RunE: a.action(func(ctx context.Context, _ []string) error { return a.uninstall(ctx, opts) }),
	}
	opts.register(cmd, "only unwire `AGENT`; repeatable", "only unwire the project in `DIR`")
	cmd.Flags().BoolVar(&opts.purge, "purge", false, "also delete the memory, settings and backups")
	cmd.Flags().BoolVarP(&opts.yes, "yes", "y", false, "purge without asking")
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) uninstall(ctx context.Context, opts uninstallOptions) error {
	project, err := opts.projectDir(false)
	if err != nil {
		return err
	}
	if opts.purge {
		if err := a.approvePurge(opts); err != nil {
			return err
		}
	}
	unlock := func() {}
	if _, installed := install.Installed(a.home); installed && !opts.dryRun {
		if unlock, err = a.lockSetup(ctx); err != nil {
			return err
		}
	}
	r := uninstallReport{DryRun: opts.dryRun, Home: a.home.String(), Files: []fileReport{}}
	for _, change := range agentconfig.Uninstall(a.home, opts.agents, project) {
		file := makeChange(change, opts.dryRun)
		if r.refused(file); file.Outcome != outcomeUnchanged {
			r.Files = append(r.Files, file)
		}
		if change.OtherHome != "" {
			r.Notes = append(r.Notes, fmt.Sprintf("%s keeps entries for another home; to remove them, add --home %s", place(change.File), plain.Line(change.OtherHome)))
		}
	}
	if !opts.onlyHooks() {
		a.removeInstall(ctx, &r)
	}
	unlock()
	// A failed step is retried with the records and backups that a purge would delete.
	if opts.purge && len(r.Errors) == 0 {
		a.purge(&r)
	}
	if _, err := os.Stat(a.home.Path(paths.Database)); err == nil && !r.Purged && !opts.onlyHooks() {
		r.Notes = append(r.Notes, "Your memory is kept in "+place(r.Home)+". Installing again picks it up; uninstall --purge deletes it.")
	}
	if err := a.printUninstall(r); err != nil {
		return err
	}
	return r.failure()
}

// approvePurge previews what would be lost, then asks.
func (a *app) approvePurge(opts uninstallOptions) error {
	contents, err := install.Survey(a.home)
	if err != nil || len(contents.Ours) == 0 {
		return err
	}
	if !a.json {
		var names []string
		for _, path := range contents.Ours {
			name, _, _ := strings.Cut(path, string(os.PathSeparator))
			names = append(names, name)
		}
		fmt.Fprintf(a.out, "A purge deletes %s (%s) in %s:\n", count(len(contents.Ours), "file"), size(contents.Bytes), place(a.home.String()))
		a.out.block("  ", normal, strings.Join(slices.Compact(names), ", "))
		a.out.block("", yellow, "For sessions that your agents have since deleted, this is the only copy.")
		fmt.Fprintln(a.out)
	}
	return a.confirm("Delete your memory for good?", opts.yes || opts.dryRun)
}

func (a *app) purge(r *uninstallReport) {
	visit := install.Purge
	if r.DryRun {
		visit = install.Survey
	}
	contents, err := visit(a.home)
	r.fail(err)
	if r.Purged = err == nil && len(contents.Ours) > 0; len(contents.Foreign) > 0 {
		r.Notes = append(r.Notes, "These stay in "+place(r.Home)+", because they are not ours: "+someOf(contents.Foreign))
	}
}

// removeInstall takes away what starts the daemon before it stops it.
func (a *app) removeInstall(ctx context.Context, r *uninstallReport) {
	if state, _ := service.Status(a.unit()); state.Installed {
		r.Service = state.Definition
	}
	record, installed := install.Installed(a.home)
	other := record.SharedWith(a.home)
	if installed && other != "" {
		r.Notes = append(r.Notes, "The programs stay, because "+place(other.String())+" uses them too.")
	}
	if r.DryRun {
		if r.Stopped = rpc.Running(r.Home); other == "" {
			r.Programs = record.Removable()
		}
		return
	}
	r.fail(launch.DisableOnDemand(r.Home))
	var err error
	r.Stopped, err = a.stopDaemon(ctx)
	r.fail(err)
	if err := service.Uninstall(a.unit()); err != nil {
		r.Service = ""
		r.fail(err)
	}
	if len(r.Errors) > 0 {
		return // the programs are needed to try again
	}
	var inUse []string
	r.Programs, inUse, err = install.RemovePrograms(a.home)
	r.fail(err)
	for _, path := range inUse {
		r.Notes = append(r.Notes, "Delete "+place(path)+" yourself: Windows does not let a program delete itself.")
	}
}

func (a *app) printUninstall(r uninstallReport) error {
	if a.json {
		return a.out.printJSON(r)
	}
	var rows [][]cell
	row := func(what, detail string) { rows = append(rows, []cell{{}, {text: what}, {text: detail, style: dim}}) }
	for _, file := range r.Files {
		if a.printDiff(file.Diff); file.Outcome == outcomeUnwired {
			row(agentconfig.Title(file.Agent)+" "+file.contents(), place(file.Path))
		}
	}
	if r.Service != "" {
		row("Service", place(r.Service))
	}
	if r.Stopped {
		row("Running daemon", "")
	}
	for _, path := range r.Programs {
		row("Program", place(path))
	}
	if r.Purged {
		row("Memory", place(r.Home))
	}
	title := "Removed"
	if r.DryRun {
		title = "Dry run: nothing was changed. This would remove"
	}
	if len(rows) > 0 {
		a.printRows(title, rows)
	} else if len(r.Errors) == 0 {
		fmt.Fprintln(a.out, "There is nothing to remove.")
	}
	for _, note := range r.Notes {
		fmt.Fprintln(a.out)
		a.out.block("", normal, note)
	}
	return nil
}

// someOf names the first few of a list.
func someOf(names []string) string {
	const most = 5
	text := plain.Line(strings.Join(names[:min(most, len(names))], ", "))
	if len(names) > most {
		text += " and " + number(len(names)-most) + " more"
	}
	return text
}
