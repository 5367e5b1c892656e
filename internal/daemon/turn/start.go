package turn

import (
	"context"
	"slices"
	"time"

	"aforesaid/internal/recall/handoff"
	"aforesaid/internal/store"
	"aforesaid/internal/text/excerpt"
	"aforesaid/internal/text/ownoutput"
)

// startSession returns what a session is told as it starts.
func (h *Handler) startSession(ctx context.Context, c *call) (frame string, err error) {
	h.Prepare(c.Cwd)
	use := c.use()
	if c.Source == "compact" {
		return h.restore(ctx, c, handoff.MaxBytes)
	}
	if err := h.Writer.MarkEnded(ctx, c.session, time.Time{}); err != nil {
		return "", err
	}
	warnings, err := h.recurringFailures(ctx, c)
	if err != nil {
		return "", err
	}
	found, err := handoff.For(ctx, h.DB, c.Cwd, c.session, warnings)
	// A resumed session knows more than any that stopped before it did.
	stale := c.session.Num != 0 && c.Source != "clear" && !found.From.Updated.After(c.session.Updated) && !found.Explicit
	if found.Text == "" || stale || err != nil {
		return "", err
	}
	use.Project, c.given.handedOver = found.Project, found.From
	return h.giveOnce(ctx, c, use, found.Latest, found.Text)
}

// use begins the ledger's row for what the call is given.
func (c *call) use() store.Use {
	return store.Use{Time: time.Now(), Agent: c.Agent, Session: c.hook.Session, Generation: c.context.Generation, Project: c.session.Project}
}

// restore gives a compacted session its own working state, once.
func (h *Handler) restore(ctx context.Context, c *call, maxBytes int) (frame string, err error) {
	if c.session.Num == 0 {
		return "", nil
	}
	use := c.use()
	text, err := handoff.WorkingState(ctx, h.DB, c.session, maxBytes)
	if text == "" || err != nil || Expired(c.Event) {
		return "", err
	}
	if owed, err := h.Writer.ClaimRestore(ctx, c.session); !owed {
		return "", err
	}
	c.given.restored = true
	return h.giveOnce(ctx, c, use, text, text)
}

// giveOnce frames text and records it, unless the session has had one with that
// key: an agent's hooks may be installed twice, and Codex starts again at each resume.
func (h *Handler) giveOnce(ctx context.Context, c *call, use store.Use, key, text string) (frame string, err error) {
	id := store.ID(store.UseHandoff, key)
	err = h.Ledger.Record(ctx, use, func(use *store.Use, had store.Had) {
		use.Outcome = store.UseHandoff
		use.Latency = time.Since(use.Time)
		if !slices.Contains(had.IDs, id) && !Expired(c.Event) {
			frame = ownoutput.Frame(text)
			use.Bytes = len(frame)
			use.Told = excerpt.Tell(text)
			use.Given = []store.Given{{ID: id, Confidence: 1}}
		}
	})
	return frame, err
}
