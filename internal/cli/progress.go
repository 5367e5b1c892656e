package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

// redrawEvery is also how long work must last before it shows a bar at all.
const redrawEvery = 150 * time.Millisecond

// awaitImport waits for an import that is under way, unless told not to, and
// returns the status that an answer will be based on.
func (a *app) awaitImport(ctx context.Context, client *rpc.Client) (rpc.StatusResult, error) {
	status, err := call(ctx, client, rpc.Status, rpc.Empty{})
	if err != nil || !status.Import.Active {
		return status, err
	}
	if a.noWait {
		a.note("%s", a.err.paint(dim, "Still importing, so this may be incomplete."))
		return status, nil
	}
	return a.callWithProgress(ctx, client, rpc.IngestSync)
}

// callWithProgress makes a call of any length, with a bar on a terminal.
func (a *app) callWithProgress(ctx context.Context, client *rpc.Client, method rpc.Method[rpc.Empty, rpc.StatusResult]) (rpc.StatusResult, error) {
	defer a.showProgress(ctx, client)()
	return method.Call(ctx, client, rpc.Empty{})
}

// showProgress draws the bar, on a terminal, until stop has erased it.
func (a *app) showProgress(ctx context.Context, client *rpc.Client) (stop func()) {
	if a.err.width == 0 {
		return func() {}
	}
	drawing, cancel := context.WithCancel(ctx)
	erased := make(chan struct{})
	go func() {
		defer close(erased)
		a.drawProgress(drawing, client)
	}()
	return func() {
		cancel()
		<-erased
	}
}

func (a *app) drawProgress(ctx context.Context, client *rpc.Client) {
	defer a.err.redraw("")
	ticker := time.NewTicker(redrawEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		// The call being waited for reports any failure.
		if status, err := call(ctx, client, rpc.Status, rpc.Empty{}); err == nil {
			a.err.redraw(progressLine(status.Import, a.err.width-1))
		}
	}
}

// progressLine describes p in at most width columns.
func progressLine(p rpc.Progress, width int) string {
	if p.BytesDone >= p.BytesTotal {
		return clip(describeProgress(p)+"…", width)
	}
	return barLine("Importing ", float64(p.BytesDone)/float64(p.BytesTotal), amounts(p), width)
}

func barLine(label string, share float64, amounts string, width int) string {
	const minBar, maxBar = 8, 24
	figures := fmt.Sprintf("%3d%%  %s", int(share*100), amounts)
	bar := min(maxBar, width-columns(label+figures)-1)
	if bar < minBar {
		return clip(label+figures, width)
	}
	filled := int(share * float64(bar))
	return label + strings.Repeat("█", filled) + strings.Repeat("░", bar-filled) + " " + figures
}

// A meter shows long work: as a bar on a terminal, and otherwise as a line for each tenth.
type meter struct {
	*app
	shown string
}

func (m *meter) show(label string, share float64, amounts string) {
	share = min(share, 1)
	if m.err.width > 0 {
		m.err.redraw(barLine(label+" ", share, amounts, m.err.width-1))
	} else if stage := fmt.Sprint(label, int(share*10)); stage != m.shown {
		m.shown = stage
		m.note("%s: %s", label, amounts)
	}
}

func (m *meter) download(model rpc.Model) {
	m.show("Downloading "+plain.Line(model.Name), float64(model.BytesDone)/float64(max(model.BytesTotal, 1)), downloaded(model))
}

func (m *meter) erase() {
	if m.err.width > 0 {
		m.err.redraw("")
	}
}

func describeProgress(p rpc.Progress) string {
	switch {
	case p.BytesDone < p.BytesTotal:
		return "Importing " + amounts(p)
	case p.Unindexed > 0:
		return "Indexing " + count(p.Unindexed, "memory")
	case p.FilesTotal > 0:
		return "Indexing"
	}
	return "Catching up"
}

func amounts(p rpc.Progress) string {
	return fmt.Sprintf("%s of %s, %s of %s", size(p.BytesDone), size(p.BytesTotal), number(p.FilesDone), count(p.FilesTotal, "file"))
}
