// Package recall searches and lists memories, and chooses those that a prompt is
// given. The index proposes; the database says whether a memory still exists,
// and supplies its text.
package recall

import (
	"context"
	"errors"
	"strings"

	"aforesaid/index"
	"aforesaid/internal/recall/indexer"
	"aforesaid/internal/recall/vectors"
	"aforesaid/internal/store"
)

// Reader takes no lock that a writer holds.
type Reader struct {
	db      *store.DB
	index   *index.Index
	indexer *indexer.Indexer
	vectors *vectors.Service
}

// New returns a reader of db and its index.
func New(db *store.DB, ix *index.Index, indexer *indexer.Indexer, vectors *vectors.Service) *Reader {
	return &Reader{db: db, index: ix, indexer: indexer, vectors: vectors}
}

// Errors of Get.
var (
	ErrNotFound  = errors.New("no memory has that id")
	ErrAmbiguous = errors.New("several memories start with that id")
)

// Get loads a whole memory by its id, or by the start of it.
func (r *Reader) Get(ctx context.Context, id string) (store.Memory, error) {
	const shortest = 4
	id = strings.ToLower(strings.Trim(id, "[] \t"))
	return store.Read(ctx, r.db, func(v store.View) (store.Memory, error) {
		nums, err := v.MemoriesStarting(id)
		switch {
		case err != nil:
			return store.Memory{}, err
		case len(nums) == 0 || len(id) < shortest:
			return store.Memory{}, ErrNotFound
		case len(nums) > 1:
			return store.Memory{}, ErrAmbiguous
		}
		return v.Memory(nums[0], store.Whole)
	})
}
