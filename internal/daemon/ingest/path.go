package ingest

import (
	"context"
	"fmt"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/look"
	"aforesaid/internal/store"
	"aforesaid/rpc"
	"aforesaid/transcript"
	"aforesaid/watcher"
)

const nothingKept = ": it was read, but nothing of it is kept: it has no messages, " +
	"is another tool's own session or an imported copy, or is forgotten, excluded or from a pause"

// ReadPath reads a file or folder once. The path is not watched afterwards.
func (f *Files) ReadPath(ctx context.Context, path string) (rpc.IngestResult, error) {
	result := rpc.IngestResult{Problems: []string{}}
	var files []watcher.File
	walk := watcher.New(watcher.Options{
		Match:   func(path string) bool { return f.offerable(path) || transcript.HasExportName(path) },
		Changed: func(found []watcher.File) { files = append(files, found...) },
	})
	walk.SetRoots([]string{path})
	if err := walk.Scan(ctx); err != nil {
		return result, err
	}
	for _, dir := range walk.Status().Unreadable {
		result.Problems = append(result.Problems, dir+": cannot list it; check its permissions")
	}
	files = resolved(files)
	f.queue.relist(files)
	f.queue.add(files, func(string) bool { return true })
	if err := f.queue.wait(ctx); err != nil {
		return result, err
	}
	err := f.db.View(ctx, func(v store.View) error {
		for _, file := range files {
			failure := f.queue.abandon(file.Path)
			read, err := v.File(file.Path)
			switch {
			case err != nil:
				return err
			case failure != nil:
				result.Problems = append(result.Problems, fmt.Sprintf("%s: %v", file.Path, failure))
			case transcript.HoldsSessions(file.Path):
				if err := countSessions(v, file.Path, &result); err != nil {
					return err
				}
			case read.Document:
				result.Documents++
			case read.Session != 0:
				result.Transcripts++
				result.SkippedLines += read.Skipped
			case read.Unrecognised || read.Skipped > 0:
				result.Problems = append(result.Problems, file.Path+": not a transcript of a known agent")
			case read.Offset > 0:
				result.Problems = append(result.Problems, file.Path+nothingKept)
			}
		}
		return nil
	})
	return result, err
}

// countSessions counts each session of a file as a transcript.
func countSessions(v store.View, path string, result *rpc.IngestResult) error {
	sessions, err := v.FilesStarting(transcript.SessionPath(path, ""))
	before, unrecognised := result.Transcripts, false
	for _, session := range sessions {
		if session.Missing {
			continue
		}
		result.SkippedLines += session.Skipped
		unrecognised = unrecognised || session.Unrecognised
		if session.Session != 0 {
			result.Transcripts++
		}
	}
	if unrecognised {
		result.Problems = append(result.Problems, path+": some messages are in an unknown shape; a newer aforesaid may read them")
	} else if result.Transcripts == before {
		result.Problems = append(result.Problems, path+nothingKept)
	}
	return err
}

// Answers fails if a walk of path would wait at its first step.
func Answers(path string) error {
	_, err := look.At(nil, path, "open", func() error {
		if !disk.IsDir(path) {
			return nil
		}
		dir, err := disk.Open(path)
		if err == nil {
			err = dir.Close()
		}
		return err // which the walk reports
	})
	return err
}
