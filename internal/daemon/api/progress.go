package api

import (
	"context"
	"fmt"
	"sync"
	"time"

	"aforesaid/internal/base/worker"
	"aforesaid/internal/daemon/ingest"
	"aforesaid/internal/recall/indexer"
	"aforesaid/internal/store"
	"aforesaid/rpc"
)

const reportEvery = 250 * time.Millisecond

// Progress follows files on their way into the index.
type Progress struct {
	DB    *store.DB
	Files *ingest.Files
	Index *indexer.Indexer
}

// importProgress is the part of status that is cheap enough to ask for often.
func (a Progress) importProgress(ctx context.Context) rpc.Progress {
	progress := a.Files.Progress()
	indexing, _ := store.Read(ctx, a.DB, a.Index.State) // status reports a failure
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
	value.Percentage = r.percent
	switch {
	case !r.begun:
		value.Kind, value.Title = "begin", "Reading history"
		r.begun = true
	case !p.Active:
		value.Kind, value.Message, value.Percentage = "end", "", 100
		*r = reporter{token: r.token}
	}
	return rpc.WorkProgress.Send(ctx, rpc.ProgressParams{Token: r.token, Value: value})
}

// withProgress has a method report on the import that it waits for, if the request has a token.
func withProgress[P, R any](a Progress, handle func(context.Context, P) (R, error)) func(context.Context, P) (R, error) {
	return func(ctx context.Context, params P) (R, error) {
		r := reporter{token: rpc.WorkToken(ctx)}
		if r.token == nil {
			return handle(ctx, params)
		}
		handling, handled := context.WithCancel(ctx)
		var reporting sync.WaitGroup
		defer reporting.Wait()
		defer handled()
		reporting.Go(func() {
			for {
				now := a.importProgress(ctx)
				now.Active = true
				if r.report(ctx, now) != nil {
					return
				}
				if worker.Sleep(handling, reportEvery) != nil {
					_ = r.report(ctx, rpc.Progress{}) // the reply will fail too
					return
				}
			}
		})
		return handle(ctx, params)
	}
}
