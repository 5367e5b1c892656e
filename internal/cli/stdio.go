package cli

import (
	"os"

	"github.com/spf13/cobra"

	"aforesaid/internal/agent"
	"aforesaid/internal/install/agentconfig"
	"aforesaid/internal/mcp"
	"aforesaid/rpc"
)

func mcpCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the memory to an agent as MCP tools",
		Long: `Speak the Model Context Protocol on standard input and output, with four
tools: recall, get, remember and handoff.

An agent runs this, not you. install registers it with the agents it knows; any
other MCP client needs only the command.`,
		Example: `  claude mcp add --scope user aforesaid -- aforesaid mcp`,
	}
	plugin := cmd.Flags().Bool("plugin", false, "offer no tools where install has registered them with Claude Code")
	cobra.CheckErr(cmd.Flags().MarkHidden("plugin"))
	return a.action(cmd, func(c *invocation) error {
		dir, _ := os.Getwd() // the agent's roots may name one
		if c.out.Width > 0 {
			c.note("Waiting for an MCP client on standard input. '%s' registers this with your agents.", c.commandLine("install"))
		}
		return mcp.Serve(c.ctx, mcp.Options{
			In: os.Stdin, Out: os.Stdout, Dir: dir, SessionID: os.Getenv("CLAUDE_CODE_SESSION_ID"),
			Daemon: c.daemon, NoTools: *plugin && agentconfig.HasServer(agent.Claude, dir),
		})
	})
}

func rpcCommand(a *app) *cobra.Command {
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
	return a.action(cmd, func(c *invocation) error {
		connect := c.daemon.Connect
		if *reconnect && !rpc.Crashed(c.daemon.Home.String()) {
			connect = c.daemon.Dial
		}
		client, err := connect(c.ctx)
		if err != nil {
			return err
		}
		_ = client.Close()
		return rpc.Bridge(c.ctx, c.daemon.Home.String(), os.Stdin, os.Stdout)
	})
}
