package doctor

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"aforesaid/internal/install"
	"aforesaid/internal/install/agentconfig"
	"aforesaid/internal/mcp"
	"aforesaid/internal/text/plain"
)

// checkServers starts our MCP server as each agent would. Hooks work without
// it, so only one that is registered and broken is a failure.
func (e *exam) checkServers(ctx context.Context, reports []agentconfig.Report) {
	const name = "mcp"
	record, _ := install.Installed(e.Home)
	for _, report := range reports {
		server, reinstall := report.Server, "Run '"+e.installCommand(report)+"'."
		cli, home := server.Paths()
		expected := len(report.Hooks) > 0 && report.OtherHome == "" && !record.NoMCP
		e.about(report.Agent, func() {
			switch {
			case cli == "" && !expected:
			case report.ServerErr != nil:
				e.warn(name, report.ServerErr.Error(), "Correct "+report.ServerFile+". "+reinstall)
			case cli == "" && server.Command != "":
				e.pass(name, "the server in "+report.ServerFile+" is your own command, which was not run")
			case cli == "":
				e.warn(name, "no server in "+report.ServerFile+", so the agent cannot search or save by itself", reinstall)
			case home != "" && !sameFolder(home, e.Home.String()):
				if report.OtherHome == "" {
					e.warn(name, "the server in "+report.ServerFile+" serves another home, "+home, reinstall)
				}
			default:
				if tools, err := proveServer(ctx, server); err != nil {
					e.fail(name, fmt.Sprintf("the server in %s: %v", report.ServerFile, err), reinstall)
				} else {
					e.pass(name, "the server in "+report.ServerFile+" offers "+count(len(tools), "tool"))
				}
			}
		})
	}
}

func proveServer(ctx context.Context, server agentconfig.Server) (tools []string, err error) {
	cli, _ := server.Paths()
	if _, err := os.Stat(cli); err != nil && filepath.IsAbs(cli) {
		return nil, fmt.Errorf("dead path: %s is missing", cli)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, server.Command, server.Args...)
	cmd.Stderr, cmd.WaitDelay = &stderr, time.Second
	if tools, err = mcp.Probe(ctx, cmd); err != nil {
		return nil, fmt.Errorf("it did not start: %s", plain.Cut(plain.Line(cmp.Or(stderr.String(), err.Error())), 300))
	}
	return tools, nil
}
