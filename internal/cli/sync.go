package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"aforesaid/rpc"
)

func (a *app) syncCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sync",
		Short: "Wait until everything on disk is searchable",
		Long: `Wait until everything that is on disk now is stored and searchable.

The daemon keeps up by itself, so this is mostly for scripts.`,
		Example: `  aforesaid sync
  aforesaid sync --json | jq .exchanges`,
		Args: noArguments,
		RunE: a.clientAction(a.catchUp(rpc.IngestSync, "Up to date")),
	}
	a.jsonFlag(cmd)
	return cmd
}

// catchUp makes a long call and reports what is stored afterwards.
func (a *app) catchUp(method rpc.Method[rpc.Empty, rpc.StatusResult], outcome string) clientFunc {
	return func(ctx context.Context, client *rpc.Client, _ []string) error {
		status, err := a.callWithProgress(ctx, client, method)
		if err != nil {
			return err
		}
		if a.json {
			return a.out.printJSON(status)
		}
		if isEmpty(status) {
			a.printEmptyHistory(status)
		} else {
			fmt.Fprintf(a.out, "%s: %s.\n", outcome, totals(status))
		}
		a.noteWarnings(status)
		return nil
	}
}
