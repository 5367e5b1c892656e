package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"aforesaid/rpc"
)

func (a *app) rpcCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rpc --stdio",
		Short: "Speak JSON-RPC with the daemon, for editors and scripts",
		Long: `Join standard input and output to the daemon's socket, starting the daemon if
need be. Messages are framed with Content-Length, as in the Language Server
Protocol. The method rpc.discover describes all the others.`,
		Example: `  printf 'Content-Length: 26\r\n\r\n{"id":1,"method":"status"}' | aforesaid rpc --stdio`,
		Args:    cobra.NoArgs,
	}
	cmd.Flags().Bool("stdio", false, "use standard input and output")
	reconnect := cmd.Flags().Bool("reconnect", false, "start the daemon only if it crashed, and leave a stopped one stopped")
	cobra.CheckErr(cmd.MarkFlagRequired("stdio"))
	cmd.RunE = a.action(func(ctx context.Context, _ []string) error {
		connect := a.connect
		if *reconnect && !rpc.Crashed(a.home.String()) {
			connect = a.greet
		}
		client, err := connect(ctx)
		if err != nil {
			return err
		}
		_ = client.Close()
		return rpc.Bridge(ctx, a.home.String(), os.Stdin, os.Stdout)
	})
	return cmd
}
