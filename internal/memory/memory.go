// Package memory makes every change to the record. All content passes the
// capture policy here, on its way to the store.
package memory

import (
	"context"
	"sync/atomic"

	"aforesaid/internal/config"
	"aforesaid/internal/store"
	"aforesaid/internal/vault"
)

// Writer is safe for concurrent use.
type Writer struct {
	db       *store.DB
	vault    vault.Dir
	settings func() config.Settings
	compiled atomic.Pointer[compiledPolicy]
	// gate admits one bounded step at a time, in order of arrival. So a cursor
	// cannot move between being read and being written, and no capture
	// interleaves with a forget, a purge or a move.
	gate chan struct{}
}

// New returns the writer of db. settings gives those in force.
func New(db *store.DB, settings func() config.Settings) *Writer {
	return &Writer{db: db, settings: settings, gate: make(chan struct{}, 1)}
}

// change commits write under the gate.
func (m *Writer) change(ctx context.Context, write func(*store.Tx) error) error {
	leave, err := m.enter(ctx)
	if err != nil {
		return err
	}
	defer leave()
	return m.db.Update(ctx, write)
}

func (m *Writer) enter(ctx context.Context) (leave func(), err error) {
	select {
	case m.gate <- struct{}{}:
		return func() { <-m.gate }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Compact records that the session's agent has lost sight of what came
// before. certain is false for a sign that may repeat an earlier one.
func (m *Writer) Compact(ctx context.Context, agent, session string, certain bool) error {
	return m.db.Update(ctx, func(tx *store.Tx) error {
		if err := tx.Compact(agent, session); err != nil || !certain {
			return err
		}
		return tx.ExpectRestore(agent, session)
	})
}

// PutFits stores the gate's calibration.
func (m *Writer) PutFits(ctx context.Context, fits []store.Fit) error {
	return m.db.Update(ctx, func(tx *store.Tx) (err error) {
		for i := 0; err == nil && i < len(fits); i++ {
			err = tx.PutFit(fits[i])
		}
		return err
	})
}
