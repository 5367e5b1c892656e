package doctor

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"time"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/install"
	"aforesaid/internal/install/agentconfig"
	"aforesaid/internal/launch/control"
	"aforesaid/internal/mcp"
)

// checkServers starts our MCP server as each agent would. Hooks work without
// it, so only one that is registered and broken is a failure.
func (c *checker) checkServers(ctx context.Context, reports []agentconfig.Report) {
	const name = "mcp"
	record, _ := install.ReadRecord(c.Home)
	for _, report := range reports {
		server := report.Server
		reinstall := "Run '" + c.installCommand(report) + "'."
		cli, home := server.Paths()
		expected := len(report.Hooks) > 0 && report.OtherHome == "" && !record.NoMCP && report.Agent.TakesServers()
		c.forAgent(report.Agent.Name, func() {
			switch {
			case cli == "" && !expected:
			case report.ServerErr != nil:
				c.warn(name, report.ServerErr.Error(), "Correct "+report.ServerFile+". "+reinstall)
			case cli == "" && server.Command != "":
				c.pass(name, "the server in "+report.ServerFile+" is your own command, which was not run")
			case cli == "":
				c.warn(name, "no server in "+report.ServerFile+", so the agent cannot search or save by itself", reinstall)
			case home != "" && !disk.Same(home, c.Home.String()):
				if report.OtherHome == "" {
					c.warn(name, "the server in "+report.ServerFile+" serves another home, "+home, reinstall)
				}
			default:
				if tools, err := probeServer(ctx, server); err != nil {
					c.fail(name, fmt.Sprintf("the server in %s: %v", report.ServerFile, err), reinstall)
				} else {
					c.pass(name, "the server in "+report.ServerFile+" offers "+count(len(tools), "tool"))
				}
			}
		})
	}
}

func probeServer(ctx context.Context, server agentconfig.Server) (tools []string, err error) {
	cli, _ := server.Paths()
	if err := checkProgram(cli); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, control.Timeout)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, server.Command, server.Args...)
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second
	if tools, err = mcp.Probe(ctx, cmd); err != nil {
		return nil, fmt.Errorf("it did not start: %s", failureReason(&stderr, err))
	}
	return tools, nil
}
