package picker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"aforesaid/internal/agent"
	"aforesaid/internal/base/disk"
	"aforesaid/internal/cli/term"
	"aforesaid/internal/launch/control"
	"aforesaid/internal/text/ownoutput"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

// A Choice is a session, and how to go on with it.
type Choice struct {
	Session rpc.Session
	// In is the agent to start with the session's handoff. If it is zero, the session is resumed.
	In agent.Agent
}

// Installed lists the agents on PATH that take an opening prompt.
func Installed() []agent.Agent {
	return slices.DeleteFunc(slices.Clone(agent.All), func(a agent.Agent) bool { return missing(a.Title, a.Commands.Prompt) != nil })
}

func missing(title string, argv []string) error {
	if len(argv) == 0 {
		return fmt.Errorf("%s has no command to start", title)
	}
	if _, err := exec.LookPath(argv[0]); err != nil {
		return fmt.Errorf("%s is not installed, or %s is not on PATH", title, argv[0])
	}
	return nil
}

// Obstacle says why the agent cannot be started, if it cannot.
func (c Choice) Obstacle() error {
	s, own := c.Session, agent.Find(c.Session.Agent)
	switch {
	case c.In.Name != "":
		return missing(c.In.Title, c.In.Commands.Prompt)
	case own.Commands.Resume == nil:
		return fmt.Errorf("no command is known that resumes a session of %q", plain.Line(s.Agent))
	case own.Commands.Resuming(s.SessionID) == nil:
		return errors.New("its ID is not safe to pass to a program")
	case s.SourceMissing:
		return fmt.Errorf("%s has deleted its transcript", own.Title)
	case s.Resume == nil && s.Machine != "":
		return fmt.Errorf("it ran on %s, and has no transcript on this machine", plain.Line(s.Machine))
	case s.Resume == nil:
		return errors.New("it has no transcript on this machine")
	case s.Resume.Folder != "" && !disk.IsDir(s.Resume.Folder):
		return fmt.Errorf("its folder, %s, is gone", term.Path(s.Resume.Folder))
	}
	return missing(own.Title, s.Resume.Argv)
}

// Describe says what Start will do.
func (c Choice) Describe() string {
	if c.In.Name == "" {
		return c.Session.Resume.Line
	}
	return fmt.Sprintf("Starting %s in %s, with the handoff of %s.", c.In.Title, startingPlace(c.Session), plain.Line(c.Session.ShortID))
}

func startingPlace(s rpc.Session) string {
	if disk.IsDir(s.Folder) {
		return term.Path(s.Folder)
	}
	return "the current folder"
}

// Start gives the terminal to the agent, for a choice with no obstacle. On Unix it returns only if that fails.
func (c Choice) Start(ctx context.Context, client *rpc.Client) error {
	argv, err := c.command(ctx, client)
	if err != nil {
		return err
	}
	program, err := exec.LookPath(argv[0])
	if err != nil {
		return err
	}
	if disk.IsDir(c.Session.Folder) {
		if err := errors.Join(os.Chdir(c.Session.Folder), os.Setenv("PWD", c.Session.Folder)); err != nil {
			return err
		}
	}
	if err := become(program, argv); err != nil {
		return fmt.Errorf("run %s: %w", term.Path(program), err)
	}
	return nil
}

func (c Choice) command(ctx context.Context, client *rpc.Client) ([]string, error) {
	if c.In.Name == "" {
		return c.Session.Resume.Argv, nil
	}
	handoff, err := control.Call(ctx, client, rpc.SessionHandoff, rpc.SessionHandoffParams{Agent: c.Session.Agent, SessionID: c.Session.SessionID})
	if err != nil {
		return nil, err
	}
	if handoff.Text == "" {
		return nil, errors.New("this session has nothing to hand over: its exchanges are all muted or undone")
	}
	// Agents attach the file that a prompt names after a bare @.
	text := strings.ReplaceAll(plain.Text(handoff.Text), "@", `\@`)
	return append(slices.Clone(c.In.Commands.Prompt), ownoutput.OpeningPrompt(text)), nil
}
