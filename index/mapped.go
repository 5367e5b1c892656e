package index

import (
	"time"

	segment "github.com/blugelabs/bluge_segment_api"
)

// shedEvery is how long a merge may go on before it lets go of what it has read.
const shedEvery = 150 * time.Millisecond

// A mapping is the bytes of a segment in use.
type mapping []byte

func mappingOf(data *segment.Data) mapping {
	bytes, _ := data.Read(0, data.Len()) // no copy is made; without them nothing is shed
	return bytes
}

// shedding keeps a long merge, which reads its segments from end to end, from
// holding them all in memory. The system's cache still has them.
func (f *folder) shedding() (stop func()) {
	stopped := make(chan struct{})
	go func() {
		for {
			select {
			case <-stopped:
				return
			case <-time.After(shedEvery):
			}
			f.mu.Lock() // which keeps each from being unmapped meanwhile
			for _, m := range f.mappings {
				m.shed()
			}
			f.mu.Unlock()
		}
	}()
	return func() { close(stopped) }
}
