package upkeep

import (
	"context"
	"log/slog"
	"sync"

	"aforesaid/internal/recall"
	"aforesaid/internal/store"
)

// A Calibrator keeps recall warm, and its thresholds fitted to the history.
type Calibrator struct {
	db        *store.DB
	reader    *recall.Reader
	importing func() bool
	// starting has the folder of a session that has just begun.
	starting chan string
	// lock keeps a second caller from repeating the work of the first.
	lock sync.Mutex
}

// NewCalibrator returns a calibrator that gives way to imports.
func NewCalibrator(db *store.DB, reader *recall.Reader, importing func() bool) *Calibrator {
	return &Calibrator{db: db, reader: reader, importing: importing, starting: make(chan string, 1)}
}

// Prepare has Run make recall ready for a session in dir.
func (c *Calibrator) Prepare(dir string) {
	select {
	case c.starting <- dir:
	default:
	}
}

// Run warms recall, and calibrates it whenever a session starts.
func (c *Calibrator) Run(ctx context.Context) {
	c.reader.Warm(ctx, "")
	for {
		select {
		case <-ctx.Done():
			return
		case dir := <-c.starting:
			c.reader.Warm(ctx, dir)
			if !c.importing() {
				c.Calibrate(ctx)
			}
		}
	}
}

// Calibrate leaves the thresholds as they were if it fails.
func (c *Calibrator) Calibrate(ctx context.Context) {
	c.lock.Lock()
	defer c.lock.Unlock()
	fits, err := c.reader.Calibrate(ctx)
	if err == nil && len(fits) > 0 {
		err = c.db.Update(ctx, func(tx *store.Tx) error { return tx.PutFits(fits) })
	}
	if err != nil && ctx.Err() == nil {
		slog.Warn("cannot calibrate recall", "error", err)
	}
}
