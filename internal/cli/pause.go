package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

func (a *app) pauseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pause [--project [DIR] | --session ID]",
		Short: "Stop capture and recall until you resume",
		Long: `Stop capture and recall for everything, one project or one session.

What is said during a pause is never stored, not even afterwards, and agents
are given no memories. A pause outlasts restarts. Search goes on working.`,
		Example: `  aforesaid pause
  aforesaid pause --project
  aforesaid pause --project ~/work/billing
  aforesaid pause --session 0b5e7c1d`,
	}
	a.preparePause(cmd, &rpc.PauseParams{}, rpc.CapturePause, "Paused %s.", "Already paused: %s.")
	return cmd
}

func (a *app) resumeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resume [--project [DIR] | --session ID | --all]",
		Short: "End a pause",
		Long: `End the pause that was made with the same flags, or with --all every pause.

What was said during the pause stays out.`,
		Example: `  aforesaid resume
  aforesaid resume --project
  aforesaid resume --all`,
		SuggestFor: []string{"unpause"},
	}
	params := &rpc.PauseParams{}
	cmd.Flags().BoolVar(&params.All, "all", false, "end every pause")
	a.preparePause(cmd, params, rpc.CaptureResume, "Ended the pause of %s.", "There was no pause of %s to end.")
	return cmd
}

func (a *app) preparePause(cmd *cobra.Command, params *rpc.PauseParams, method rpc.Method[rpc.PauseParams, rpc.PauseResult], changed, unchanged string) {
	const here = "."
	cmd.Flags().StringVar(&params.Project, "project", "", "only this folder's project, or the one with that name or `DIR`")
	cmd.Flag("project").NoOptDefVal = here
	cmd.Flags().StringVar(&params.SessionID, "session", "", "only the session whose id is, or starts with, `ID`")
	a.jsonFlag(cmd)
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 1 && params.Project == here { // a flag's optional value arrives as an argument
			params.Project, args = args[0], nil
		}
		if params.Project != "" && params.SessionID != "" || params.All && params.Project+params.SessionID != "" {
			return errors.New("name one project, one session or everything, not several")
		}
		return errors.Join(noArguments(cmd, args), notBlank(cmd, "project", "session"))
	}
	run := func(ctx context.Context, client *rpc.Client, _ []string) (err error) {
		what, known := "everything", true
		if params.Project != "" {
			params.Project, err = findProject(ctx, client, params.Project)
			what = "project " + place(params.Project)
		} else if params.SessionID != "" {
			params.SessionID, known, err = wholeSessionID(ctx, client, params.SessionID)
			what = "session " + plain.Line(params.SessionID)
		}
		if err != nil {
			return err
		}
		result, err := callPatiently(ctx, a, client, method, *params)
		if err != nil {
			return err
		}
		pausing := method == rpc.CapturePause
		if pausing && !known {
			a.note("%s", a.err.paint(yellow, "Nothing is stored for that session yet, so this works only if you gave its whole id."))
		}
		if a.json {
			return a.out.printJSON(result)
		}
		if result.Changed && params.All {
			fmt.Fprintln(a.out, "Ended every pause.")
		} else if result.Changed {
			fmt.Fprintf(a.out, changed+"\n", what)
		} else {
			fmt.Fprintf(a.out, unchanged+"\n", what)
		}
		if len(result.Pauses) > 0 {
			fmt.Fprintln(a.out)
			a.printPauses(result.Pauses)
		}
		return nil
	}
	// A mistake in the settings must not keep anyone from pausing.
	cmd.RunE = a.action(func(ctx context.Context, args []string) error { return a.withClient(ctx, args, run) })
}

// printPauses lists the pauses in force, each with the command that ends it.
func (a *app) printPauses(pauses []rpc.Pause) {
	fmt.Fprintln(a.out, a.out.paint(bold, "Paused"))
	for _, pause := range pauses {
		what, flag := "everything", ""
		if pause.Project != "" {
			what, flag = "project "+plain.Line(pause.Project), " --project="+shellWord(pause.Project)
		} else if pause.SessionID != "" {
			what, flag = "session "+plain.Line(pause.SessionID), " --session="+shellWord(pause.SessionID)
		}
		fmt.Fprintf(a.out, "  %s, since %s; end it with: %s\n", a.out.paint(yellow, what), age(pause.Since, time.Now()), a.commandLine("resume"+flag))
	}
}
