package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"aforesaid/internal/cli/term"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

func pauseCommand(a *app) *cobra.Command {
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
	return pauseAction(a, cmd, &rpc.PauseParams{}, rpc.CapturePause, "Paused %s.", "Already paused: %s.")
}

func resumeCommand(a *app) *cobra.Command {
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
	return pauseAction(a, cmd, params, rpc.CaptureResume, "Ended the pause of %s.", "There was no pause of %s to end.")
}

// pauseAction completes pause or resume. changed and unchanged are the formats of its two outcomes.
func pauseAction(a *app, cmd *cobra.Command, params *rpc.PauseParams, method rpc.Method[rpc.PauseParams, rpc.PauseResult], changed, unchanged string) *cobra.Command {
	const here = "."
	cmd.Flags().StringVar(&params.Project, "project", "", "only this folder's project, or the one with that name or `DIR`")
	cmd.Flag("project").NoOptDefVal = here
	cmd.Flags().StringVar(&params.SessionID, "session", "", "only the session whose id is, or starts with, `ID`")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 1 && params.Project == here { // a flag's optional value arrives as an argument
			params.Project = args[0]
			args = nil
		}
		if params.Project != "" && params.SessionID != "" || params.All && params.Project+params.SessionID != "" {
			return errors.New("name one project, one session or everything, not several")
		}
		return errors.Join(noArguments(cmd, args), notBlank(cmd, "project", "session"))
	}
	// A mistake in the settings must not keep anyone from pausing.
	return a.lenientAction(cmd, func(c *invocation) (err error) {
		what := "everything"
		known := true
		if params.Project != "" {
			params.Project, err = findProject(c, params.Project)
			what = "project " + term.Path(params.Project)
		} else if params.SessionID != "" {
			params.SessionID, known, err = wholeSessionID(c, params.SessionID)
			what = "session " + plain.Line(params.SessionID)
		}
		if err != nil {
			return err
		}
		result, err := callWithProgress(c, method, *params)
		if err == nil && method == rpc.CapturePause && !known {
			c.warn("Nothing is stored for that session yet, so this works only if you gave its whole id.")
		}
		return c.report(result, err, func() {
			if result.Changed && params.All {
				c.out.Println("Ended every pause.")
			} else if result.Changed {
				c.out.Printf(changed+"\n", what)
			} else {
				c.out.Printf(unchanged+"\n", what)
			}
			printPauses(c, result.Pauses)
		})
	})
}

// printPauses lists the pauses in force, each with the command that ends it.
func printPauses(c *invocation, pauses []rpc.Pause) {
	if len(pauses) > 0 {
		printSection(c, "Paused")
	}
	for _, pause := range pauses {
		what, flag := "everything", ""
		if pause.Project != "" {
			what, flag = "project "+plain.Line(pause.Project), " --project="+shellWord(pause.Project)
		} else if pause.SessionID != "" {
			what, flag = "session "+plain.Line(pause.SessionID), " --session="+shellWord(pause.SessionID)
		}
		c.out.Printf("  %s, since %s; end it with: %s\n", c.out.Paint(term.Yellow, what), term.Age(pause.Since, time.Now()), c.commandLine("resume"+flag))
	}
}
