package upkeep

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"sync"
	"time"

	"aforesaid/internal/base/worker"
	"aforesaid/internal/store"
	"aforesaid/internal/text/words"
)

// SpareThreads lets a hook run at once while an import has every core busy.
// Go's scheduler would have it wait for a turn of 10 ms or more; the system's does not.
var SpareThreads = sync.OnceFunc(func() { runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 4) })

const worthReturning = 8 << 20

// Imports says whether much is being read from files, or received from a remote.
type Imports struct{ Reading, Receiving func() bool }

// Any reports whether either is so.
func (i Imports) Any() bool { return i.Reading() || i.Receiving() }

// ReturnMemory gives back what a burst of work has left behind, once it is over.
// Left alone, Go would keep it for minutes.
func ReturnMemory(ctx context.Context, db *store.DB, imports Imports) {
	changed := db.Subscribe()
	var floor uint64
	for waitForQuiet(ctx, imports) == nil {
		if _, held := heap(); held > floor+worthReturning {
			words.DropMemos()
			_ = db.DropCache(ctx) // the cache stays, at worst
			runtime.GC()          // the first empties the pools
			debug.FreeOSMemory()
			_, floor = heap()
		}
		_ = worker.Wait(ctx, changed) // the loop ends with ctx
	}
}

// waitForQuiet returns once little is being allocated.
func waitForQuiet(ctx context.Context, imports Imports) error {
	const quietFor = 3 * time.Second
	ctx, stop := context.WithCancel(ctx)
	var limiting sync.WaitGroup
	defer limiting.Wait()
	defer stop()
	limiting.Go(func() { limitHeapForImport(ctx, imports) })
	for {
		before, _ := heap()
		if err := worker.Sleep(ctx, quietFor); err != nil {
			return err
		}
		if after, _ := heap(); after-before < worthReturning/8 {
			return nil
		}
	}
}

// limitHeapForImport has garbage collected by a limit on the heap, from an import's start until ctx ends.
// What an import holds swings between little and much. Go's own rule, a share of what is held, would
// collect fifty times a second while that is little, and double the peak while it is much.
func limitHeapForImport(ctx context.Context, imports Imports) {
	const every, remembered = 500 * time.Millisecond, 8
	const leavesItToTheLimit = 1000 // percent
	if worker.Poll(ctx, every, imports.Any) != nil {
		return
	}
	room := int64(75 << 20)
	if imports.Receiving() { // its two batches are always in the heap, and must not raise the peak
		room = 64 << 20
	}
	usualLimit := debug.SetMemoryLimit(-1)
	defer debug.SetMemoryLimit(usualLimit)
	defer debug.SetGCPercent(debug.SetGCPercent(leavesItToTheLimit))
	var recent []int64
	_ = worker.Poll(ctx, every, func() bool {
		held := int64(metric("/gc/heap/live:bytes"))
		recent = append(recent[max(0, len(recent)+1-remembered):], held)
		// The least is what stays in the heap. Each collection goes through that, so the room grows with it.
		limit := max(slices.Min(recent)*3/2+room, held*3/2)
		debug.SetMemoryLimit(min(limit, usualLimit))
		return false
	})
}

// heap returns the bytes allocated since the start, and those held from the system now.
func heap() (allocated, held uint64) {
	return metric("/gc/heap/allocs:bytes"), metric("/memory/classes/total:bytes") - metric("/memory/classes/heap/released:bytes")
}

func metric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
