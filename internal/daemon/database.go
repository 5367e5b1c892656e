package daemon

import (
	"context"
	"log/slog"
	"time"

	"aforesaid/index"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/store"
)

// openDatabase never makes a new database where there has been one. The index
// shows that, since it is made only once the database is.
func openDatabase(home paths.Home) (*store.DB, error) {
	path := home.Path(paths.Database)
	if err := store.Inspect(path, index.Exists(home.Path(paths.Index))); err != nil {
		return nil, outage{err}
	}
	db, err := store.Open(path)
	if err != nil {
		return nil, outage{err}
	}
	return db, nil
}

// watchForDamage ends the daemon's work at the first damage. It also looks for
// damage, which can be made good for as long as the agents keep their transcripts.
func watchForDamage(ctx context.Context, db *store.DB, suspect bool) error {
	const week = 7 * 24 * time.Hour
	due := time.Hour
	if !db.Large() { // it was checked when it was opened
		due = week
	} else if suspect {
		due = 0
	}
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-db.Damaged():
			return outage{db.Damage()}
		case <-time.After(due):
			if err := db.Check(ctx); err != nil && ctx.Err() == nil {
				slog.Warn("the database failed its check", "error", err)
			}
			due = week
		}
	}
}
