package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

func (a *app) projectMoveCommand() *cobra.Command {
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
	agreed := a.consentFlags(cmd)
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) == 0 || len(args) > 2 || slices.Contains(args, ""):
			return errors.New("move needs a project, and at most one new folder")
		case len(args) == 1 && params.Name+params.Workspace == "":
			return errors.New("move needs a new folder, --name or --workspace")
		}
		return notBlank(cmd, "name", "workspace")
	}
	cmd.RunE = a.clientAction(func(ctx context.Context, client *rpc.Client, args []string) (err error) {
		if params.Project, err = a.findStoredProject(ctx, client, args[0]); err == nil && len(args) == 2 {
			params.To, err = folderPath(args[1])
		}
		if err != nil {
			return err
		}
		return a.moveProject(ctx, client, params, *agreed)
	})
	return cmd
}

// findStoredProject is findProject once all that is on disk has been read.
func (a *app) findStoredProject(ctx context.Context, client *rpc.Client, arg string) (string, error) {
	if _, err := a.callWithProgress(ctx, client, rpc.IngestSync); err != nil {
		return "", err
	}
	return findProject(ctx, client, arg)
}

func (a *app) moveProject(ctx context.Context, client *rpc.Client, params rpc.MoveParams, agreed consent) error {
	preview, err := callPatiently(ctx, a, client, rpc.ProjectMove, params)
	if err != nil {
		return err
	}
	goAhead, err := a.propose(agreed, preview, "Move the project?", func(to *app) {
		fmt.Fprintln(to.out, "From:   ", describeProject(preview.Before))
		if preview.Merged != nil {
			fmt.Fprintln(to.out, "Merging:", describeProject(*preview.Merged))
		}
		fmt.Fprintln(to.out, "To:     ", describeProject(preview.After))
		if params.To != "" && !isFolder(params.To) {
			fmt.Fprintln(to.out, to.out.paint(yellow, place(params.To)+" is not a folder at present; no files will be moved there."))
		}
	})
	if !goAhead || err != nil {
		return err
	}
	params.Project, params.Confirm = preview.Before.ID, true
	moved, err := callPatiently(ctx, a, client, rpc.ProjectMove, params)
	if err != nil {
		return err
	}
	if a.json {
		return a.out.printJSON(moved)
	}
	fmt.Fprintln(a.out, "Moved.")
	return nil
}

func describeProject(p rpc.Project) string {
	return fmt.Sprintf("%s in workspace %s, at %s (%s)", plain.Line(p.Name), plain.Line(p.Workspace), place(p.Root), holdings(p))
}

func (a *app) projectPurgeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "purge PROJECT",
		Short: "Erase a project's history for good",
		Long: `Erase all that is stored for a project, and never read its past again.

New work there is still captured. To stop that too, put enabled = false in
its .aforesaid.toml, or run 'aforesaid pause --project'.

` + beyondReach,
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
	agreed := a.consentFlags(cmd)
	cmd.RunE = a.clientAction(func(ctx context.Context, client *rpc.Client, args []string) error {
		return a.purgeProject(ctx, client, args[0], *agreed)
	})
	return cmd
}

func (a *app) purgeProject(ctx context.Context, client *rpc.Client, arg string, agreed consent) error {
	name, err := a.findStoredProject(ctx, client, arg)
	if err != nil {
		return err
	}
	preview, err := callPatiently(ctx, a, client, rpc.ProjectPurge, rpc.PurgeParams{Project: name})
	if err != nil {
		return err
	}
	if preview.Project == nil {
		return fmt.Errorf("the daemon did not say which project %q is; nothing was changed", name)
	}
	project := *preview.Project
	goAhead, err := a.propose(agreed, preview, "Erase the whole history of "+plain.Line(project.Name)+" for good?", func(to *app) {
		fmt.Fprintln(to.out, "Project", describeProject(project))
		to.printErasure(preview)
	})
	if !goAhead || err != nil {
		return err
	}
	erased, err := callPatiently(ctx, a, client, rpc.ProjectPurge, rpc.PurgeParams{Project: project.ID, Confirm: true})
	return a.reportErasure(erased, err)
}
