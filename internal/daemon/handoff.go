package daemon

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"aforesaid/internal/memory"
	"aforesaid/internal/store"
	"aforesaid/internal/text/ownoutput"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

const (
	// handoffBytes is for the whole frame.
	handoffBytes   = 4000
	longestHandoff = 64 << 10
	// handedOff is the ledger's outcome for a session's start.
	handedOff = "handoff"
)

// silentAfterCompaction are the agents that fire no start hook then. Their
// working state comes with the next prompt.
var silentAfterCompaction = []string{"gemini", "copilot"}

func frameRoom(bytes int) int { return bytes - len(ownoutput.Frame("")) }

// startSession returns what a session is told as it starts.
func (d *daemon) startSession(ctx context.Context, event rpc.Event) (frame string, err error) {
	d.prepare(event.Cwd)
	if event.Passive {
		return "", nil
	}
	start := time.Now()
	if event.Source == "compact" || event.Source == "clear" {
		// The transcript's own record of it must come first, or it would count as another.
		if err := errors.Join(d.syncTranscript(ctx, event), d.noteCompaction(ctx, event)); err != nil {
			return "", err
		}
	}
	prompt, err := d.promptOf(ctx, event, d.currentSettings())
	if err != nil {
		return "", err
	}
	use := store.Use{Time: start, Agent: event.Agent, Session: event.SessionID, Generation: prompt.Context.Generation, Project: prompt.Session.Project}
	if event.Source == "compact" {
		return d.restore(ctx, event, prompt.Session, use, handoffBytes)
	}
	if err := d.memory.MarkEnded(ctx, prompt.Session, time.Time{}); err != nil {
		return "", err
	}
	h, err := d.reader.Handoff(ctx, event.Cwd, prompt.Session, frameRoom(handoffBytes))
	// A resumed session knows more than any that stopped before it did.
	stale := prompt.Session.Num != 0 && event.Source != "clear" && !h.From.Updated.After(prompt.Session.Updated) && !h.Explicit
	if h.Text == "" || stale || err != nil {
		return "", err
	}
	use.Project = h.Project
	return d.handOver(ctx, event, use, store.ID(handedOff, h.Latest), h.Text)
}

// restore gives a compacted session its own working state, once.
func (d *daemon) restore(ctx context.Context, event rpc.Event, session store.Session, use store.Use, bytes int) (frame string, err error) {
	if session.Num == 0 {
		return "", nil
	}
	text, err := d.reader.WorkingState(ctx, session, frameRoom(bytes))
	if text == "" || err != nil || expired(event) {
		return "", err
	}
	if owed, err := d.memory.ClaimRestore(ctx, session); !owed {
		return "", err
	}
	return d.handOver(ctx, event, use, store.ID(handedOff, text), text)
}

// handOver frames text and records it, unless the session has had it: an agent
// may be wired twice, and Codex starts again at each resume.
func (d *daemon) handOver(ctx context.Context, event rpc.Event, use store.Use, id, text string) (frame string, err error) {
	err = d.ledger.Record(ctx, use, func(use *store.Use, given []string) {
		if use.Outcome, use.Latency = handedOff, time.Since(use.Time); !slices.Contains(given, id) && !expired(event) {
			frame = ownoutput.Frame(text)
			use.Bytes, use.Given = len(frame), []store.Given{{ID: id, Confidence: 1}}
		}
	})
	return frame, err
}

// restoreWithPrompt is restore for the agents that have no better moment.
func (d *daemon) restoreWithPrompt(ctx context.Context, event rpc.Event, bytes int) (frame string, err error) {
	if !slices.Contains(silentAfterCompaction, event.Agent) || ownoutput.IsSaveRequest(event.Prompt) {
		return "", nil
	}
	prompt, err := d.promptOf(ctx, event, d.currentSettings())
	if err != nil || prompt.Context.Generation == 0 {
		return "", err
	}
	last, err := store.Read(ctx, d.db, func(v store.View) (int64, error) { return v.LastExchange(prompt.Session.Num) })
	if err != nil || last > prompt.Context.From {
		return "", err
	}
	use := store.Use{Time: time.Now(), Agent: event.Agent, Session: event.SessionID, Generation: prompt.Context.Generation, Project: prompt.Session.Project}
	return d.restore(ctx, event, prompt.Session, use, bytes)
}

// absolute matches a path of any system: a transcript may come from another machine.
var absolute = regexp.MustCompile(`^(?:/|\\\\|[A-Za-z]:[/\\])`)

func checkCwd(cwd string) error {
	if !absolute.MatchString(cwd) {
		return invalid("cwd is %q; give an absolute directory of the project", plain.Cut(cwd, 200))
	}
	return nil
}

func (d *daemon) getHandoff(ctx context.Context, p rpc.HandoffParams) (rpc.HandoffResult, error) {
	if err := checkCwd(p.Cwd); err != nil {
		return rpc.HandoffResult{}, err
	}
	named, err := store.Read(ctx, d.db, func(v store.View) ([]store.Session, error) { return v.SessionsCalled(p.SessionID) })
	if err != nil {
		return rpc.HandoffResult{}, err
	}
	var asker store.Session
	if len(named) > 0 {
		asker = named[0]
	}
	h, err := d.reader.Handoff(ctx, p.Cwd, asker, frameRoom(handoffBytes))
	return rpc.HandoffResult{Text: h.Text, Agent: h.From.Agent, SessionID: h.From.ID, Updated: h.From.Updated, Running: h.Running, Explicit: h.Explicit}, err
}

func (d *daemon) putHandoff(ctx context.Context, p rpc.HandoffPutParams) (rpc.HandoffPutResult, error) {
	if err := checkCwd(p.Cwd); err != nil {
		return rpc.HandoffPutResult{}, err
	}
	if p.Text = strings.TrimSpace(ownoutput.Strip(p.Text)); p.Text == "" || len(p.Text) > longestHandoff {
		return rpc.HandoffPutResult{}, invalid("text has %d bytes; give from 1 to %d, saying where the work stands", len(p.Text), longestHandoff)
	}
	id, err := d.memory.PutHandoff(ctx, p.Cwd, p.Text)
	if errors.Is(err, memory.ErrNotCaptured) {
		return rpc.HandoffPutResult{}, rpc.Errorf(rpc.CodeUnavailable, "%v", err)
	} else if err != nil {
		return rpc.HandoffPutResult{}, err
	}
	return rpc.HandoffPutResult{ID: id}, d.follower.Wait(ctx)
}
