package store

import (
	"time"

	"aforesaid/internal/text/redact"
)

// Save is one checkpoint of a session.
type Save struct {
	Session int64
	// Exchange is the last that it covers, and Through that one's place among the human messages.
	Exchange int64
	Through  int
	Time     time.Time
	Reason   string
	Asked    bool

	// These are filled on reading only.
	Checkpoint string
	Answered   bool
}

// CheckpointKey names the checkpoint that ends with an exchange.
func CheckpointKey(exchangeKey string) string { return "checkpoint:" + exchangeKey }

// Saves lists a session's saves, oldest first.
func (v View) Saves(session int64) ([]Save, error) {
	return list(v.conn, func(s *Save) []any {
		return []any{&s.Session, &s.Exchange, &s.Through, millis{&s.Time}, &s.Reason, &s.Asked, &s.Checkpoint, &s.Answered}
	}, `SELECT session, exchange, through, time, reason, asked, coalesce((SELECT id FROM memories WHERE num = checkpoint), ''),
			asked AND EXISTS (SELECT 1 FROM summaries WHERE exchange = saves.exchange)
		FROM saves WHERE session = ? ORDER BY exchange`, session)
}

// SaveBefore returns the session's latest save that ends before an exchange, or the zero Save.
func (v View) SaveBefore(session, exchange int64) (Save, error) {
	return first(v.conn, func(s *Save) []any { return []any{&s.Exchange, &s.Through} },
		"SELECT exchange, through FROM saves WHERE session = ? AND exchange < ? ORDER BY exchange DESC LIMIT 1", session, exchange)
}

// AskedAt reports whether a summary was asked for at that exchange.
func (v View) AskedAt(session, exchange int64) (bool, error) {
	return first(v.conn, column[bool], "SELECT asked FROM saves WHERE session = ? AND exchange = ?", session, exchange)
}

// PutSave records s. A second save at the same exchange is the same save.
func (tx *Tx) PutSave(s Save, checkpoint int64) error {
	return tx.run("INSERT INTO saves VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET asked = asked OR excluded.asked",
		s.Session, s.Exchange, s.Through, s.Time.UnixMilli(), s.Reason, s.Asked, checkpoint)
}

// HookSummary is the key of a summary that only a hook has reported.
const HookSummary = "hook"

// PutSummary stores one reply to the save request made at an exchange. The
// transcript's replies take the place of the hook's.
func (tx *Tx) PutSummary(exchange int64, key string, at time.Time, text redact.Text) error {
	if key != HookSummary {
		if err := tx.run("DELETE FROM summaries WHERE exchange = ? AND key = ?", exchange, HookSummary); err != nil {
			return err
		}
	} else if told, err := first(tx.conn, column[bool], "SELECT 1 FROM summaries WHERE exchange = ?", exchange); told || err != nil {
		return err
	}
	if forgotten, err := tx.summaryForgotten(exchange); err != nil {
		return err
	} else if forgotten {
		text = redact.Text{}
	}
	_, err := tx.changeMemory(exchange, "INSERT OR IGNORE INTO summaries (exchange, key, time, text) VALUES (?, ?, ?, ?)", exchange, key, at.UnixMilli(), text.String())
	return err
}

// CheckpointsOf lists a session's checkpoints.
func (v View) CheckpointsOf(session int64) ([]int64, error) {
	return list(v.conn, column[int64], "SELECT num FROM memories WHERE session = ? AND kind = 'checkpoint'", session)
}
