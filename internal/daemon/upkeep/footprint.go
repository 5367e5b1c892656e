package upkeep

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"

	"aforesaid/internal/base/worker"
	"aforesaid/internal/store"
	"aforesaid/internal/text/words"
)

// SpareThreads lets a hook run at once while an import has every core busy.
// Go's scheduler would have it wait for a turn of 10 ms or more; the system's does not.
var SpareThreads = sync.OnceFunc(func() { runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 2) })

const worthReturning = 8 << 20

// ReturnMemory gives back what a burst of work has left behind, once it is over.
// Left alone, Go would keep it for minutes.
func ReturnMemory(ctx context.Context, db *store.DB, importing func() bool) {
	changed := db.Subscribe()
	var floor uint64
	for waitForQuiet(ctx, importing) == nil {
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

// waitForQuiet returns once little is being allocated. During an import
// it has garbage collected sooner, which trades a little time for a lower peak.
func waitForQuiet(ctx context.Context, importing func() bool) error {
	const quietFor, importGCPercent = 3 * time.Second, 30
	lowered := false
	for {
		before, _ := heap()
		if err := worker.Sleep(ctx, quietFor); err != nil {
			return err
		}
		if after, _ := heap(); after-before < worthReturning/8 {
			return nil
		}
		if !lowered && importing() {
			lowered = true
			usual := debug.SetGCPercent(importGCPercent)
			defer debug.SetGCPercent(usual)
		}
	}
}

// heap returns the bytes allocated since the start, and those held from the system now.
func heap() (allocated, held uint64) {
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64(), samples[1].Value.Uint64() - samples[2].Value.Uint64()
}
