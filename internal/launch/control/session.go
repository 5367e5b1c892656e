package control

import (
	"context"

	"aforesaid/rpc"
)

// WholeSession joins the pages of a session's timeline.
func WholeSession(ctx context.Context, client *rpc.Client, params rpc.TimelineParams) (rpc.TimelineResult, error) {
	whole, err := Call(ctx, client, rpc.SessionTimeline, params)
	for whole.NextCursor != "" && err == nil {
		var page rpc.TimelineResult
		params.Cursor = whole.NextCursor
		page, err = Call(ctx, client, rpc.SessionTimeline, params)
		whole.Memories, whole.NextCursor = append(whole.Memories, page.Memories...), page.NextCursor
	}
	return whole, err
}
