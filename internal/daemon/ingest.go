package daemon

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"aforesaid/internal/base/paths"
	"aforesaid/internal/memory"
	"aforesaid/internal/store"
	"aforesaid/rpc"
	"aforesaid/watcher"
)

// ingest reads a file or folder once. The path is not watched afterwards.
func (d *daemon) ingest(ctx context.Context, p rpc.IngestParams) (rpc.IngestResult, error) {
	result := rpc.IngestResult{Problems: []string{}}
	path := paths.Expand(p.Path)
	if !filepath.IsAbs(path) {
		return result, invalid("path is %q; give the absolute path of a file or folder", p.Path)
	}
	info, err := os.Stat(path)
	if err != nil {
		return result, rpc.Errorf(rpc.CodeNotFound, "%v; check the path", err)
	}
	dir := path
	if !info.IsDir() {
		dir = filepath.Dir(path)
	}
	if standing, err := d.memory.Standing(ctx, dir, store.Session{}); err != nil {
		return result, err
	} else if standing.Capture != memory.CaptureOn {
		return result, rpc.Errorf(rpc.CodeUnavailable, "capture is %s for %s: %s", standing.Capture, dir, standing.Reason)
	}
	var files []watcher.File
	walk := watcher.New(watcher.Options{
		Match:   func(path string) bool { return offerable(d.home, path) },
		Changed: func(found []watcher.File) { files = append(files, found...) },
	})
	walk.SetRoots([]string{path})
	if err := walk.Scan(ctx); err != nil {
		return result, err
	}
	for _, dir := range walk.Status().Unreadable {
		result.Problems = append(result.Problems, dir+": cannot list it; check its permissions")
	}
	d.importer.add(resolved(files), func(string) bool { return true })
	if err := d.importer.wait(ctx); err != nil {
		return result, err
	}
	err = d.db.View(ctx, func(v store.View) error {
		for _, file := range files {
			read, err := v.File(file.Path)
			switch failure := d.importer.abandon(file.Path); {
			case err != nil:
				return err
			case failure != nil:
				result.Problems = append(result.Problems, fmt.Sprintf("%s: %v", file.Path, failure))
			case read.Document:
				result.Documents++
			case read.Session != 0:
				result.Transcripts++
				result.SkippedLines += read.Skipped
			case read.Unrecognised || read.Skipped > 0:
				result.Problems = append(result.Problems, file.Path+": not a transcript of a known agent")
			case read.Offset > 0:
				result.Problems = append(result.Problems, file.Path+": nothing of it is kept: it is forgotten, excluded or from a pause, or has no messages")
			}
		}
		return nil
	})
	if err != nil {
		return result, err
	}
	return result, d.follower.Wait(ctx)
}
