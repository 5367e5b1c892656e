package daemon

import (
	"cmp"
	"context"

	"aforesaid/internal/config"
	"aforesaid/internal/memory"
	"aforesaid/internal/recall"
	"aforesaid/internal/store"
	"aforesaid/internal/text/ownoutput"
	"aforesaid/rpc"
)

const defaultSaveReason = "Write a brief note for your future self, as your plain reply and with no tools: one diary line on what this session did; " +
	"decisions, each with its reason; any quotes or snippets worth keeping, verbatim; and lasting facts about the project or the user's preferences. " +
	"Leave out what does not apply, then stop."

// decideSave runs once the turn has been captured. It never waits for the final
// reply to reach the file: the decision needs only the human messages.
func (d *daemon) decideSave(ctx context.Context, event rpc.Event, settings config.Settings) (request string, err error) {
	if event.Passive || settings.SaveMode == "off" {
		return "", nil
	}
	session, err := d.sessionOf(ctx, event)
	if err != nil {
		return "", err
	}
	// A checkpoint quotes part of it, and part of a credential would not be recognised.
	event.Reply = d.memory.Redact(event.Reply)
	if event.Continued {
		if event.Reply != "" && session.Num != 0 && session.OwnMessages == session.SavedAt {
			err = d.memory.Answer(ctx, session, event.Reply)
		}
		return "", err
	}
	if expired(event) {
		return "", nil
	}
	ask := settings.SaveMode == "ask"
	due, err := d.memory.Save(ctx, memory.Checkpoint{
		Session: session, Reason: memory.AtInterval, Interval: settings.SaveInterval, Ask: ask, Describe: describer(session, event.Reply),
	})
	if !due || !ask {
		return "", err
	}
	return ownoutput.SaveRequest(cmp.Or(settings.SaveReason, defaultSaveReason)), nil
}

func describer(session store.Session, reply string) func(store.View, int64) (string, error) {
	return func(v store.View, after int64) (string, error) {
		return recall.Checkpoint(v, session.Num, after, reply)
	}
}

// closeChapter runs before a compaction and at a session's end, once the tail has been captured.
func (d *daemon) closeChapter(ctx context.Context, event rpc.Event, settings config.Settings) error {
	session, err := d.sessionOf(ctx, event)
	if err != nil {
		return err
	}
	checkpoint := memory.Checkpoint{Session: session, Reason: memory.AtCompaction, Describe: describer(session, "")}
	if event.Name == rpc.EventSessionEnd {
		checkpoint.Reason, err = memory.AtEnd, d.memory.MarkEnded(ctx, session, event.Time)
	}
	if err == nil && settings.SaveMode != "off" {
		_, err = d.memory.Save(ctx, checkpoint)
	}
	return err
}

// closeSpooledChapter is closeChapter for an event that comes late. A transcript
// says itself where it was compacted, and may have grown since.
func (d *daemon) closeSpooledChapter(ctx context.Context, event rpc.Event) error {
	if event.SubAgent || event.Name != rpc.EventPreCompact && event.Name != rpc.EventSessionEnd {
		return nil
	}
	if err := d.closeChapter(ctx, event, d.currentSettings()); err != nil || event.Name == rpc.EventSessionEnd {
		return err
	}
	if transcribed, err := d.memory.Transcribed(ctx, hookOf(event)); transcribed || err != nil {
		return err
	}
	return d.noteCompaction(ctx, event)
}
