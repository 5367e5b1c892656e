package cli

import (
	"github.com/spf13/cobra"

	"aforesaid/rpc"
)

func (a *app) reindexCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reindex",
		Short: "Rebuild the search index",
		Long: `Rebuild the search index from the database.

Nothing is lost and IDs stay the same, even for sessions whose transcripts
are gone. The daemon does this by itself when it finds the index damaged.`,
		Example: "  aforesaid reindex",
		Args:    noArguments,
		RunE:    a.clientAction(a.catchUp(rpc.IndexRebuild, "Index rebuilt")),
	}
	a.jsonFlag(cmd)
	return cmd
}
