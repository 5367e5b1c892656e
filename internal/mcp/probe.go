package mcp

import (
	"context"
	"os/exec"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"aforesaid/internal/base/version"
)

// Probe starts a server as an agent would, and returns the names of its tools.
func Probe(ctx context.Context, cmd *exec.Cmd) (tools []string, err error) {
	client := sdk.NewClient(&sdk.Implementation{Name: Name + " doctor", Version: version.String()}, nil)
	session, err := client.Connect(ctx, &sdk.CommandTransport{Command: cmd}, nil)
	if err != nil {
		return nil, err
	}
	defer func() { _ = session.Close() }()
	list, err := session.ListTools(ctx, nil)
	if err != nil {
		return nil, err
	}
	for _, tool := range list.Tools {
		tools = append(tools, tool.Name)
	}
	return tools, nil
}
