package demo

import (
	"context"
	_ "embed" // for the history
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"aforesaid/rpc"
)

//go:embed history.toml
var script string

type history struct {
	Sessions []session `toml:"session"`
	Notes    []note    `toml:"note"`
}

type session struct {
	Agent, Project, Branch string
	// DaysAgo is zero for a session that is under way, whose prompts go through recall.
	DaysAgo int    `toml:"days_ago"`
	Turns   []turn `toml:"turn"`
}

type turn struct {
	Prompt, Reply string
	Tools         []tool
}

// tool is a command that is run, or a file that is edited.
type tool struct {
	Run, Edit, Output string
	Failed            bool
}

type note struct {
	Project, Kind, Text string
	// Revises makes it supersede the note before it.
	Revises bool
}

type player struct {
	client *rpc.Client
	user   string
}

// play has the past happen first, so that the sessions of today can recall it.
func play(ctx context.Context, client *rpc.Client, user string, now time.Time) error {
	var h history
	if err := toml.NewDecoder(strings.NewReader(script)).DisallowUnknownFields().Decode(&h); err != nil {
		return err
	}
	p := player{client: client, user: user}
	for _, s := range h.Sessions {
		if s.DaysAgo > 0 {
			if err := p.finished(ctx, s, now); err != nil {
				return err
			}
		}
	}
	if err := p.remember(ctx, h.Notes); err != nil {
		return err
	}
	for _, s := range h.Sessions {
		if s.DaysAgo == 0 {
			if err := p.underWay(ctx, s); err != nil {
				return err
			}
		}
	}
	return p.sync(ctx)
}

func (p player) sync(ctx context.Context) error {
	_, err := rpc.IngestSync.Call(ctx, p.client, rpc.Empty{})
	return err
}

func (p player) folder(project string) string { return filepath.Join(p.user, "code", project) }

// open makes the session's project. Its marker and repository keep the daemon
// from taking either from a folder above.
func (p player) open(s session, clock func() time.Time) (*transcript, error) {
	dir := p.folder(s.Project)
	if err := os.MkdirAll(filepath.Join(dir, ".git"), 0o700); err != nil {
		return nil, err
	}
	marker := "project = \"" + s.Project + "\"\n\n[capture]\nignore_paths = []\n"
	if err := os.WriteFile(filepath.Join(dir, ".aforesaid.toml"), []byte(marker), 0o600); err != nil {
		return nil, err
	}
	return newTranscript(p.user, dir, s, clock)
}

func (p player) hook(ctx context.Context, t *transcript, name, prompt string) error {
	_, err := rpc.HookEvent.Call(ctx, p.client, rpc.Event{
		Name: name, Agent: t.agent, SessionID: t.id, TranscriptPath: t.path, Cwd: t.dir, Prompt: prompt,
	})
	return err
}

func (p player) finished(ctx context.Context, s session, now time.Time) error {
	at := time.Date(now.Year(), now.Month(), now.Day()-s.DaysAgo, 9+len(s.Turns[0].Prompt)%8, len(s.Turns[0].Reply)%60, 0, 0, now.Location())
	t, err := p.open(s, func() time.Time {
		at = at.Add(50 * time.Second)
		return at
	})
	if err != nil {
		return err
	}
	for _, turn := range s.Turns {
		t.add(turn)
	}
	if err := t.flush(); err != nil {
		return err
	}
	return p.hook(ctx, t, rpc.EventSessionEnd, "")
}

func (p player) underWay(ctx context.Context, s session) error {
	t, err := p.open(s, time.Now)
	if err != nil {
		return err
	}
	for _, turn := range s.Turns {
		if err := p.sync(ctx); err != nil {
			return err
		}
		t.add(turn) // now, since the ledger finds a prompt's exchange by its time
		if err := errors.Join(p.hook(ctx, t, rpc.EventPrompt, turn.Prompt), t.flush()); err != nil {
			return err
		}
	}
	return nil
}

func (p player) remember(ctx context.Context, notes []note) (err error) {
	var previous rpc.RememberResult
	for _, n := range notes {
		params := rpc.RememberParams{Text: n.Text, Kind: n.Kind, Cwd: p.folder(n.Project)}
		if n.Revises {
			params.Supersedes = previous.ID
		}
		if previous, err = rpc.MemoryRemember.Call(ctx, p.client, params); err != nil {
			return err
		}
	}
	return nil
}
