package memory

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/memory/policy"
	"aforesaid/internal/store"
)

// Why a checkpoint is written.
const (
	AtInterval   = "interval"
	AtCompaction = "compaction"
	AtEnd        = "end"
)

// Checkpoint is one to write.
type Checkpoint struct {
	Session store.Session
	Reason  string
	// Interval is how many messages must have passed, for AtInterval.
	Interval int
	// Ask records that the agent will be asked for a summary.
	Ask bool
	// Describe tells of the session's exchanges after a memory. It runs in the
	// transaction, so nothing can be forgotten between reading and writing.
	Describe func(v store.View, after int64) (string, error)
}

// IsDue goes by the session as it was read. Only Save can tell for certain.
func (c Checkpoint) IsDue() bool {
	return c.Session.Num != 0 && (c.Reason != AtInterval || c.Session.OwnMessages-c.Session.SavedAt >= c.Interval)
}

// Save writes a checkpoint of all since the last one, if one is due. An
// interval is used up in the same commit, so a failure leaves it due, and
// however often Save is called a message has one answer of true.
func (w *Writer) Save(ctx context.Context, c Checkpoint) (due bool, err error) {
	if !c.IsDue() {
		return false, nil
	}
	due = true
	err = w.Change(ctx, func(change Change) error {
		if c.Reason == AtInterval {
			if due, err = change.Tx.ClaimSave(c.Session.Num, c.Interval); !due || err != nil {
				return err
			}
		}
		return change.writeCheckpoint(c)
	})
	return due && err == nil, err
}

func (change Change) writeCheckpoint(c Checkpoint) error {
	tx := change.Tx
	session, err := tx.Session(c.Session.Agent, c.Session.ID)
	if err != nil {
		return err
	}
	num, err := tx.LastExchange(session.Num)
	if num == 0 || err != nil {
		return err
	}
	last, err := tx.Extract(num, store.WithoutOutput, store.Outline)
	if err != nil {
		return err
	}
	previous, err := tx.SaveBefore(session.Num, num)
	if err != nil {
		return err
	}
	text, err := c.Describe(tx.View, previous.Exchange)
	if err != nil {
		return err
	}
	m := store.Memory{
		Key: store.CheckpointKey(last.Key), Kind: kinds.Checkpoint, Session: session.Num, Project: last.Project,
		Time: session.Updated, Dir: last.Dir, Branch: last.Branch,
	}
	m.ID = store.ID(session.Agent, session.ID, m.Key)
	save := store.Save{Session: session.Num, Exchange: num, Through: session.HumanMessages, Time: time.Now(), Reason: c.Reason, Asked: c.Ask}
	tombstoned, err := tx.HasTombstone(m.ID)
	if err != nil || last.Duplicate { // a fork that has added nothing has nothing to record
		return err
	}
	if !tombstoned {
		if m.Num, err = tx.PutMemory(m); err != nil {
			return err
		}
		text = fmt.Sprintf("Messages %d-%d.\n%s", min(previous.Through+1, save.Through), save.Through, text)
		if err := tx.PutText(store.Slot{Memory: m.Num, Session: session.Num, Key: m.Key}, store.RoleText, change.Redactor.Prompt(text)); err != nil {
			return err
		}
	}
	return tx.PutSave(save, m.Num)
}

// Answer stores a reply that a hook reports, if it answers a save request made
// at the session's last exchange.
func (w *Writer) Answer(ctx context.Context, session store.Session, reply string) error {
	return w.Change(ctx, func(c Change) error {
		last, err := c.Tx.LastExchange(session.Num)
		if err != nil {
			return err
		}
		if asked, err := c.Tx.AskedAt(session.Num, last); !asked {
			return err
		}
		return c.Tx.PutSummary(last, store.HookSummary, time.Now(), c.Redactor.Text(reply))
	})
}

// MarkEnded records when the session ended, or for the zero time that it has not.
func (w *Writer) MarkEnded(ctx context.Context, session store.Session, at time.Time) error {
	if session.Num == 0 || session.Ended != at.IsZero() {
		return nil
	}
	return w.db.Update(ctx, func(tx *store.Tx) error { return tx.MarkEnded(session.Num, at) })
}

// ClaimRestore reports, to one caller, that a compacted session is owed its working state.
func (w *Writer) ClaimRestore(ctx context.Context, session store.Session) (owed bool, err error) {
	err = w.db.Update(ctx, func(tx *store.Tx) error {
		last, err := tx.LastExchange(session.Num)
		if err == nil {
			owed, err = tx.ClaimRestore(session, last)
		}
		return err
	})
	return owed && err == nil, err
}

// PutHandoff stores a handoff for dir's project, and returns its id.
func (w *Writer) PutHandoff(ctx context.Context, dir, text string) (string, error) {
	handoff := store.Memory{Key: store.HandoffKey, Kind: kinds.Checkpoint, Dir: dir, Time: time.Now()}
	handoff.ID = store.ID(store.HandoffKey, dir, strconv.FormatInt(handoff.Time.UnixNano(), 10))
	return handoff.ID, w.Change(ctx, func(c Change) error {
		site, err := c.capturedSite(dir)
		if err != nil {
			return err
		}
		if handoff.Project, err = site.EnsureProject(c.Tx); err != nil {
			return err
		}
		_, err = c.Tx.PutWriting(handoff, c.Redactor.Prompt(text))
		return err
	})
}

// capturedSite returns dir's site, or an error unless capture is on there.
func (c Change) capturedSite(dir string) (*policy.Site, error) {
	status, err := c.Status(c.Tx.View, dir, "")
	if err != nil {
		return nil, err
	}
	if status.State != policy.On {
		return nil, notCaptured(status.State, status.Reason)
	}
	return c.Site(c.Tx.View, dir)
}

func notCaptured(state, reason string) error {
	return fmt.Errorf("%w here (%s), so it was not written: %s", policy.ErrNotCaptured, state, reason)
}
