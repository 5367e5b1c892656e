package daemon

import (
	"context"
	"errors"
	"math"
	"path/filepath"
	"strings"

	"aforesaid/internal/recall"
	"aforesaid/internal/store"
	"aforesaid/rpc"
)

func (d *daemon) listSessions(ctx context.Context, p rpc.SessionListParams) (rpc.SessionListResult, error) {
	result := rpc.SessionListResult{Sessions: []rpc.Session{}}
	if p.Limit < 0 {
		return result, invalid("limit is %d; give a positive number, or none for all", p.Limit)
	}
	from, err := parseCursor(p.Cursor, "sessions")
	if err != nil {
		return result, err
	}
	size := math.MaxInt32 - 1
	if p.Limit > 0 {
		size = min(size, p.Limit)
	}
	sessions, err := d.reader.Sessions(ctx, recall.SessionQuery{
		Dir: p.Cwd, Project: p.Project, SessionFilter: store.SessionFilter{Agent: strings.ToLower(p.Agent), Before: from.PageKey, Limit: size + 1},
	})
	sessions, result.NextCursor = cutPage(sessions, size, "sessions", store.ListedSession.PageKey)
	for _, session := range sessions {
		result.Sessions = append(result.Sessions, wireSession(session))
	}
	return result, refusal(err)
}

func (d *daemon) timeline(ctx context.Context, p rpc.TimelineParams) (rpc.TimelineResult, error) {
	result := rpc.TimelineResult{Memories: []rpc.Memory{}}
	if p.SessionID == "" {
		return result, invalid("session_id is empty; session/list gives the ids")
	}
	size, err := pageSize(p.Limit, 50)
	at, badCursor := parseCursor(p.Cursor, "from", "before")
	if err != nil || badCursor != nil {
		return result, errors.Join(err, badCursor)
	}
	q := recall.TimelineQuery{Agent: strings.ToLower(p.Agent), Session: p.SessionID, Limit: size, From: at.PageKey, Around: p.Around}
	if at.kind == "before" {
		q.From, q.Before = store.PageKey{}, at.PageKey
	} else if p.Latest && p.Cursor == "" {
		q.Before = store.PageKey{Time: math.MaxInt64}
	}
	page, err := d.reader.Timeline(ctx, q)
	switch {
	case errors.Is(err, recall.ErrNoSession), errors.Is(err, recall.ErrNotInSession):
		return result, rpc.Errorf(rpc.CodeNotFound, "%v; it may have been forgotten", err)
	case errors.Is(err, recall.ErrTwoSessions):
		return result, invalid("%v; give agent too", err)
	case err != nil:
		return result, err
	}
	result.Session = wireSession(page.Session)
	for _, m := range page.Memories {
		result.Memories = append(result.Memories, wireMemory(m))
	}
	if page.Next.Num != 0 {
		result.NextCursor = cursor{"from", page.Next}.String()
	}
	if page.Earlier {
		result.PreviousCursor = cursor{"before", page.Memories[0].PageKey()}.String()
	}
	return result, nil
}

func (d *daemon) fileHistory(ctx context.Context, p rpc.FileParams) (rpc.FileResult, error) {
	result := rpc.FileResult{Hits: []rpc.Hit{}}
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
	hits, err := d.reader.FileHistory(ctx, filepath.Clean(file), from.PageKey, size+1)
	hits, result.NextCursor = cutPage(hits, size, "file", recall.Hit.PageKey)
	for _, hit := range hits {
		result.Hits = append(result.Hits, wireHit(hit))
	}
	return result, err
}

func (d *daemon) activity(ctx context.Context, p rpc.ActivityParams) (rpc.ActivityResult, error) {
	result := rpc.ActivityResult{Days: []rpc.Activity{}}
	days, err := d.reader.Activity(ctx, p.Project, p.Since)
	for _, day := range days {
		result.Days = append(result.Days, rpc.Activity(day))
	}
	return result, refusal(err)
}
