package upkeep

import (
	"context"

	"aforesaid/internal/recall"
)

// A Warmer has recall ready before a session's first prompt.
type Warmer struct {
	reader *recall.Reader
	// starting has the folder of a session that has just begun.
	starting chan string
}

// NewWarmer returns a warmer that works while Run runs.
func NewWarmer(reader *recall.Reader) *Warmer {
	return &Warmer{reader: reader, starting: make(chan string, 1)}
}

// Prepare has Run make recall ready for a session in dir.
func (w *Warmer) Prepare(dir string) {
	select {
	case w.starting <- dir:
	default:
	}
}

// Run warms recall at once, and again whenever a session starts.
func (w *Warmer) Run(ctx context.Context) {
	w.reader.Warm(ctx, "")
	for {
		select {
		case <-ctx.Done():
			return
		case dir := <-w.starting:
			w.reader.Warm(ctx, dir)
		}
	}
}
