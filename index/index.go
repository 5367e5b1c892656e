// Package index ranks documents by BM25F over a Bluge index.
//
// The index is a cache. It holds no text to show, and Open replaces a damaged
// one with an empty one, whose Mark tells the owner to fill it again.
package index

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"aforesaid/index/internal/icefile"
	"aforesaid/internal/base/disk"
)

// ErrDamaged is matched by errors after which only Rebuild helps.
var ErrDamaged = icefile.ErrDamaged

var errClosed = errors.New("the search index is closed")

// currentFile names the generation in use. A rebuild cannot rename a folder
// into place, since Windows refuses while its files are open.
const currentFile = "current"

// Only what has these names is ever deleted: the folder may hold other programs' files.
var (
	generationName = regexp.MustCompile(`^[1-9]\d*$`)
	generationFile = regexp.MustCompile(`^([0-9a-f]{12}\.(seg|snp)|bluge\.pid)$`)
)

// Index is safe for any number of searches beside one goroutine that calls
// Apply, Rebuild, Scrub and Close.
type Index struct {
	dir    string
	damage error

	// Bluge hangs or panics when used after Close, so every use holds mu.
	mu      sync.RWMutex
	current *generation
}

// Open opens the index in dir, creating it if need be. The caller must be the
// folder's only user.
func Open(dir string) (*Index, error) {
	if err := makeFolder(dir); err != nil {
		return nil, err
	}
	ix := &Index{dir: dir}
	number := 0
	if name, err := os.ReadFile(filepath.Join(dir, currentFile)); err == nil {
		number, ix.damage = strconv.Atoi(strings.TrimSpace(string(name)))
		if ix.damage == nil {
			ix.current, ix.damage = reopenGeneration(dir, number)
		}
	}
	if ix.current == nil && diskFull(ix.damage) { // the index may be sound
		return nil, ix.damage
	}
	if ix.current == nil {
		fresh, err := newGeneration(dir, unusedAfter(dir, number))
		if err != nil {
			return nil, err
		}
		ix.current = fresh
	}
	if err := ix.keepOnly(ix.current); err != nil {
		return nil, errors.Join(err, ix.current.close())
	}
	return ix, nil
}

// Exists reports whether an index has been made in dir, sound or not.
func Exists(dir string) bool { return disk.Exists(filepath.Join(dir, currentFile)) }

// Verify returns ErrDamaged if a file in use has been changed or removed. Every
// write asks this, and searches do once a second.
func (ix *Index) Verify() error {
	return ix.use(func(g *generation) error { return g.folder.verify(0) })
}

// Damage returns the reason why Open discarded what it found, if it did.
func (ix *Index) Damage() error { return ix.damage }

// Mark returns the mark of the last Apply, or "" for a new index.
func (ix *Index) Mark() (mark string) {
	_ = ix.read(func(g *generation) error { // a closed index has no mark
		mark = g.mark
		return nil
	})
	return mark
}

// Apply adds or replaces docs, removes the deleted IDs and records mark, all
// or nothing. An ID may appear only once in a call, or once for each of its chunks.
func (ix *Index) Apply(docs []Doc, deleted []uint32, mark string) error {
	return ix.use(func(g *generation) error { return g.apply(docs, deleted, mark) })
}

// Rebuild has fill write a new index, and then puts it in this one's place.
// Searches go on meanwhile. Afterwards no file holds the old terms.
func (ix *Index) Rebuild(fill func(fresh *Index) error) error {
	if ix.current == nil {
		return errClosed
	}
	fresh, err := newGeneration(ix.dir, unusedAfter(ix.dir, ix.current.number))
	if err != nil {
		return err
	}
	return ix.adopt(fresh, fill(&Index{dir: ix.dir, current: fresh}))
}

// adopt puts a new generation in the old one's place, or deletes it if making it met a failure.
func (ix *Index) adopt(fresh *generation, failure error) error {
	if failure != nil {
		return errors.Join(failure, fresh.close(), os.RemoveAll(fresh.path))
	}
	_ = ix.swap(fresh) // the old one is about to be deleted, and may be damaged
	return ix.keepOnly(fresh)
}

// Close waits for searches and releases the index.
func (ix *Index) Close() error { return ix.swap(nil) }

func (ix *Index) swap(next *generation) error {
	ix.mu.Lock()
	old := ix.current
	ix.current = next
	ix.mu.Unlock()
	if old == nil {
		return nil
	}
	return old.close()
}

func (ix *Index) use(work func(*generation) error) error {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	if ix.current == nil {
		return errClosed
	}
	if err := ix.current.folder.verify(time.Second); err != nil {
		return err
	}
	return icefile.CatchFaults(func() error { return work(ix.current) })
}

// read is use for work that reads the mark or the catalog.
func (ix *Index) read(work func(*generation) error) error {
	return ix.use(func(g *generation) error {
		g.mu.RLock()
		defer g.mu.RUnlock()
		return work(g)
	})
}

// keepOnly makes g the generation that Open finds, and deletes all others.
func (ix *Index) keepOnly(g *generation) error {
	name := strconv.Itoa(g.number)
	pointer := filepath.Join(ix.dir, currentFile)
	if old, err := os.ReadFile(pointer); string(old) != name {
		if err != nil && !disk.Unwritable(err) { // such as a folder of that name
			_ = moveAside(pointer) // the write reports it
		}
		if err := disk.WriteFile(pointer, []byte(name), 0o600); err != nil {
			return err
		}
	}
	entries, err := os.ReadDir(ix.dir)
	for _, entry := range entries {
		if entry.IsDir() && entry.Name() != name && generationName.MatchString(entry.Name()) {
			err = errors.Join(err, removeGeneration(filepath.Join(ix.dir, entry.Name())))
		} else if disk.IsTemp(entry.Name()) {
			err = errors.Join(err, os.Remove(filepath.Join(ix.dir, entry.Name())))
		}
	}
	return err
}

// removeGeneration deletes Bluge's files, and their folder if it held no others.
func removeGeneration(path string) error {
	entries, err := os.ReadDir(path)
	shared := false
	for _, entry := range entries {
		if generationFile.MatchString(entry.Name()) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(path, entry.Name())))
		} else {
			shared = true
		}
	}
	if shared || err != nil {
		return err
	}
	return os.Remove(path)
}

// unusedAfter returns the next generation's number, passing over names that are taken.
func unusedAfter(dir string, number int) int {
	for number = max(number, 0) + 1; ; number++ {
		if _, err := os.Lstat(filepath.Join(dir, strconv.Itoa(number))); err != nil {
			return number
		}
	}
}
