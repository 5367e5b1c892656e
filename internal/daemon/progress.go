package daemon

import (
	"context"
	"fmt"
	"time"

	"aforesaid/internal/store"
	"aforesaid/rpc"
)

const reportEvery = 250 * time.Millisecond

// importProgress is the part of status that is cheap enough to ask for often.
func (d *daemon) importProgress(ctx context.Context) rpc.Progress {
	progress, _, _ := d.importer.state()
	indexing, _ := store.Read(ctx, d.db, d.follower.State) // status reports a failure
	progress.Unindexed = indexing.Behind
	progress.Active = progress.Active || indexing.Behind > 0 && indexing.Failure == nil
	return progress
}

// isLong tells an import from the appends of a running session.
func isLong(p rpc.Progress) bool {
	return p.Active && (p.BytesTotal-p.BytesDone > 2<<20 || p.Unindexed > 10*mostNotices)
}

// A reporter sends one token's progress: a begin, reports, and an end.
type reporter struct {
	token   any
	begun   bool
	percent int
}

func (r *reporter) report(ctx context.Context, p rpc.Progress) error {
	value := rpc.WorkDone{Kind: "report", Import: p, Message: fmt.Sprintf("%d of %d files", p.FilesDone, p.FilesTotal)}
	if p.BytesTotal > 0 { // more files may be found, but a bar never goes back
		r.percent = max(r.percent, int(min(99, 100*p.BytesDone/p.BytesTotal)))
	}
	if p.FilesDone == p.FilesTotal {
		value.Message = fmt.Sprintf("%d memories to index", p.Unindexed)
	}
	switch value.Percentage = r.percent; {
	case !r.begun:
		value.Kind, value.Title, r.begun = "begin", "Reading history", true
	case !p.Active:
		value.Kind, value.Message, value.Percentage = "end", "", 100
		r.begun, r.percent = false, 0
	}
	return rpc.WorkProgress.Send(ctx, rpc.ProgressParams{Token: r.token, Value: value})
}

// withProgress has a method report on the import that it waits for, if the request has a token.
func withProgress[P, R any](d *daemon, handle func(context.Context, P) (R, error)) func(context.Context, P) (R, error) {
	return func(ctx context.Context, params P) (R, error) {
		r := reporter{token: rpc.WorkToken(ctx)}
		if r.token == nil {
			return handle(ctx, params)
		}
		handled, ended := make(chan struct{}), make(chan struct{})
		go func() {
			defer close(ended)
			for working := true; working; {
				now := d.importProgress(ctx)
				if now.Active = true; r.report(ctx, now) != nil {
					return
				}
				select {
				case <-handled:
					working = false
				case <-time.After(reportEvery):
				}
			}
			_ = r.report(ctx, rpc.Progress{}) // the reply will fail too
		}()
		defer func() {
			close(handled)
			<-ended
		}()
		return handle(ctx, params)
	}
}
