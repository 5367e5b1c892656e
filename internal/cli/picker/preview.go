package picker

import (
	"context"
	"slices"

	tea "charm.land/bubbletea/v2"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/launch/control"
	"aforesaid/rpc"
)

const (
	// previewPage counts memories.
	previewPage = 8
	// linesAbove is how much is shown before a match.
	linesAbove = 2
)

// preview is the part of a session that has been read, and the place in it.
type preview struct {
	// around is the memory to open at, or "" for the last exchange.
	around  string
	matched marks

	page  rpc.TimelineResult
	lines []line
	top   int
	// err says why there is no page.
	err     error
	loading bool
}

// previewed is a page for a preview. side is -1 for the one before its first, 1 for the one after its last, and else 0.
type previewed struct {
	of   *preview
	side int
	page rpc.TimelineResult
	err  error
}

func (p *preview) load(ctx context.Context, client *rpc.Client, session rpc.Session, side int) tea.Cmd {
	params := rpc.TimelineParams{Agent: session.Agent, SessionID: session.SessionID, Limit: previewPage, Brief: p.around == ""}
	switch side {
	case -1:
		params.Cursor = p.page.PreviousCursor
	case 1:
		params.Cursor = p.page.NextCursor
	default:
		params.Around, params.Latest = p.around, p.around == ""
	}
	if p.loading || side != 0 && params.Cursor == "" {
		return nil
	}
	p.loading = true
	return func() tea.Msg {
		page, err := control.Call(ctx, client, rpc.SessionTimeline, params)
		return previewed{p, side, page, err}
	}
}

// opening reports whether the first page is on its way.
func (p *preview) opening() bool { return p.loading && p.page.Session.SessionID == "" }

func (p *preview) add(got previewed, width, height int) {
	p.loading, p.err = false, got.err
	if got.err != nil {
		return
	}
	// A checkpoint only repeats the conversation.
	got.page.Memories = slices.DeleteFunc(got.page.Memories, func(m rpc.Memory) bool { return m.Kind == kinds.Checkpoint && m.ID != p.around })
	lines, opening := p.layOut(got.page.Memories, width)
	switch got.side {
	case -1:
		p.page.Memories, p.page.PreviousCursor = append(got.page.Memories, p.page.Memories...), got.page.PreviousCursor
		p.lines, p.top = append(lines, p.lines...), p.top+len(lines)
	case 1:
		p.page.Memories, p.page.NextCursor = append(p.page.Memories, got.page.Memories...), got.page.NextCursor
		p.lines = append(p.lines, lines...)
	default:
		p.page, p.lines, p.top = got.page, lines, opening
		p.scroll(0, height)
	}
}

// layOut also returns the line at which to open.
func (p *preview) layOut(memories []rpc.Memory, width int) (lines []line, opening int) {
	for _, memory := range memories {
		var matched marks
		if memory.ID == p.around {
			matched = p.matched
		}
		own, best := layOut(memory, matched, width)
		if memory.ID == p.around || p.around == "" && memory.Kind == kinds.Exchange {
			opening = len(lines) + max(best-linesAbove, 0)
		}
		lines = append(lines, own...)
	}
	return lines, opening
}

// branch is that of the memory at which the preview opened.
func (p *preview) branch() string {
	for _, memory := range slices.Backward(p.page.Memories) {
		if memory.Branch != "" && (p.around == "" || memory.ID == p.around) {
			return memory.Branch
		}
	}
	return ""
}

func (p *preview) resize(width, height int) {
	p.lines, p.top = p.layOut(p.page.Memories, width)
	p.scroll(0, height)
}

// scroll returns the side whose next page will soon be needed, if any.
func (p *preview) scroll(by, height int) (side int) {
	last := max(len(p.lines)-1-height, 0) // the last line is blank
	p.top = min(max(p.top+by, 0), last)
	switch {
	case by < 0 && p.top < height:
		return -1
	case by > 0 && p.top > last-height:
		return 1
	}
	return 0
}
