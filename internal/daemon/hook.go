package daemon

import (
	"cmp"
	"context"
	"path/filepath"
	"time"

	"aforesaid/internal/config"
	"aforesaid/internal/echo"
	"aforesaid/internal/memory"
	"aforesaid/internal/store"
	"aforesaid/rpc"
	"aforesaid/watcher"
)

const defaultSaveReason = "Reply with a brief summary of this session for later recall: what was done, " +
	"decisions and their reasons, and what is still open. Use no tools, then stop."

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
	settings, _ := d.settings.Current()
	settings, _ = settings.With(event.Settings)
	event = d.follow(event)
	session, err := d.sessionOf(ctx, event)
	if err != nil {
		return result, err
	}
	session.ID = cmp.Or(session.ID, event.SessionID)
	if standing, err := d.memory.Standing(ctx, cmp.Or(event.Cwd, session.Dir), session); err != nil || standing.Capture != memory.CaptureOn {
		return result, err
	}
	// A sub-agent's prompts open no exchange. Cursor's are passive for another reason.
	if !event.Passive || event.Agent == "cursor" {
		d.drift.note(ctx, d.db, event)
	}

	switch event.Name {
	case rpc.EventPrompt:
		if event.Passive {
			break
		}
		result.Context, err = d.recallFor(ctx, event, settings)
		d.follower.Inspect(err)
	case rpc.EventStop:
		result.SaveRequest, err = d.decideSave(ctx, event, settings)
	case rpc.EventSessionStart:
		d.prepare(event.Cwd)
		if !event.Passive && (event.Source == "compact" || event.Source == "clear") {
			err = d.noteCompaction(ctx, event)
		}
	case rpc.EventPreCompact:
		if err = d.syncTranscript(ctx, event); err == nil && !event.Passive {
			err = d.noteCompaction(ctx, event)
		}
	case rpc.EventSessionEnd:
		err = d.syncTranscript(ctx, event)
	}
	return result, err
}

// expired reports whether the event's sender has stopped listening.
func expired(event rpc.Event) bool {
	return !event.Deadline.IsZero() && time.Now().After(event.Deadline)
}

// follow has the event's transcript watched, and returns the event with the
// path by which that file is known.
func (d *daemon) follow(event rpc.Event) rpc.Event {
	if event.TranscriptPath = config.ExpandHome(event.TranscriptPath); filepath.IsAbs(event.TranscriptPath) {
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
		return v.HookSession(event.Agent, event.SessionID, event.TranscriptPath)
	})
}

// decideSave never waits for the final reply to reach the file: the decision
// needs only the human messages, and the watcher collects the rest.
func (d *daemon) decideSave(ctx context.Context, event rpc.Event, settings config.Settings) (request string, err error) {
	if err := d.syncTranscript(ctx, event); err != nil || event.Continued || event.Passive || settings.SaveMode == "off" {
		return "", err
	}
	session, err := d.sessionOf(ctx, event)
	if err != nil || expired(event) {
		return "", err
	}
	due, err := d.memory.ClaimSave(ctx, session, settings.SaveInterval)
	if !due || settings.SaveMode != "ask" {
		return "", err
	}
	return echo.SaveRequest(cmp.Or(settings.SaveReason, defaultSaveReason)), nil
}
