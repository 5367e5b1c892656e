package ingest

import (
	"fmt"
	"slices"

	"aforesaid/internal/memory/policy"
	"aforesaid/internal/project"
	"aforesaid/internal/store"
	"aforesaid/rpc"
	"aforesaid/transcript"
)

// Progress says how far the reading of the queued files has come.
func (f *Files) Progress() rpc.Progress {
	progress, _, _ := f.queue.state()
	return progress
}

// Busy reports whether any file waits to be read.
func (f *Files) Busy() bool { return f.queue.busy() }

// Sources lists the watched folders.
func (f *Files) Sources() []rpc.Source {
	watching, sources := f.watcher.Status(), []rpc.Source{}
	f.mu.Lock()
	roots := f.roots
	f.mu.Unlock()
	for _, root := range roots {
		sources = append(sources, rpc.Source{Agent: root.Agent, Path: root.Dir, Exists: !project.IsGone(nil, root.Dir), Files: watching.Files[root.Dir]})
	}
	return sources
}

// Report adds the files' problems to a status.
func (f *Files) Report(v store.View, status *rpc.StatusResult) error {
	watching := f.watcher.Status()
	var general, harmless, unreadable, held, skipped, unknown []string
	_, failed, stalled := f.queue.state()
	if stalled != nil {
		general = append(general, fmt.Sprintf("nothing can be stored (%v); check the free space and permissions of %s, and it will catch up by itself", stalled, f.home))
	}
	if watching.Polling {
		harmless = append(harmless, "polling for changes: "+watching.Reason)
	}
	for _, dir := range watching.Unreadable {
		unreadable = append(unreadable, fmt.Sprintf("cannot list %s; check its permissions", dir))
	}
	for _, failure := range failed {
		if !policy.IsHeld(failure.err) {
			unreadable = append(unreadable, fmt.Sprintf("cannot read %s (%v); `aforesaid sync` tries again", failure.file.Path, failure.err))
		} else if line := fmt.Sprintf("capture is held, and will catch up: %v", failure.err); !slices.Contains(held, line) {
			held = append(held, line)
		}
	}
	files, err := v.FilesWithProblems()
	for _, file := range files {
		status.SkippedLines += file.Skipped
		if file.Skipped > 0 {
			skipped = append(skipped, fmt.Sprintf("%s: skipped %d malformed or oversized (over %d MB) line(s); the rest was read", file.Path, file.Skipped, transcript.MaxLine>>20))
		}
		if file.Unrecognised {
			unknown = append(unknown, file.Path+": unrecognised transcript format, so messages may be missing; a newer aforesaid may read it")
		}
	}
	harmless = append(harmless, FirstFew(skipped)...)
	status.Harmless = append(status.Harmless, harmless...)
	status.Warnings = slices.Concat(status.Warnings, general, FirstFew(unreadable), FirstFew(held), FirstFew(unknown), harmless)
	return err
}
