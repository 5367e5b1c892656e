package daemon

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"

	"aforesaid/internal/text/words"
)

// spareThreads lets a hook run at once while an import has every core busy.
// Go's scheduler would have it wait for a turn of 10 ms or more; the system's does not.
var spareThreads = sync.OnceFunc(func() { runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 2) })

const worthReturning = 8 << 20

// returnMemory gives back what a burst of work has left behind, once it is over.
// Left alone, Go would keep it for minutes.
func (d *daemon) returnMemory(ctx context.Context) {
	changed := d.db.Subscribe()
	for floor := uint64(0); d.outlastBurst(ctx); {
		if _, held := heap(); held > floor+worthReturning {
			words.DropMemos()
			_ = d.db.DropCache(ctx) // the cache stays, at worst
			runtime.GC()            // the first empties the pools
			debug.FreeOSMemory()
			_, floor = heap()
		}
		select {
		case <-ctx.Done():
			return
		case <-changed:
		}
	}
}

// outlastBurst returns true once little is being allocated. During an import
// it has garbage collected sooner, which trades a little time for a lower peak.
func (d *daemon) outlastBurst(ctx context.Context) bool {
	const quietFor, importGCPercent = 3 * time.Second, 40
	before, _ := heap()
	for lowered := false; ; {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(quietFor):
		}
		allocated, _ := heap()
		if allocated-before < worthReturning/8 {
			return true
		}
		if before = allocated; !lowered && d.importer.busy() {
			lowered = true
			defer debug.SetGCPercent(debug.SetGCPercent(importGCPercent))
		}
	}
}

// heap returns the bytes allocated since the start, and those held from the system now.
func heap() (allocated, held uint64) {
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64(), samples[1].Value.Uint64() - samples[2].Value.Uint64()
}
