package daemon

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

// spareThreads lets a hook run at once while an import has every core busy.
// Go's scheduler would have it wait for a turn of 10 ms or more; the system's does not.
var spareThreads = sync.OnceFunc(func() { runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 2) })

// returnMemory gives back what a burst of work has left behind, once it is over.
// Left alone, Go would keep it for minutes.
func (d *daemon) returnMemory(ctx context.Context) {
	const quietFor, worthReturning = 3 * time.Second, 8 << 20
	changed := d.db.Subscribe()
	for floor := uint64(0); ; {
		for before := uint64(0); ; {
			allocated, _ := heap()
			if before > 0 && allocated-before < worthReturning/8 {
				break
			}
			before = allocated
			select {
			case <-ctx.Done():
				return
			case <-time.After(quietFor):
			}
		}
		if _, held := heap(); held > floor+worthReturning {
			runtime.GC() // the first empties the pools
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

// heap returns the bytes allocated since the start, and those held from the system now.
func heap() (allocated, held uint64) {
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64(), samples[1].Value.Uint64() - samples[2].Value.Uint64()
}
