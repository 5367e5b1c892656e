package api

import (
	"cmp"
	"context"
	"errors"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"aforesaid/internal/recall"
	"aforesaid/internal/store"
	"aforesaid/internal/vault/pages"
	"aforesaid/rpc"
)

// Browse serves the methods that list sessions and their memories.
type Browse struct {
	Reader *recall.Reader
}

// Register adds the methods to server.
func (a Browse) Register(server *rpc.Server) {
	rpc.SessionList.Handle(server, a.listSessions)
	rpc.SessionTimeline.Handle(server, a.timeline)
	rpc.SessionActivity.Handle(server, a.activity)
	rpc.MemoryByFile.Handle(server, a.fileHistory)
}

func (a Browse) listSessions(ctx context.Context, p rpc.SessionListParams) (result rpc.SessionListResult, err error) {
	if p.Limit < 0 {
		return result, invalid("limit is %d; give a positive number, or none for all", p.Limit)
	}
	order := cmp.Or(p.Sort, store.SessionOrders[0])
	if !slices.Contains(store.SessionOrders, order) {
		return result, invalid("sort is %.40q; give one of %s", p.Sort, strings.Join(store.SessionOrders, ", "))
	}
	filter, badFilter := filterOf(p.Filter())
	from, badCursor := parseCursor(p.Cursor, order)
	if err := cmp.Or(badFilter, badCursor); err != nil {
		return result, err
	}
	filter.Dir = p.Cwd
	size := math.MaxInt32 - 1
	if p.Limit > 0 {
		size = min(size, p.Limit)
	}
	sessions, err := a.Reader.Sessions(ctx, recall.SessionQuery{Filter: filter, Text: p.Query, IDStart: p.IDStart, Order: order, Before: from.PageKey, Limit: size + 1, Brief: p.Brief})
	sessions, result.NextCursor = cutPage(sessions, size, order, store.ListedSession.PageKey)
	result.Sessions = wireAll(sessions, wireSession)
	return result, refusal(err)
}

func (a Browse) timeline(ctx context.Context, p rpc.TimelineParams) (result rpc.TimelineResult, err error) {
	if p.SessionID == "" {
		return result, invalid("session_id is empty; session/list gives the ids")
	}
	size, err := pageSize(p.Limit, 50)
	at, badCursor := parseCursor(p.Cursor, "from", "before")
	if err != nil || badCursor != nil {
		return result, errors.Join(err, badCursor)
	}
	q := recall.TimelineQuery{Agent: strings.ToLower(p.Agent), Session: p.SessionID, Limit: size, From: at.PageKey, Around: p.Around, Detail: store.Detail(!p.Brief)}
	if at.kind == "before" {
		q.From, q.Before = store.PageKey{}, at.PageKey
	} else if p.Latest && p.Cursor == "" {
		q.Before = store.PageKey{Time: math.MaxInt64}
	}
	page, err := a.Reader.Timeline(ctx, q)
	switch {
	case errors.Is(err, recall.ErrNoSession), errors.Is(err, recall.ErrNotInSession):
		return result, rpc.Errorf(rpc.CodeNotFound, "%v; it may have been forgotten", err)
	case errors.Is(err, recall.ErrTwoSessions):
		return result, invalid("%v; give more of it, or the agent too", err)
	case err != nil:
		return result, err
	}
	result.Session = wireSession(page.Session)
	result.Memories = wireAll(page.Memories, func(m store.Memory) rpc.Memory { return wireMemory(recall.Opening(m), p.Markdown) })
	if p.Markdown {
		result.Markdown = pages.SessionHeading(page.Session)
	}
	if page.Next.Num != 0 {
		result.NextCursor = cursor{"from", page.Next}.String()
	}
	if page.Earlier {
		result.PreviousCursor = cursor{"before", page.Memories[0].PageKey()}.String()
	}
	return result, nil
}

func (a Browse) fileHistory(ctx context.Context, p rpc.FileParams) (result rpc.FileResult, err error) {
	file := p.Path
	if !filepath.IsAbs(file) {
		file = filepath.Join(p.Cwd, file)
	}
	if p.Path == "" || !filepath.IsAbs(file) {
		return result, invalid("path is %.200q; give an absolute path, or a relative one with an absolute cwd", p.Path)
	}
	size, err := pageSize(p.Limit, 20)
	from, badCursor := parseCursor(p.Cursor, "file")
	if err != nil || badCursor != nil {
		return result, errors.Join(err, badCursor)
	}
	hits, err := a.Reader.FileHistory(ctx, filepath.Clean(file), from.PageKey, size+1)
	hits, result.NextCursor = cutPage(hits, size, "file", recall.Hit.PageKey)
	result.Hits = wireAll(hits, wireHit)
	return result, err
}

func (a Browse) activity(ctx context.Context, p rpc.ActivityParams) (result rpc.ActivityResult, err error) {
	quarters, err := a.Reader.Activity(ctx, p.Project, p.Since)
	counts := map[rpc.Activity]int{}
	for _, quarter := range quarters {
		row := rpc.Activity{Day: quarter.Start.Local().Format(time.DateOnly), Agent: quarter.Agent}
		if p.Quarters {
			row.Start = quarter.Start
		}
		counts[row] += quarter.Exchanges
	}
	result.Days = []rpc.Activity{}
	for row, count := range counts {
		row.Exchanges = count
		result.Days = append(result.Days, row)
	}
	slices.SortFunc(result.Days, func(a, b rpc.Activity) int {
		return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.Day, b.Day), cmp.Compare(a.Agent, b.Agent))
	})
	return result, refusal(err)
}
