package daemon

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"aforesaid/index"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/store"
	"aforesaid/rpc"
)

// openRecord never makes a new database where there has been one. The index is
// the witness, since it is made only once the database is.
func openRecord(home paths.Home) (db *store.DB, err error) {
	if err = store.Inspect(home.Path(paths.Database), index.Exists(home.Path(paths.Index))); err == nil {
		db, err = store.Open(home.Path(paths.Database))
	}
	if err != nil {
		return nil, outage{err}
	}
	return db, nil
}

func openIndex(home paths.Home) (*index.Index, error) {
	ix, err := index.Open(home.Path(paths.Index))
	if err != nil {
		return nil, outage{err}
	}
	return ix, nil
}

// registerRecord must come before the follower runs.
func (d *daemon) registerRecord(ctx context.Context) {
	if now, err := store.Read(ctx, d.db, store.View.Position); err == nil && d.follower.Ahead(now) {
		slog.Warn("the database is older than the index")
		d.rolledBack = true
	}
	rpc.DatabaseCheck.Handle(d.server, func(ctx context.Context, _ rpc.Empty) (rpc.Empty, error) {
		err := d.db.Check(ctx)
		if errors.Is(err, store.ErrDamaged) {
			err = rpc.Errorf(rpc.CodeUnavailable, "%v", err)
		}
		return rpc.Empty{}, err
	})
	rpc.DatabaseRecover.Handle(d.server, func(context.Context, rpc.Empty) (rpc.RecoverResult, error) {
		return rpc.RecoverResult{}, invalid("no damage is known, so nothing was changed; `aforesaid doctor` reads the whole database")
	})
}

// guardRecord ends the daemon's work at the first damage. It also looks for
// damage, which can be made good for as long as the agents keep their transcripts.
func (d *daemon) guardRecord(ctx context.Context) error {
	const week = 7 * 24 * time.Hour
	due := week
	if d.db.Large() {
		if due = time.Hour; d.rolledBack {
			due = 0
		}
	}
	for ; ; due = week {
		select {
		case <-ctx.Done():
			return nil
		case <-d.db.Damaged():
			return outage{d.db.Damage()}
		case <-time.After(due):
			if err := d.db.Check(ctx); err != nil && ctx.Err() == nil {
				slog.Warn("the database failed its check", "error", err)
			}
		}
	}
}
