package turn

import (
	"cmp"
	"context"

	"aforesaid/internal/memory"
	"aforesaid/internal/recall/handoff"
	"aforesaid/internal/store"
	"aforesaid/internal/text/ownoutput"
	"aforesaid/internal/text/prose"
	"aforesaid/rpc"
)

// The person sees the request too, so it fits two lines of a terminal.
const defaultSaveReason = "Using no tools, reply with a brief note for later sessions: what was done, decisions and why, and facts or quotes worth keeping."

// decideSave runs once the turn has been captured. It never waits for the final
// reply to reach the file: the decision needs only the human messages.
func (h *Handler) decideSave(ctx context.Context, c *call) (request string, err error) {
	if c.settings.SaveMode == "off" {
		return "", nil
	}
	// A checkpoint quotes part of it, and part of a credential would not be recognised.
	reply := h.Policy.Redact(c.Reply)
	if c.Continued {
		if reply != "" && c.session.Num != 0 && c.session.OwnMessages == c.session.SavedAt {
			err = h.Writer.Answer(ctx, c.session, reply)
		}
		return "", err
	}
	if Expired(c.Event) {
		return "", nil
	}
	checkpoint := checkpointOf(c.session, memory.AtInterval, reply)
	checkpoint.Interval = c.settings.SaveInterval
	checkpoint.Ask = c.settings.SaveMode == "ask" && !c.isScripted()
	if checkpoint.Ask && checkpoint.IsDue() {
		// The summary would bury the question. The save stays due.
		if waits, err := h.awaitsAnswer(ctx, c); waits || err != nil {
			return "", err
		}
	}
	due, err := h.Writer.Save(ctx, checkpoint)
	if !due || !checkpoint.Ask {
		return "", err
	}
	return ownoutput.SaveRequest(cmp.Or(c.settings.SaveReason, defaultSaveReason)), nil
}

// awaitsAnswer reports whether the turn ended by asking the person something.
func (h *Handler) awaitsAnswer(ctx context.Context, c *call) (bool, error) {
	if c.Reply != "" {
		return prose.AsksReader(c.Reply), nil
	}
	// Some agents' payloads have no reply.
	return store.Read(ctx, h.DB, func(v store.View) (bool, error) {
		num, err := v.LastExchange(c.session.Num)
		if num == 0 || err != nil {
			return false, err
		}
		last, err := v.Extract(num, store.WithoutOutput, store.Outline)
		return prose.AsksReader(last.Answer()), err
	})
}

func checkpointOf(session store.Session, reason, reply string) memory.Checkpoint {
	return memory.Checkpoint{Session: session, Reason: reason, Describe: func(v store.View, after int64) (string, error) {
		return handoff.Checkpoint(v, session.Num, after, reply)
	}}
}

// writeCheckpoint runs before a compaction and at a session's end.
func (h *Handler) writeCheckpoint(ctx context.Context, c *call) error {
	reason := memory.AtCompaction
	if c.Name == rpc.EventSessionEnd {
		reason = memory.AtEnd
		if err := h.Writer.MarkEnded(ctx, c.session, c.Time); err != nil {
			return err
		}
	}
	if c.settings.SaveMode != "off" {
		if _, err := h.Writer.Save(ctx, checkpointOf(c.session, reason, "")); err != nil {
			return err
		}
	}
	// A transcript says itself where it was compacted, and may have grown since a spooled event.
	if reason == memory.AtEnd || c.spooled && c.hasTranscript {
		return nil
	}
	return h.noteCompaction(ctx, c)
}
