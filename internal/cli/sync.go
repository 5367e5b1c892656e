package cli

import (
	"github.com/spf13/cobra"

	"aforesaid/rpc"
)

func syncCommand(a *app) *cobra.Command {
	return a.clientAction(&cobra.Command{
		Use:   "sync",
		Short: "Wait until everything on disk is searchable",
		Long: `Wait until everything that is on disk now is stored and searchable.

The daemon keeps up by itself, so this is mostly for scripts.`,
		Example: `  aforesaid sync
  aforesaid sync --json | jq .exchanges`,
	}, catchUp(rpc.IngestSync, "Up to date"))
}

func reindexCommand(a *app) *cobra.Command {
	return a.clientAction(&cobra.Command{
		Use:   "reindex",
		Short: "Rebuild the search index",
		Long: `Rebuild the search index from the database.

Nothing is lost and IDs stay the same, even for sessions whose transcripts
are gone. The daemon does this by itself when it finds the index damaged.`,
		Example: "  aforesaid reindex",
	}, catchUp(rpc.IndexRebuild, "Index rebuilt"))
}

// catchUp makes a long call and reports what is stored afterwards.
func catchUp(method rpc.Method[rpc.Empty, rpc.StatusResult], outcome string) func(*invocation) error {
	return func(c *invocation) error {
		status, err := callWithProgress(c, method, rpc.Empty{})
		return c.report(status, err, func() {
			if isEmpty(status) {
				printEmptyHistory(c, status)
			} else {
				c.out.Printf("%s: %s.\n", outcome, totals(status))
			}
			noteWarnings(c, status)
		})
	}
}
