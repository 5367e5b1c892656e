package turn

import (
	"bytes"
	"cmp"
	"context"
	"time"

	"aforesaid/internal/agent"
	"aforesaid/internal/memory"
	"aforesaid/internal/project/registry"
	"aforesaid/internal/recall/fixes"
	"aforesaid/internal/store"
	"aforesaid/internal/text/excerpt"
	"aforesaid/transcript"
)

// answerFailure returns the known fix for a call that failed, unless the session has had it.
func (h *Handler) answerFailure(ctx context.Context, c *call) (frame string, err error) {
	if c.Tool == nil || !c.settings.FailureRecall {
		return "", nil
	}
	use := c.use()
	toolCall, result := transcript.ToolUse(c.Agent, c.Tool.ID, c.Tool.Name, c.Tool.Input, c.Tool.Output, c.Tool.Failed)
	if !result.Failed && !agent.Find(c.Agent).Hooks.HidesExitStatus {
		return "", nil
	}
	var fix fixes.Fix
	found, err := store.Read(ctx, h.DB, func(v store.View) (found bool, err error) {
		to, err := c.asker(v)
		if use.Project = to.Project; err != nil || to.Project == 0 {
			return false, err
		}
		fix, found, err = fixes.For(v, to, memory.EntryOf(toolCall, result))
		return found, err
	})
	if !found || err != nil || Expired(c.Event) {
		return "", err
	}
	// Another command may fail alike and be shown by another memory, so the failure itself is noted as told.
	told := excerpt.Tell("the fix for failure " + store.ID(fix.Key()))
	err = h.Ledger.RecordForWholeSession(ctx, use, func(use *store.Use, had store.Had) {
		if !bytes.Contains(had.Told, told) {
			use.Outcome, use.Latency = store.UseFix, time.Since(use.Time)
			frame, c.given.remedy = fix.Frame(), fix.Remedy()
			c.given.remedyID = fix.MemoryID()
			use.Bytes, use.Told, use.Given = len(frame), told, []store.Given{{ID: fix.MemoryID(), Confidence: 1}}
		}
	})
	return frame, err
}

func (c *call) asker(v store.View) (fixes.Asker, error) {
	project, err := registry.Of(v, c.Cwd, c.session)
	return fixes.Asker{Project: project, Session: c.session.Num, Dir: cmp.Or(c.session.Dir, c.Cwd)}, err
}

// recurringFailures returns the lines that warn a starting session, or "".
func (h *Handler) recurringFailures(ctx context.Context, c *call) (string, error) {
	if !c.settings.FailureRecall {
		return "", nil
	}
	return store.Read(ctx, h.DB, func(v store.View) (string, error) {
		to, err := c.asker(v)
		if err != nil || to.Project == 0 {
			return "", err
		}
		return fixes.Recurring(v, to)
	})
}
