package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/cli/term"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

func projectMoveCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "move PROJECT [NEW_DIR]",
		Short: "Give a project's history a new folder, name or workspace",
		Long: `Tell aforesaid that a project now lives in NEW_DIR, or rename it.

No files are moved. History that NEW_DIR has already is merged in, which
cannot be undone. The old folder goes on leading to the project.`,
		Example: `  aforesaid project move ~/old/billing ~/work/billing
  aforesaid project move billing --name invoices --workspace acme`,
		SuggestFor: []string{"mv", "rename", "merge"},
	}
	var params rpc.MoveParams
	cmd.Flags().StringVar(&params.Name, "name", "", "call it `NAME`")
	cmd.Flags().StringVar(&params.Workspace, "workspace", "", "put it in the workspace with this `NAME`")
	flags := consentFlags(cmd)
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) == 0 || len(args) > 2 || slices.Contains(args, ""):
			return errors.New("move needs a project, and at most one new folder")
		case len(args) == 1 && params.Name+params.Workspace == "":
			return errors.New("move needs a new folder, --name or --workspace")
		}
		return notBlank(cmd, "name", "workspace")
	}
	return a.clientAction(cmd, func(c *invocation) (err error) {
		if params.Project, err = findStoredProject(c, c.args[0]); err == nil && len(c.args) == 2 {
			params.To, err = absolute(c.args[1])
		}
		if err != nil {
			return err
		}
		return moveProject(c, params, *flags)
	})
}

// findStoredProject is findProject once all that is on disk has been read.
func findStoredProject(c *invocation, arg string) (string, error) {
	if _, err := callWithProgress(c, rpc.IngestSync, rpc.Empty{}); err != nil {
		return "", err
	}
	return findProject(c, arg)
}

func moveProject(c *invocation, params rpc.MoveParams, flags consent) error {
	preview, err := callWithProgress(c, rpc.ProjectMove, params)
	if err != nil {
		return err
	}
	goAhead, err := c.propose(flags, preview, "Move the project?", func(out *term.Screen) {
		out.Println("From:   ", describeProject(preview.Before))
		if preview.Merged != nil {
			out.Println("Merging:", describeProject(*preview.Merged))
		}
		out.Println("To:     ", describeProject(preview.After))
		for _, remote := range remotesHere(c) {
			if team := remote.Team; team != nil && preview.Merged != nil && (team.Project == preview.Before.Name || team.Project == preview.Merged.Name) {
				out.Println(out.Paint(term.Yellow, "Both will then be shared with the team at the remote "+remote.Name+"."))
			}
		}
		if params.To != "" && !disk.IsDir(params.To) {
			out.Println(out.Paint(term.Yellow, term.Path(params.To)+" is not a folder at present; no files will be moved there."))
		}
	})
	if !goAhead || err != nil {
		return err
	}
	params.Project = preview.Before.ID
	params.Confirm = true
	moved, err := callWithProgress(c, rpc.ProjectMove, params)
	return c.report(moved, err, func() { c.out.Println("Moved.") })
}

func describeProject(p rpc.Project) string {
	return fmt.Sprintf("%s in workspace %s, at %s (%s)", plain.Line(p.Name), plain.Line(p.Workspace), term.Path(p.Root), projectTotals(p))
}

func projectPurgeCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "purge PROJECT",
		Short: "Erase a project's history for good",
		Long: `Erase all that is stored for a project, and never read its past again.

New work there is still captured. To stop that too, put enabled = false in
its .aforesaid.toml, or run 'aforesaid pause --project'.

` + notErased,
		Example: `  aforesaid project purge billing --dry-run
  aforesaid project purge ~/clients/acme --yes`,
		SuggestFor: []string{"delete", "erase", "forget", "remove", "rm"},
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" {
				return errors.New("purge needs one project: a name, an id or a folder")
			}
			return nil
		},
	}
	flags := consentFlags(cmd)
	return a.clientAction(cmd, func(c *invocation) error { return purgeProject(c, *flags) })
}

func purgeProject(c *invocation, flags consent) error {
	name, err := findStoredProject(c, c.args[0])
	if err != nil {
		return err
	}
	preview, err := callWithProgress(c, rpc.ProjectPurge, rpc.PurgeParams{Project: name})
	if err != nil {
		return err
	}
	if preview.Project == nil {
		return fmt.Errorf("the daemon did not say which project %q is; nothing was changed", name)
	}
	project := *preview.Project
	goAhead, err := c.propose(flags, preview, "Erase the whole history of "+plain.Line(project.Name)+" for good?", func(out *term.Screen) {
		out.Println("Project", describeProject(project))
		printErasure(out, preview)
	})
	if !goAhead || err != nil {
		return err
	}
	erased, err := callWithProgress(c, rpc.ProjectPurge, rpc.PurgeParams{Project: project.ID, Confirm: true})
	return reportErasure(c, erased, err)
}
