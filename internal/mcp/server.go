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
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

const (
	// Name is the server's, and so a part of each tool's name in an agent.
	Name = "aforesaid"

	instructions = "Memory of the user's earlier sessions with any coding agent. " +
		"Use recall when they refer to past work, or before you redo an investigation. Sessions are recorded without your help."

	// callPatience is within the minute that agents give a tool.
	callPatience = 45 * time.Second
	longestError = 1000
)

// Options connect a server to its agent and its daemon.
type Options struct {
	In  io.ReadCloser
	Out io.WriteCloser
	// Dir is the folder that the agent started the server in.
	Dir string
	// SessionID is the agent's, if it gave one at the start.
	SessionID string
	// WithDaemon runs work on a new connection, so that restarts go unnoticed.
	// It starts the daemon if need be.
	WithDaemon func(ctx context.Context, work func(context.Context, *rpc.Client) error) error
	// Command spells one of our commands for this home.
	Command func(words string) string
	// NoTools is for a server whose agent has another.
	NoTools bool
}

type server struct {
	Options
	// rootless is set once the agent has failed to list its roots.
	rootless atomic.Bool
}

// Serve answers one agent until it hangs up.
func Serve(ctx context.Context, opts Options) error {
	settings := &sdk.ServerOptions{Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}}}
	if !opts.NoTools {
		settings.Instructions = instructions
	}
	host := sdk.NewServer(&sdk.Implementation{Name: Name, Version: version.String()}, settings)
	if !opts.NoTools {
		(&server{Options: opts}).addTools(host)
	}
	host.AddReceivingMiddleware(tidyArguments)
	if err := host.Run(ctx, &finishing{Transport: &sdk.IOTransport{Reader: opts.In, Writer: opts.Out}}); err != nil {
		return fmt.Errorf("the MCP connection broke: %w; a client must send one JSON-RPC message a line", err)
	}
	return nil
}

// A visit is one call of a tool, in a project where capture is on.
type visit struct {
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
func handler[In any](s *server, work func(*visit, context.Context, In) (string, error)) sdk.ToolHandlerFor[In, any] {
	return func(ctx context.Context, req *sdk.CallToolRequest, in In) (*sdk.CallToolResult, any, error) {
		ctx, cancel := context.WithTimeout(ctx, callPatience)
		defer cancel()
		dir, question := s.projectDir(ctx, req)
		if question != nil {
			return question, nil, nil
		}
		v := &visit{server: s, dir: dir, session: s.SessionID}
		if id, ok := req.Params.Meta["sessionId"].(string); ok {
			v.session = id
		}
		if info := req.ClientInfo(); info != nil {
			v.agent, _, _ = strings.Cut(strings.ToLower(info.Name), "-")
		}
		var text string
		attempt := func(ctx context.Context, client *rpc.Client) (err error) {
			v.client = client
			if err = v.admit(ctx); err == nil {
				text, err = work(v, ctx, in)
			}
			return err
		}
		err := s.WithDaemon(ctx, attempt)
		if !v.wrote && hasCode(err, rpc.CodeUnavailable, rpc.CodeBusy) {
			err = s.WithDaemon(ctx, attempt)
		}
		if err != nil {
			return nil, nil, s.explain(err)
		}
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}, nil, nil
	}
}

// admit refuses a call from where hooks would be silent too.
func (v *visit) admit(ctx context.Context) error {
	const off = "aforesaid is %s for this %s (%s), so it neither recalls nor stores here. Carry on without it; only the user should change that."
	if v.dir == "" {
		return refuse("The folder that this server started in is gone. Ask the user to restart the agent in the project.")
	}
	place, err := rpc.ProjectShow.Call(ctx, v.client, rpc.ProjectShowParams{Dir: v.dir})
	if err != nil {
		return err
	}
	if place.Capture != "on" {
		return refuse(off, place.Capture, "project", place.Reason)
	}
	if v.status, err = rpc.Status.Call(ctx, v.client, rpc.Empty{}); err != nil {
		return err
	}
	if v.session != "" && slices.ContainsFunc(v.status.Pauses, func(p rpc.Pause) bool { return p.SessionID == v.session }) {
		return refuse(off, "paused", "session", "`"+v.Command("resume")+"` ends the pause")
	}
	if v.session == "" {
		return v.guessSession(ctx)
	}
	return nil
}

// guessSession takes the caller for its agent's session that was just at work here.
func (v *visit) guessSession(ctx context.Context) error {
	const justNow, rivals = 2 * time.Minute, 5
	list, err := rpc.SessionList.Call(ctx, v.client, rpc.SessionListParams{Cwd: v.dir, Limit: rivals})
	if i := slices.IndexFunc(list.Sessions, func(s rpc.Session) bool { return s.Agent == v.agent && time.Since(s.Updated) < justNow }); i >= 0 {
		v.session = list.Sessions[i].SessionID
	}
	return err
}

// awaitImport gives an import a few seconds, and returns a caveat if it needs more.
func (v *visit) awaitImport(ctx context.Context) (caveat string) {
	const patience = 8 * time.Second
	if !v.status.Import.Active {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if _, err := rpc.IngestSync.Call(ctx, v.client, rpc.Empty{}); err != nil {
		return "\nHistory is still being imported, so more may be found in a minute."
	}
	return ""
}

// A refusal is an error that names the next step already.
type refusal struct{ error }

func refuse(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

func (s *server) explain(err error) error {
	text := plain.Cut(plain.Text(err.Error()), longestError)
	if !errors.As(err, new(refusal)) && !hasCode(err, rpc.CodeInvalidParams, rpc.CodeInvalidRequest, rpc.CodeNotFound) {
		text += "\nCarry on without memory, and ask the user to run `" + s.Command("doctor") + "`."
	}
	return errors.New(text)
}

func hasCode(err error, codes ...int) bool {
	var remote *rpc.Error
	return errors.As(err, &remote) && slices.Contains(codes, remote.Code)
}
