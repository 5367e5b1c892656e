package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

func (a *app) handoffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "handoff [TEXT...]",
		Short: "Show where work here was left, or say so yourself",
		Long: `Print what the next session in this folder will be told: the last session's
goal, state, files, failures and next step, and the latest memories.

With TEXT, or "-" to read standard input, store a handoff of your own. It comes
first until a later session has done some work.`,
		Example: `  aforesaid handoff
  aforesaid handoff "Parser done. Next: wire it into cmd/import; TestBigFile still fails."`,
	}
	a.jsonFlag(cmd)
	cmd.RunE = a.clientAction(func(ctx context.Context, client *rpc.Client, args []string) error {
		cwd, err := os.Getwd()
		if err != nil {
			return fmt.Errorf("find this folder's project: %w", err)
		}
		if len(args) == 0 {
			return a.printHandoff(ctx, client, cwd)
		}
		text, err := textOf(args)
		if err != nil {
			return err
		}
		stored, err := call(ctx, client, rpc.HandoffPut, rpc.HandoffPutParams{Cwd: cwd, Text: text})
		if err != nil {
			return err
		}
		if a.json {
			return a.out.printJSON(stored)
		}
		fmt.Fprintf(a.out, "Stored as %s. The next session in this project starts with it.\n", a.out.paint(cyan, plain.Line(stored.ID)))
		return nil
	})
	return cmd
}

// textOf joins the arguments, or reads standard input for "-".
func textOf(args []string) (string, error) {
	if len(args) != 1 || args[0] != "-" {
		return strings.Join(args, " "), nil
	}
	raw, err := io.ReadAll(os.Stdin)
	return disk.Text(raw), err
}

func (a *app) printHandoff(ctx context.Context, client *rpc.Client, cwd string) error {
	if _, err := a.awaitImport(ctx, client); err != nil {
		return err
	}
	handoff, err := call(ctx, client, rpc.HandoffGet, rpc.HandoffParams{Cwd: cwd})
	switch {
	case err != nil:
		return err
	case a.json:
		return a.out.printJSON(handoff)
	case handoff.Text == "":
		fmt.Fprintln(a.out, "This folder's project has no history yet.")
	default:
		a.out.block("", normal, handoff.Text)
	}
	return nil
}
