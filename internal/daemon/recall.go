package daemon

import (
	"context"
	"log/slog"
	"time"

	"aforesaid/internal/config"
	"aforesaid/internal/recall"
	"aforesaid/internal/recall/vectors"
	"aforesaid/internal/store"
	"aforesaid/rpc"
)

// late is the outcome of a prompt whose hook had stopped listening.
const late = "late"

// contextFor returns all that a prompt is given, within one budget.
func (d *daemon) contextFor(ctx context.Context, event rpc.Event, settings config.Settings, mode *vectors.Mode) (string, error) {
	const leastForRecall = 500
	state, err := d.restoreWithPrompt(ctx, event, max(settings.AutoRecallBytes*2/3, settings.AutoRecallBytes-2*leastForRecall))
	if settings.AutoRecallBytes -= len(state); err != nil || settings.AutoRecallBytes < leastForRecall {
		return state, err
	}
	recalled, err := d.recallFor(ctx, event, settings, mode)
	return state + recalled, err
}

func (d *daemon) recallFor(ctx context.Context, event rpc.Event, settings config.Settings, mode *vectors.Mode) (frame string, err error) {
	if !settings.AutoRecall || settings.AutoRecallK == 0 {
		return "", nil
	}
	start := time.Now()
	prompt, err := d.promptOf(ctx, event, settings)
	if err != nil {
		return "", err
	}
	prompt.Embed = d.embeddingOfPrompt(ctx, event, settings, mode)
	decision, err := d.reader.Decide(ctx, prompt)
	if err != nil || decision.Outcome == recall.NotAPrompt {
		return "", err
	}
	use := store.Use{Time: start, Agent: event.Agent, Session: event.SessionID, Generation: prompt.Context.Generation, Project: decision.Project, Mode: string(*mode)}
	err = d.ledger.Record(ctx, use, func(use *store.Use, given []string) {
		decision.Without(given)
		frame = decision.Frame(settings.AutoRecallBytes)
		use.Outcome, use.Latency = decision.Outcome, time.Since(start)
		if expired(event) || ctx.Err() != nil {
			use.Outcome, frame = late, ""
			return
		}
		use.Bytes = len(frame)
		for _, memory := range decision.Chosen {
			use.Given = append(use.Given, store.Given{ID: memory.ID, Confidence: memory.Confidence})
		}
	})
	return frame, err
}

func (d *daemon) promptOf(ctx context.Context, event rpc.Event, settings config.Settings) (recall.Prompt, error) {
	prompt := recall.Prompt{Text: event.Prompt, Dir: event.Cwd, ProjectOnly: settings.AutoRecallScope == "project", Limit: settings.AutoRecallK}
	err := d.db.View(ctx, func(v store.View) (err error) {
		if prompt.Session, err = v.HookSession(event.Agent, event.SessionID, event.TranscriptPath); err == nil {
			prompt.Context, err = v.Context(contextKey(event, prompt.Session))
		}
		return err
	})
	return prompt, err
}

// contextKey names a session as its transcript does, once there is one.
func contextKey(event rpc.Event, session store.Session) (agent, id string) {
	if session.Num != 0 {
		return session.Agent, session.ID
	}
	return event.Agent, event.SessionID
}

// noteCompaction lets the session be given its memories again, its own included.
func (d *daemon) noteCompaction(ctx context.Context, event rpc.Event) error {
	session, err := d.sessionOf(ctx, event)
	if err != nil {
		return err
	}
	agent, id := contextKey(event, session)
	return d.memory.Compact(ctx, agent, id, event.Name == rpc.EventPreCompact)
}

// prepare has recall made ready for a session in dir, in the background.
func (d *daemon) prepare(dir string) {
	d.semantic.Warm()
	select {
	case d.starting <- dir:
	default:
	}
}

// keepRecallReady warms and calibrates at start, and whenever a session starts.
func (d *daemon) keepRecallReady(ctx context.Context) {
	_ = d.reader.Warm(ctx, "") // a real prompt will report any failure
	_ = d.catchUp(ctx)         // status reports it
	for {
		select {
		case <-ctx.Done():
			return
		case dir := <-d.starting:
			d.follower.RebuildIfDamaged(d.reader.Warm(ctx, dir))
			if !d.importer.busy() {
				d.calibrate(ctx)
			}
		}
	}
}

// calibrate leaves the gate as it was if it fails.
func (d *daemon) calibrate(ctx context.Context) {
	d.calibrating.Lock()
	defer d.calibrating.Unlock()
	fits, err := d.reader.Calibrate(ctx)
	if d.follower.RebuildIfDamaged(err); err == nil && len(fits) > 0 {
		err = d.memory.PutFits(ctx, fits)
	}
	if err != nil && ctx.Err() == nil {
		slog.Warn("cannot calibrate recall", "error", err)
	}
}
