package index

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	bluge "github.com/blugelabs/bluge/index"

	"aforesaid/index/internal/icefile"
	"aforesaid/internal/base/disk"
	"aforesaid/internal/text/words"
)

// layout changes with the terms, fields or packing; an index with another is
// rebuilt.
var layout = fmt.Sprintf("2.%d ", words.Version)

// generation is one Bluge folder, and what is known of its documents.
type generation struct {
	number int
	path   string
	folder *folder
	writer *bluge.Writer

	mu      sync.RWMutex // guards the rest
	mark    string
	catalog catalog
}

func blugeConfig(path string) bluge.Config {
	config := bluge.DefaultConfig(path).WithSegmentPlugin(prebuiltSegments)
	// Small batches would otherwise each rewrite a 2,000-document segment.
	config.MergePlanOptions.FloorSegmentSize = 50
	config.MergePlanOptions.MaxSegmentsPerTier = 5
	// A segment of over half this size is merged no further, so an import merges each document once.
	// Larger ones would make searches a little faster, and forgetting slower.
	config.MergePlanOptions.MaxSegmentSize = 36_000
	return config
}

func (g *generation) openWriter() (err error) {
	g.folder = newFolder(g.path)
	config := blugeConfig(g.path)
	config.DirectoryFunc = func() bluge.Directory { return g.folder }
	config.AsyncError = g.folder.backOff
	g.writer, err = bluge.OpenWriter(config)
	return err
}

func newGeneration(dir string, number int) (*generation, error) {
	g := &generation{number: number, path: filepath.Join(dir, strconv.Itoa(number))}
	if err := errors.Join(makeFolder(dir), os.RemoveAll(g.path), disk.PrivateDir(g.path)); err != nil {
		return nil, err
	}
	if err := g.openWriter(); err != nil {
		return nil, errors.Join(fmt.Errorf("create the search index: %w", err), os.RemoveAll(g.path))
	}
	// From here on, a folder with no snapshot has lost it.
	if err := g.apply(nil, nil, ""); err != nil {
		return nil, errors.Join(err, g.close(), os.RemoveAll(g.path))
	}
	return g, nil
}

func reopenGeneration(dir string, number int) (*generation, error) {
	g := &generation{number: number, path: filepath.Join(dir, strconv.Itoa(number))}
	err := icefile.CatchFaults(func() (err error) {
		if err = removeLeftovers(g.path); err != nil {
			return err
		}
		if err = g.openWriter(); err != nil {
			return err
		}
		return g.load()
	})
	if err != nil {
		if g.writer != nil {
			err = errors.Join(err, g.close())
		}
		return nil, err
	}
	return g, nil
}

// load reads the mark and the catalog from the stored fields.
func (g *generation) load() error {
	snapshot, err := g.writer.Reader()
	if err != nil {
		return err
	}
	defer snapshot.Close()
	all, err := snapshot.PostingsIterator([]byte(everyDoc), idField, false, false, false)
	if err != nil {
		return err
	}
	defer all.Close()
	for {
		posting, err := all.Next()
		if err != nil {
			return err
		}
		if posting == nil {
			break
		}
		err = snapshot.VisitStoredFields(posting.Number(), func(field string, value []byte) bool {
			if field == markField {
				g.mark = string(value)
			} else if len(value) == recordSize {
				g.catalog.put(decodeRecord(value))
			}
			return true
		})
		if err != nil {
			return err
		}
	}
	mark, sameLayout := strings.CutPrefix(g.mark, layout)
	if !sameLayout {
		mark, g.catalog = "outdated", catalog{} // no owner's mark, so the owner rebuilds
	}
	g.mark = mark
	return nil
}

func (g *generation) apply(docs []Doc, deleted []uint32, mark string) error {
	batch := bluge.NewBatch()
	for _, doc := range docs {
		if doc.ID == 0 || doc.ID > maxID {
			return fmt.Errorf("document ID %d is outside 1 to %d", doc.ID, maxID)
		}
		g.deleteFrom(batch, doc.ID, doc.Chunk)
	}
	built, records, err := analyse(docs, layout+mark)
	if err != nil {
		return err
	}
	batch.Insert(built)
	batch.Delete(idTerm(0))
	for _, id := range deleted {
		g.deleteFrom(batch, id, 0)
	}
	if err := g.folder.verify(0); err != nil {
		return err
	}
	if err := g.folder.await(func() error { return g.writer.Batch(batch) }); err != nil {
		return g.folder.explain(err)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, r := range records {
		g.catalog.put(r)
	}
	for _, id := range deleted {
		g.catalog.remove(id)
	}
	g.mark = mark
	return nil
}

// deleteFrom deletes a document, or with a chunk's place only what that chunk replaces.
// It needs no lock, since only its caller changes the catalog.
func (g *generation) deleteFrom(batch *bluge.Batch, id, chunk uint32) {
	batch.Delete(idTerm(id))
	if chunk != 0 || g.catalog.chunks[id] != nil {
		batch.Delete(chunkTerm{id, chunk})
	}
}

func (g *generation) close() error {
	return g.folder.await(func() error { return icefile.CatchFaults(g.writer.Close) })
}
