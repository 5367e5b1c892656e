package cli

import (
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/cli/term"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

func handoffCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "handoff [TEXT...]",
		Short: "Show where work here was left, or say so yourself",
		Long: `Print what the next session in this folder will be told: the last session's
goal, state, files, failures and next step, and the latest memories.

With TEXT, or "-" to read standard input, store a handoff of your own. It comes
first until a later session has done some work.`,
		Example: `  aforesaid handoff
  aforesaid handoff --project billing
  aforesaid handoff "Parser done. Next: wire it into cmd/import; TestBigFile still fails."`,
		Args: func(cmd *cobra.Command, _ []string) error { return notBlank(cmd, "project") },
	}
	project := cmd.Flags().String("project", "", "for the project with this `NAME`, or of this folder")
	return a.clientAction(cmd, func(c *invocation) error {
		cwd, err := workingDir()
		if err != nil {
			return err
		}
		params := rpc.HandoffParams{Cwd: cwd, Project: paths.Resolve(cwd, *project)}
		if len(c.args) == 0 {
			return printHandoff(c, params)
		}
		text, err := textOf(c.args)
		if err != nil {
			return err
		}
		stored, err := call(c, rpc.HandoffPut, rpc.HandoffPutParams{Cwd: cwd, Project: params.Project, Text: text})
		return c.report(stored, err, func() {
			c.out.Printf("Stored as %s. The next session in this project starts with it.\n", c.out.Paint(term.Cyan, plain.Line(stored.ID)))
		})
	})
}

// textOf joins the arguments, or reads standard input for "-".
func textOf(args []string) (string, error) {
	if len(args) != 1 || args[0] != "-" {
		return strings.Join(args, " "), nil
	}
	raw, err := io.ReadAll(os.Stdin)
	return disk.Text(raw), err
}

func printHandoff(c *invocation, params rpc.HandoffParams) error {
	if err := awaitImport(c); err != nil {
		return err
	}
	handoff, err := call(c, rpc.HandoffGet, params)
	return c.report(handoff, err, func() {
		if handoff.Text == "" {
			c.out.Println("This folder's project has no history yet.")
		}
		c.out.Block("", term.Normal, handoff.Text)
	})
}
