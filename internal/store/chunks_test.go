package store

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/text/redact"
)

// follower keeps the entries' texts by memory and chunk, as the index does.
type follower struct {
	seq   int64
	texts map[int64]map[int][]string
}

func (f *follower) follow(v View, limit int) (loaded int, err error) {
	err = v.EachChunkChange(f.seq, func(c Change, m Memory) bool {
		if c.Chunk == 0 || f.texts[c.Memory] == nil {
			f.texts[c.Memory] = map[int][]string{}
		}
		delete(f.texts[c.Memory], 0)
		f.texts[c.Memory][c.Chunk] = textsOf(m)
		f.seq, loaded, limit = c.Seq, loaded+len(m.Entries), limit-1
		return limit != 0
	})
	return loaded, err
}

func textsOf(m Memory) (texts []string) {
	for _, e := range m.Entries {
		texts = append(texts, e.Text)
	}
	return texts
}

func TestChunkChangesKeepALaggingFollowerRight(t *testing.T) {
	db, err := Open(filepath.Join(t.TempDir(), "memory.db"))
	succeed(t, err)
	defer db.Close()
	update := func(write func(*Tx) error) { t.Helper(); succeed(t, db.Update(t.Context(), write)) }
	f := follower{texts: map[int64]map[int][]string{}}
	follow := func(limit int) int {
		loaded, err := Read(t.Context(), db, func(v View) (int, error) { return f.follow(v, limit) })
		succeed(t, err)
		return loaded
	}
	random := rand.New(rand.NewPCG(1, 2))
	put := func(tx *Tx, memory int64, key string) error {
		return tx.PutText(Slot{Memory: memory, Key: key}, RoleReply, new(redact.Redactor).Text(fmt.Sprint("text ", random.IntN(1e6))))
	}
	update(func(tx *Tx) error {
		_, firstErr := tx.AddMemory(Memory{ID: "a", Kind: kinds.Exchange}, Age{})
		_, err := tx.AddMemory(Memory{ID: "b", Kind: kinds.Exchange}, Age{})
		return cmp.Or(firstErr, err, put(tx, 1, "a"), put(tx, 2, "b"))
	})
	for range 150 {
		update(func(tx *Tx) (err error) {
			for range random.IntN(30) {
				key, memory := fmt.Sprint(random.IntN(1500)), 1+random.Int64N(2)
				e, readErr := tx.EntryAt(0, key)
				switch step := random.IntN(4); {
				case e.Role == "":
					err = cmp.Or(err, readErr, put(tx, memory, key))
				case step == 0:
					err = cmp.Or(err, tx.DeleteEntry(e))
				case step == 1:
					err = cmp.Or(err, tx.MoveEntry(e, Slot{Memory: memory}))
				default:
					err = cmp.Or(err, put(tx, e.Memory, key))
				}
			}
			return err
		})
		follow(3)
	}
	follow(1000)
	for num := range int64(2) {
		m, err := Read(t.Context(), db, func(v View) (Memory, error) { return v.Memory(num+1, Whole) })
		succeed(t, err)
		got := slices.Concat(slices.Collect(maps.Values(f.texts[m.Num]))...)
		if m.Chunks == 0 || !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(textsOf(m)))) {
			t.Errorf("the follower has %d texts of %d in %d chunks, or other ones", len(got), len(m.Entries), m.Chunks)
		}
	}

	update(func(tx *Tx) error { return put(tx, 1, "last") })
	if loaded := follow(1000); loaded == 0 || loaded > chunkEntries+1 {
		t.Errorf("one more entry has %d loaded", loaded)
	}
	// As an earlier release left it.
	update(func(tx *Tx) error { return cmp.Or(tx.run("DELETE FROM chunks"), tx.MarkCorrected(1, true)) })
	if m, err := Read(t.Context(), db, func(v View) (Memory, error) { return v.Extract(1, Whole, Outline) }); !m.Partial || err != nil {
		t.Errorf("a long memory is not cut when it is corrected: %v", err)
	}
}
