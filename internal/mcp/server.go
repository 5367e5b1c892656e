// Package mcp offers the memory to an agent as Model Context Protocol tools.
// It is a client of the daemon, and keeps nothing between calls.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"aforesaid/internal/base/version"
	"aforesaid/internal/config"
	"aforesaid/internal/launch/control"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

const (
	// Name is the server's, and so a part of each tool's name in an agent.
	Name = "aforesaid"

	instructions = "Memory of the user's earlier sessions with any coding agent. " +
		"Use recall when they refer to past work, or before you redo an investigation. Sessions are recorded without your help."

	// callTimeout is within the minute that agents give a tool.
	callTimeout   = 45 * time.Second
	maxErrorBytes = 1000
)

// Options connect a server to its agent and its daemon.
type Options struct {
	In  io.ReadCloser
	Out io.WriteCloser
	// Dir is the folder that the agent started the server in.
	Dir string
	// SessionID is the agent's, if it gave one at the start.
	SessionID string
	// Daemon gets a new connection for each call, so that its restarts go unnoticed.
	Daemon control.Daemon
	// NoTools is for a server whose agent has another.
	NoTools bool
}

type server struct {
	Options
	// rootsFailed is set once the agent has failed to list its roots.
	rootsFailed atomic.Bool
}

// Serve answers one agent until it hangs up.
func Serve(ctx context.Context, opts Options) error {
	settings := &sdk.ServerOptions{Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}}}
	if !opts.NoTools {
		settings.Instructions = instructions
	}
	mcpServer := sdk.NewServer(&sdk.Implementation{Name: Name, Version: version.String()}, settings)
	if !opts.NoTools {
		(&server{Options: opts}).addTools(mcpServer)
	}
	mcpServer.AddReceivingMiddleware(tidyArguments)
	if err := mcpServer.Run(ctx, &drainingTransport{Transport: &sdk.IOTransport{Reader: opts.In, Writer: opts.Out}}); err != nil {
		return fmt.Errorf("the MCP connection broke: %w; a client must send one JSON-RPC message a line", err)
	}
	return nil
}

// A toolCall is one call of a tool, in a project where capture is on.
type toolCall struct {
	*server
	client *rpc.Client
	dir    string
	// agent is the first word of the client's name, and session is empty if unknown.
	agent, session string
	status         rpc.StatusResult
	// wrote is set once the call may have stored something, and cannot be repeated.
	wrote bool
}

// handler adapts a tool's work to the SDK, which reports errors as the tool's.
func handler[In any](s *server, work func(*toolCall, context.Context, In) (string, error)) sdk.ToolHandlerFor[In, any] {
	return func(ctx context.Context, req *sdk.CallToolRequest, in In) (*sdk.CallToolResult, any, error) {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		dir, question := s.projectDir(ctx, req)
		if question != nil {
			return question, nil, nil
		}
		c := &toolCall{server: s, dir: dir, session: s.SessionID}
		if id, ok := req.Params.Meta["sessionId"].(string); ok {
			c.session = id
		}
		if info := req.ClientInfo(); info != nil {
			c.agent, _, _ = strings.Cut(strings.ToLower(info.Name), "-")
		}
		if _, err := config.Load(s.Daemon.Home); err != nil {
			return nil, nil, s.explain(err)
		}
		var text string
		attempt := func(client *rpc.Client) (err error) {
			c.client = client
			if err = c.checkCapture(ctx); err == nil {
				text, err = work(c, ctx, in)
			}
			return err
		}
		err := s.Daemon.Use(ctx, attempt)
		if !c.wrote && control.HasCode(err, rpc.CodeUnavailable, rpc.CodeBusy) {
			err = s.Daemon.Use(ctx, attempt)
		}
		if err != nil {
			return nil, nil, s.explain(err)
		}
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}, nil, nil
	}
}

// checkCapture refuses a call from a project or session in which capture is off, as hooks do.
func (c *toolCall) checkCapture(ctx context.Context) error {
	const off = "aforesaid is %s for this %s (%s), so it neither recalls nor stores here. Carry on without it; only the user should change that."
	if c.dir == "" {
		return refuse("The folder that this server started in is gone. Ask the user to restart the agent in the project.")
	}
	project, err := rpc.ProjectShow.Call(ctx, c.client, rpc.ProjectShowParams{Dir: c.dir})
	if err != nil {
		return err
	}
	if project.Capture != "on" {
		return refuse(off, project.Capture, "project", project.Reason)
	}
	if c.status, err = rpc.Status.Call(ctx, c.client, rpc.Empty{}); err != nil {
		return err
	}
	if c.session != "" && slices.ContainsFunc(c.status.Pauses, func(p rpc.Pause) bool { return p.SessionID == c.session }) {
		return refuse(off, "paused", "session", "`"+c.Daemon.Command("resume")+"` ends the pause")
	}
	if c.session == "" {
		return c.guessSession(ctx)
	}
	return nil
}

// guessSession takes the caller for its agent's session that was just at work here.
func (c *toolCall) guessSession(ctx context.Context) error {
	const justNow = 2 * time.Minute
	list, err := rpc.SessionList.Call(ctx, c.client, rpc.SessionListParams{Cwd: c.dir, Limit: 5})
	if i := slices.IndexFunc(list.Sessions, func(s rpc.Session) bool { return s.Agent == c.agent && time.Since(s.Updated) < justNow }); i >= 0 {
		c.session = list.Sessions[i].SessionID
	}
	return err
}

// awaitImport gives an import a few seconds, and returns a caveat if it needs more.
func (c *toolCall) awaitImport(ctx context.Context) (caveat string) {
	const timeout = 8 * time.Second
	if !c.status.Import.Active {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if _, err := rpc.IngestSync.Call(ctx, c.client, rpc.Empty{}); err != nil {
		return "\nHistory is still being imported, so more may be found in a minute."
	}
	return ""
}

// A refusal is an error that names the next step already.
type refusal struct{ error }

func refuse(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

func (s *server) explain(err error) error {
	text := plain.Cut(plain.Text(err.Error()), maxErrorBytes)
	if !errors.As(err, new(refusal)) && !control.HasCode(err, rpc.CodeInvalidParams, rpc.CodeInvalidRequest, rpc.CodeNotFound) {
		text += "\nCarry on without memory, and ask the user to run `" + s.Daemon.Command("doctor") + "`."
	}
	return errors.New(text)
}
