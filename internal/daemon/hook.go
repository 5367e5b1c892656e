package daemon

import (
	"cmp"
	"context"
	"path/filepath"
	"time"

	"aforesaid/internal/base/paths"
	"aforesaid/internal/memory"
	"aforesaid/internal/recall/vectors"
	"aforesaid/internal/store"
	"aforesaid/rpc"
	"aforesaid/watcher"
)

func (d *daemon) hook(ctx context.Context, event rpc.Event) (result rpc.EventResult, err error) {
	if event.Name == rpc.EventProbe {
		return result, nil
	}
	defer func() {
		if err == nil && !expired(event) {
			d.delivered.Add(1)
		}
	}()
	// A mistake in the settings leaves the others in force, and shows in status.
	settings, _ := d.currentSettings().With(event.Settings)
	event = d.follow(identified(event))
	if on, err := d.capture(ctx, &event); err != nil || !on {
		return result, err
	}
	// A sub-agent's prompts open no exchange. Cursor's are passive for another reason.
	if !event.Passive || event.Agent == "cursor" {
		d.drift.note(ctx, d.db, event)
	}
	switch event.Name {
	case rpc.EventPrompt:
		if !event.Passive {
			var mode vectors.Mode
			if result.Context, err = d.contextFor(ctx, event, settings, &mode); mode != "" {
				result.Mode, result.Fallback = wireMode(mode)
			}
			d.follower.RebuildIfDamaged(err)
		}
	case rpc.EventStop:
		result.SaveRequest, err = d.decideSave(ctx, event, settings)
	case rpc.EventSessionStart:
		result.Context, err = d.startSession(ctx, event)
	case rpc.EventPreCompact, rpc.EventSessionEnd:
		// The agent does not wait for these, so they are finished even if its hook has gone.
		ctx := context.WithoutCancel(ctx)
		if event.Passive {
			break
		}
		if err = d.closeChapter(ctx, event, settings); err == nil && event.Name == rpc.EventPreCompact {
			err = d.noteCompaction(ctx, event)
		}
	}
	return result, err
}

// standing says whether capture is on where the event happened, and where its
// session began. Of a session that is kept out, only the transcript knows that.
func (d *daemon) standing(ctx context.Context, event rpc.Event) (memory.Standing, error) {
	session, err := d.sessionOf(ctx, event)
	if err != nil {
		return memory.Standing{}, err
	}
	session.ID = cmp.Or(session.ID, event.SessionID)
	standing, err := d.memory.Standing(ctx, cmp.Or(event.Cwd, session.Dir), session)
	if err == nil && standing.Capture == memory.CaptureOn && session.Num == 0 {
		if began := memory.BeganIn(event.TranscriptPath); began != "" && began != event.Cwd {
			standing, err = d.memory.Standing(ctx, began, session)
		}
	}
	return standing, err
}

// expired reports whether the event's sender has stopped listening.
func expired(event rpc.Event) bool {
	return !event.Deadline.IsZero() && time.Now().After(event.Deadline)
}

// follow has the event's transcript watched, and returns the event with the
// path by which that file is known.
func (d *daemon) follow(event rpc.Event) rpc.Event {
	if event.TranscriptPath = paths.Expand(event.TranscriptPath); filepath.IsAbs(event.TranscriptPath) {
		event.TranscriptPath = watcher.Resolve(event.TranscriptPath)
		d.sources.watcher.AddFile(event.TranscriptPath)
	} else {
		event.TranscriptPath = ""
	}
	return event
}

func (d *daemon) syncTranscript(ctx context.Context, event rpc.Event) error {
	if event.TranscriptPath == "" {
		return nil
	}
	return d.memory.Sync(ctx, event.TranscriptPath)
}

func (d *daemon) sessionOf(ctx context.Context, event rpc.Event) (store.Session, error) {
	return store.Read(ctx, d.db, func(v store.View) (store.Session, error) {
		return memory.SessionOf(v, hookOf(event))
	})
}
