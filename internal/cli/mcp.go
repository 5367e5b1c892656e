package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"aforesaid/internal/config"
	"aforesaid/internal/install/agentconfig"
	"aforesaid/internal/mcp"
	"aforesaid/rpc"
)

func (a *app) mcpCommands() []*cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the memory to an agent as MCP tools",
		Long: `Speak the Model Context Protocol on standard input and output, with four
tools: recall, get, remember and handoff.

An agent runs this, not you. install registers it with the agents it knows; any
other MCP client needs only the command.`,
		Example: `  claude mcp add --scope user aforesaid -- aforesaid mcp`,
		Args:    noArguments,
	}
	plugin := cmd.Flags().Bool("plugin", false, "offer no tools where install has registered them with Claude Code")
	cobra.CheckErr(cmd.Flags().MarkHidden("plugin"))
	cmd.RunE = a.action(func(ctx context.Context, _ []string) error {
		dir, _ := os.Getwd() // the agent's roots may name one
		if a.out.width > 0 {
			a.note("Waiting for an MCP client on standard input. '%s' registers this with your agents.", a.commandLine("install"))
		}
		return mcp.Serve(ctx, mcp.Options{
			In: os.Stdin, Out: os.Stdout, Dir: dir, SessionID: os.Getenv("CLAUDE_CODE_SESSION_ID"),
			WithDaemon: a.withDaemon, Command: a.commandLine, NoTools: *plugin && agentconfig.HasServer("claude", dir),
		})
	})
	return []*cobra.Command{cmd}
}

// withDaemon is clientAction for one call of a tool.
func (a *app) withDaemon(ctx context.Context, work func(context.Context, *rpc.Client) error) error {
	if _, err := config.Load(a.home); err != nil {
		return err
	}
	return a.withClient(ctx, nil, func(ctx context.Context, client *rpc.Client, _ []string) error { return work(ctx, client) })
}
