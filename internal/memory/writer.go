// Package memory writes memories to the database: transcripts, what hooks
// report, documents, notes and checkpoints. It also pauses, moves and erases.
// All content passes package policy on its way.
package memory

import (
	"cmp"
	"context"
	"errors"

	"aforesaid/internal/base/look"
	"aforesaid/internal/base/worker"
	"aforesaid/internal/delivery"
	"aforesaid/internal/memory/policy"
	"aforesaid/internal/project/registry"
	"aforesaid/internal/store"
	"aforesaid/internal/vault"
)

// A step is bounded so that a hook never waits long behind an import, and
// spans files so that small ones do not each cost a sync of the disk.
const (
	StepBytes   = 1 << 20
	StepEntries = 1000
)

// Writer is safe for concurrent use.
type Writer struct {
	db     *store.DB
	policy *policy.Policy
	vault  vault.Dir
	// lock admits one bounded step at a time, so no capture interleaves with a forget, a purge or a move.
	lock  worker.Lock
	early earlyReads
	// noticed are the surroundings that were last recorded, if that is known. noticing guards them.
	noticed  *Surroundings
	noticing worker.Lock

	onPauses func([]delivery.Paused) error
	// published is what onPauses was last given, or nil if it has not yet succeeded. lock guards it.
	published []delivery.Paused
	// scripted has the latest turns of scripts, whose transcripts may be still to come. lock guards it.
	scripted []scriptedTurn
}

// NewWriter returns the writer of db. onPauses is told of the pauses in force
// after the first commit, and after any that changes them or their projects' folders.
func NewWriter(db *store.DB, rules *policy.Policy, notes vault.Dir, onPauses func([]delivery.Paused) error) *Writer {
	return &Writer{db: db, policy: rules, vault: notes, lock: worker.NewLock(), noticing: worker.NewLock(), onPauses: onPauses}
}

// A Change is one write transaction, under the rules in force at that moment.
type Change struct {
	*policy.Rules
	Tx       *store.Tx
	vault    vault.Dir
	scripted []scriptedTurn
	judged   verdicts
}

// Change commits what write does, or nothing if it fails. If write looks at a folder, it runs again.
func (w *Writer) Change(ctx context.Context, write func(Change) error) error {
	return look.Run(ctx, func(ctx context.Context) error { return w.attempt(ctx, write) })
}

func (w *Writer) attempt(ctx context.Context, write func(Change) error) error {
	if err := w.lock.Acquire(ctx); err != nil {
		return err
	}
	defer w.lock.Release()
	err := w.db.Update(ctx, func(tx *store.Tx) error {
		rules, err := w.policy.Rules(tx.View)
		if err != nil {
			return err
		}
		if err := write(Change{Rules: rules, Tx: tx, vault: w.vault, scripted: w.scripted}); err != nil {
			return err
		}
		if err := rules.JoinProjects(tx); err != nil {
			return err
		}
		return tx.OrderVersions()
	})
	if err != nil {
		return err
	}
	return w.publishPauses(ctx)
}

// Start comes before any other write. It joins the projects that an earlier release
// stored apart, so that their pauses reach every clone, and publishes the pauses.
func (w *Writer) Start(ctx context.Context) error {
	joinErr := w.Change(ctx, func(c Change) error { return cmp.Or(c.markRedactedIfEmpty(), registry.JoinStored(c.Tx)) })
	if joinErr == nil {
		return nil
	}
	return errors.Join(joinErr, w.Change(ctx, func(Change) error { return nil }))
}

// Compact records that the session's agent has lost sight of what came
// before. certain is false for a sign that may repeat an earlier one.
func (w *Writer) Compact(ctx context.Context, agent, session string, certain bool) error {
	return w.db.Update(ctx, func(tx *store.Tx) error {
		if err := tx.Compact(agent, session); err != nil || !certain {
			return err
		}
		return tx.ExpectRestore(agent, session)
	})
}
