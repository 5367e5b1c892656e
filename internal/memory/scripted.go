package memory

import (
	"cmp"
	"context"
	"slices"
	"time"

	"aforesaid/internal/store"
)

// A scriptedTurn is one whose prompt came from a script, as only its hooks could tell.
type scriptedTurn struct {
	agent, session string
	began, ended   time.Time
}

// MarkScripted records that a script sent the prompt of the turn that hook ends.
// prompted is the time of the prompt's hook, or zero if that was missed.
func (w *Writer) MarkScripted(ctx context.Context, hook Hook, prompted time.Time) error {
	const (
		turnsKept = 64
		// An agent may date a prompt before it runs the hook.
		lead = 2 * time.Second
	)
	turn := scriptedTurn{agent: hook.Agent, session: hook.Session, ended: hook.Time}
	return w.Change(ctx, func(c Change) error {
		if !prompted.IsZero() { // Copilot CLI writes the turn only after its last hook
			turn.began = prompted.Add(-lead)
			w.scripted = append(w.scripted[max(len(w.scripted)-turnsKept+1, 0):], turn)
		}
		session, err := SessionOf(c.Tx.View, hook)
		if session.Num == 0 || err != nil {
			return err
		}
		last, err := c.Tx.LastExchangeBetween(session.Num, turn.began, turn.ended)
		return cmp.Or(err, c.Tx.SetSender(last, store.SenderScript))
	})
}

// inScriptedTurn reports whether the session's hooks have told of a script's turn at that time.
func (w *sessionWriter) inScriptedTurn(at time.Time) bool {
	return slices.ContainsFunc(w.scripted, func(t scriptedTurn) bool {
		return t.agent == w.agent && t.session == w.session && !at.Before(t.began) && !at.After(t.ended)
	})
}
