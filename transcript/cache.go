package transcript

import (
	"slices"
	"sync"
	"time"
)

const (
	maxCached = 4
	cacheTime = time.Minute
)

// A fileVersion names a file as it was at one time.
type fileVersion struct {
	path           string
	identity       uint64
	size, modified int64
}

func (s *source) version(path string) fileVersion {
	return fileVersion{path, s.identity(), s.info.Size(), s.info.ModTime().UnixNano()}
}

// A readerCache holds the readers of the few files that are partly read, each for a short while.
type readerCache[T any] struct {
	mu   sync.Mutex
	list []cachedReader[T]
}

type cachedReader[T any] struct {
	version fileVersion
	reader  *T
	expiry  *time.Timer
}

// take returns the reader of v, which is then the caller's alone, or else a new one.
func (c *readerCache[T]) take(v fileVersion) *T {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.list, func(r cachedReader[T]) bool { return r.version == v })
	if i < 0 {
		return new(T)
	}
	cached := c.list[i]
	cached.expiry.Stop()
	c.list = slices.Delete(c.list, i, i+1)
	return cached.reader
}

func (c *readerCache[T]) put(v fileVersion, reader *T) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.list) == maxCached {
		c.list[0].expiry.Stop()
		c.list = slices.Delete(c.list, 0, 1)
	}
	c.list = append(c.list, cachedReader[T]{v, reader, time.AfterFunc(cacheTime, func() { c.take(v) })})
}
