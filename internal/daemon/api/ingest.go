package api

import (
	"context"
	"os"
	"path/filepath"

	"aforesaid/internal/base/paths"
	"aforesaid/internal/daemon/ingest"
	"aforesaid/internal/memory/policy"
	"aforesaid/rpc"
)

// Ingestion serves the methods that read files or rebuild the index.
type Ingestion struct {
	Status
	Policy *policy.Policy
	// Sync returns once all that is on disk now is searchable.
	Sync func(context.Context) error
}

// Register adds the methods to server.
func (a Ingestion) Register(server *rpc.Server) {
	rpc.IngestSync.Handle(server, withProgress(a.Progress, a.sync))
	rpc.IngestPath.Handle(server, withProgress(a.Progress, a.readPath))
	rpc.IndexRebuild.Handle(server, withProgress(a.Progress, a.rebuild))
}

func (a Ingestion) sync(ctx context.Context, _ rpc.Empty) (rpc.StatusResult, error) {
	if err := a.Sync(ctx); err != nil {
		return rpc.StatusResult{}, err
	}
	return a.status(ctx, rpc.Empty{})
}

func (a Ingestion) rebuild(ctx context.Context, _ rpc.Empty) (rpc.StatusResult, error) {
	if err := a.Index.Rebuild(ctx); err != nil {
		return rpc.StatusResult{}, err
	}
	return a.sync(ctx, rpc.Empty{})
}

func (a Ingestion) readPath(ctx context.Context, p rpc.IngestParams) (result rpc.IngestResult, err error) {
	path := paths.Expand(p.Path)
	if !filepath.IsAbs(path) {
		return result, invalid("path is %q; give the absolute path of a file or folder", p.Path)
	}
	if err := ingest.Answers(path); err != nil {
		return result, refusal(err)
	}
	info, err := os.Stat(path)
	if err != nil {
		return result, rpc.Errorf(rpc.CodeNotFound, "%v; check the path", err)
	}
	dir := path
	if !info.IsDir() {
		dir = filepath.Dir(path)
	}
	capture, err := a.Policy.StatusOf(ctx, dir)
	if err != nil {
		return result, err
	}
	if capture.State != policy.On {
		return result, rpc.Errorf(rpc.CodeUnavailable, "capture is %s for %s: %s", capture.State, dir, capture.Reason)
	}
	if result, err = a.Files.ReadPath(ctx, path); err != nil {
		return result, err
	}
	return result, a.Index.Wait(ctx)
}
