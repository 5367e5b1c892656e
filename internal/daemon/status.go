package daemon

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"

	"aforesaid/internal/base/paths"
	"aforesaid/internal/base/version"
	"aforesaid/internal/delivery"
	"aforesaid/internal/launch"
	"aforesaid/internal/memory"
	"aforesaid/internal/store"
	"aforesaid/rpc"
	"aforesaid/transcript"
)

// A program is identified at start, because an upgrade replaces its file.
type program struct{ path, build string }

func thisProgram() program {
	path, _ := os.Executable() // status then leaves both empty
	return program{path, launch.Build(path)}
}

func processStatus(home paths.Home, program program) rpc.StatusResult {
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(heap)
	return rpc.StatusResult{
		Version: version.String(), PID: os.Getpid(), Home: string(home), Executable: program.path, Build: program.build,
		Goroutines: runtime.NumGoroutine(), HeapBytes: heap[0].Value.Uint64(),
	}
}

// warnings keeps each kind of trouble to a few lines.
type warnings []string

func (w *warnings) add(format string, args ...any) { *w = append(*w, fmt.Sprintf(format, args...)) }

func (w *warnings) addSome(lines []string) {
	const most = 5
	*w = append(*w, lines[:min(len(lines), most)]...)
	if len(lines) > most {
		w.add("the same goes for %d more", len(lines)-most)
	}
}

func (d *daemon) status(ctx context.Context, _ rpc.Empty) (rpc.StatusResult, error) {
	d.semantic.Refresh()
	// In the order that work flows, so that none slips between two readings.
	scanned := d.sources.scanned.Load()
	progress, failed, stalled := d.importer.state()
	watching := d.sources.watcher.Status()
	result := processStatus(d.home, d.program)
	result.Import, result.Sources = progress, d.sources.describe(watching.Files)

	result.Delivery = delivery.Counts(string(d.home))
	result.Delivery.Delivered.Count = int(d.delivered.Load())

	warn := warnings{}
	if _, err := d.settings.Current(); err != nil {
		warn.addSome(strings.Split(err.Error(), "\n"))
	}
	if stalled != nil {
		warn.add("nothing can be stored (%v); check the free space and permissions of %s, and it will catch up by itself", stalled, d.home)
	}
	if stuck := d.drainer.stuck.Load(); stuck != nil && stalled == nil {
		warn.add("spooled hook events cannot be stored yet (%v); `aforesaid sync` tries again", *stuck)
	}
	if d.rolledBack {
		warn.add("the database was older than the index at start: a backup was restored, or memory.db-wal was lost; " +
			"transcripts are read again, so repeat any forget, purge or pause made since")
	}
	if watching.Polling {
		warn.add("polling for changes: %s", watching.Reason)
	}
	var unreadable warnings
	for _, dir := range watching.Unreadable {
		unreadable.add("cannot list %s; check its permissions", dir)
	}
	var held warnings
	for _, f := range failed {
		if memory.Held(f.err) {
			if line := fmt.Sprintf("capture is held, and will catch up: %v", f.err); !slices.Contains(held, line) {
				held = append(held, line)
			}
			continue
		}
		unreadable.add("cannot read %s (%v); `aforesaid sync` tries again", f.file.Path, f.err)
	}
	warn.addSome(unreadable)
	warn.addSome(held)
	warn.addSome(d.noteWarnings(ctx))
	warn.addSome(d.pageWarnings())

	_ = d.db.Damage() // the view reports it
	err := d.db.View(ctx, func(v store.View) error {
		totals, err := v.Totals()
		if err != nil {
			return err
		}
		result.Sessions, result.Exchanges, result.Observations = totals.Sessions, totals.Exchanges, totals.Observations
		if err = d.warnOfFiles(v, &result, &warn); err != nil {
			return err
		}
		if result.Pauses, err = wirePauses(v); err != nil {
			return err
		}
		if err = d.describeModels(v, &result, &warn); err != nil {
			return err
		}
		indexing, err := d.follower.State(v)
		result.Import.Unindexed = indexing.Behind
		if indexing.Failure != nil {
			warn.add("new memories are not searchable yet (%v); nothing is lost, and it will try again", indexing.Failure)
		}
		if indexing.Damage != nil {
			warn.add("the search index was damaged (%v) and is rebuilt from the database; nothing is lost", indexing.Damage)
		}
		return err
	})
	result.Import.Active = progress.Active || !scanned || result.Import.Unindexed > 0
	result.Warnings = warn
	return result, err
}

func (d *daemon) warnOfFiles(v store.View, result *rpc.StatusResult, warn *warnings) error {
	files, err := v.FilesWithProblems()
	if err != nil {
		return err
	}
	var skipped, unknown warnings
	for _, file := range files {
		if result.SkippedLines += file.Skipped; file.Skipped > 0 {
			skipped.add("%s: skipped %d malformed or oversized (over %d MB) line(s); the rest was read", file.Path, file.Skipped, transcript.MaxLine>>20)
		}
		if file.Unrecognised {
			unknown.add("%s: unrecognised transcript format, so messages may be missing; a newer aforesaid may read it", file.Path)
		}
	}
	drifted, err := d.drift.drifted(v)
	for _, path := range drifted {
		unknown.add("%s: the format has drifted: prompts are submitted and the file grows, but no message is recognised; a newer aforesaid may read it", path)
	}
	result.Drifted = drifted
	warn.addSome(skipped)
	warn.addSome(unknown)
	return err
}
