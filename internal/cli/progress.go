package cli

import (
	"context"
	"fmt"
	"sync"
	"time"

	"aforesaid/internal/base/worker"
	"aforesaid/internal/cli/term"
	"aforesaid/internal/launch/control"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

// redrawInterval is also how long work must last before it shows a bar at all.
const redrawInterval = 150 * time.Millisecond

// awaitImport waits for an import that is under way, unless told not to.
func awaitImport(c *invocation) (err error) {
	c.status, err = call(c, rpc.Status, rpc.Empty{})
	switch {
	case err != nil || !c.status.Import.Active:
	case c.noWait:
		c.hint("Still importing, so this may be incomplete.")
	default:
		c.status, err = callWithProgress(c, rpc.IngestSync, rpc.Empty{})
	}
	return err
}

// callWithProgress makes a call of any length, with a bar on a terminal.
func callWithProgress[P, R any](c *invocation, method rpc.Method[P, R], params P) (R, error) {
	if c.err.Width > 0 {
		stop := watchStatus(c, func(status rpc.StatusResult) { c.err.Redraw(progressLine(status.Import, c.err.Width-1)) })
		defer stop()
	}
	return method.Call(c.ctx, c.client, params)
}

// watchStatus passes the daemon's status to draw at intervals, from another
// goroutine, until stop has erased what was drawn.
func watchStatus(c *invocation, draw func(rpc.StatusResult)) (stop func()) {
	ctx, cancel := context.WithCancel(c.ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		for worker.Sleep(ctx, redrawInterval) == nil {
			// The call being waited for reports any failure.
			if status, err := control.Call(ctx, c.client, rpc.Status, rpc.Empty{}); err == nil {
				draw(status)
			}
		}
	})
	return func() {
		cancel()
		watching.Wait()
		c.err.Redraw("")
	}
}

// A meter shows long work: as a bar on a terminal, and otherwise as a line for each tenth.
type meter struct {
	app
	lastTenth string
}

func (m *meter) show(label string, done, total int64, amounts string) {
	share := min(float64(done)/float64(max(total, 1)), 1)
	if m.err.Width > 0 {
		m.err.Redraw(term.Bar(label+" ", share, amounts, m.err.Width-1))
	} else if tenth := fmt.Sprint(label, int(share*10)); tenth != m.lastTenth {
		m.lastTenth = tenth
		m.note("%s: %s", label, amounts)
	}
}

func (m *meter) download(model rpc.Model) {
	m.show("Downloading "+plain.Line(model.Name), model.BytesDone, model.BytesTotal, downloaded(model))
}

// progressLine describes p in at most width columns.
func progressLine(p rpc.Progress, width int) string {
	if p.BytesDone >= p.BytesTotal {
		return term.Clip(describeProgress(p)+"…", width)
	}
	return term.Bar("Importing ", float64(p.BytesDone)/float64(p.BytesTotal), importAmounts(p), width)
}

func describeProgress(p rpc.Progress) string {
	switch {
	case p.BytesDone < p.BytesTotal:
		return "Importing " + importAmounts(p)
	case p.Unindexed > 0:
		return "Indexing " + term.Count(p.Unindexed, "memory")
	case p.FilesTotal > 0:
		return "Indexing"
	}
	return "Catching up"
}

func importAmounts(p rpc.Progress) string {
	return fmt.Sprintf("%s of %s, %s of %s", term.Size(p.BytesDone), term.Size(p.BytesTotal), term.Number(p.FilesDone), term.Count(p.FilesTotal, "file"))
}
