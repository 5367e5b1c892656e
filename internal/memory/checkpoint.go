package memory

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"aforesaid/internal/base/kinds"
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

// Save writes a checkpoint of all since the last one, if one is due. An
// interval is used up in the same commit, so a failure leaves it due, and
// however often Save is called a message has one answer of true.
func (m *Writer) Save(ctx context.Context, c Checkpoint) (due bool, err error) {
	if c.Session.Num == 0 || c.Reason == AtInterval && c.Session.OwnMessages-c.Session.SavedAt < c.Interval {
		return false, nil
	}
	err = m.change(ctx, func(tx *store.Tx) error {
		if due = true; c.Reason == AtInterval {
			if due, err = tx.ClaimSave(c.Session.Num, c.Interval); !due {
				return err
			}
		}
		r, err := m.rules(tx.View)
		if err != nil {
			return err
		}
		return r.writeCheckpoint(tx, c)
	})
	return due && err == nil, err
}

func (r *rules) writeCheckpoint(tx *store.Tx, c Checkpoint) error {
	session, err := tx.Session(c.Session.Agent, c.Session.ID)
	if err != nil {
		return err
	}
	num, err := tx.LastExchange(session.Num)
	if num == 0 || err != nil {
		return err
	}
	last, err := tx.Memory(num, store.WithoutOutput)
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
	// A fork that has added nothing has nothing to record.
	if buried, err := tx.HasTombstone(m.ID); err != nil || last.Duplicate {
		return err
	} else if !buried {
		if m.Num, err = tx.PutMemory(m); err != nil {
			return err
		}
		text = fmt.Sprintf("Messages %d-%d.\n%s", min(previous.Through+1, save.Through), save.Through, text)
		if err := tx.PutText(store.Slot{Memory: m.Num, Session: session.Num, Key: m.Key}, store.RoleText, r.policy.Prompt(text)); err != nil {
			return err
		}
	}
	return tx.PutSave(save, m.Num)
}

// Answer stores a reply that a hook reports, if it answers a save request made
// at the session's last exchange.
func (m *Writer) Answer(ctx context.Context, session store.Session, reply string) error {
	return m.change(ctx, func(tx *store.Tx) error {
		last, err := tx.LastExchange(session.Num)
		if err != nil {
			return err
		}
		if asked, err := tx.AskedAt(session.Num, last); !asked {
			return err
		}
		r, err := m.rules(tx.View)
		if err != nil {
			return err
		}
		return tx.PutSummary(last, store.HookSummary, time.Now(), r.policy.Text(reply))
	})
}

// MarkEnded records when the session ended, or for the zero time that it has not.
func (m *Writer) MarkEnded(ctx context.Context, session store.Session, at time.Time) error {
	if session.Num == 0 || session.Ended != at.IsZero() {
		return nil
	}
	return m.db.Update(ctx, func(tx *store.Tx) error { return tx.MarkEnded(session.Num, at) })
}

// ClaimRestore reports, to one caller, that a compacted session is owed its working state.
func (m *Writer) ClaimRestore(ctx context.Context, session store.Session) (owed bool, err error) {
	err = m.db.Update(ctx, func(tx *store.Tx) error {
		last, err := tx.LastExchange(session.Num)
		if err == nil {
			owed, err = tx.ClaimRestore(session, last)
		}
		return err
	})
	return owed && err == nil, err
}

// ErrNotCaptured is matched when something is to be written where capture is off.
var ErrNotCaptured = errors.New("capture is off")

// PutHandoff stores a handoff for dir's project, and returns its id.
func (m *Writer) PutHandoff(ctx context.Context, dir, text string) (id string, err error) {
	err = m.change(ctx, func(tx *store.Tx) error {
		r, err := m.rules(tx.View)
		if err != nil {
			return err
		}
		if standing, err := r.standing(tx.View, dir, ""); err != nil {
			return err
		} else if standing.Capture != CaptureOn {
			return fmt.Errorf("%w here (%s): %s", ErrNotCaptured, standing.Capture, standing.Reason)
		}
		handoff := store.Memory{Key: store.HandoffKey, Kind: kinds.Checkpoint, Dir: dir, Time: time.Now()}
		id = store.ID(store.HandoffKey, dir, strconv.FormatInt(handoff.Time.UnixNano(), 10))
		if handoff.Project, err = r.sites[dir].ensureProject(tx); err != nil {
			return err
		}
		handoff.ID = id
		if handoff.Num, err = tx.PutMemory(handoff); err != nil {
			return err
		}
		return tx.PutText(store.Slot{Memory: handoff.Num, Key: id}, store.RoleText, r.policy.Prompt(text))
	})
	return id, err
}
