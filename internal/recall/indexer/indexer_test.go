package indexer

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"testing"

	"aforesaid/index"
	"aforesaid/internal/base/kinds"
	"aforesaid/internal/store"
	"aforesaid/internal/text/redact"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnErasedTextLeavesTheIndexThoughItsMemoryChangesMuchLater(t *testing.T) {
	db, err := store.Open(filepath.Join(t.TempDir(), "memory.db"))
	must(t, err)
	defer db.Close()
	ix, err := index.Open(t.TempDir())
	must(t, err)
	defer ix.Close()
	put := func(tx *store.Tx, id, text string) error {
		_, err := tx.PutWriting(store.Memory{ID: id, Kind: kinds.Document}, new(redact.Redactor).Text(text))
		return err
	}
	// indexed is as after a start of the daemon. Completions come from the segments' dictionaries, and count deleted documents.
	indexed := func(start string) []string {
		ctx, stop := context.WithCancel(t.Context())
		var running sync.WaitGroup
		defer running.Wait()
		defer stop()
		x := New(db, ix)
		running.Go(func() { x.Run(ctx) })
		must(t, x.Wait(ctx))
		terms, err := ix.Completions(start, 10)
		must(t, err)
		return terms
	}

	must(t, db.Update(t.Context(), func(tx *store.Tx) error {
		return errors.Join(put(tx, "edited", "zqsecret"), put(tx, "kept", "bystander"))
	}))
	if terms := indexed("zqs"); len(terms) != 1 {
		t.Fatalf("at first it has %q", terms)
	}
	must(t, db.Update(t.Context(), func(tx *store.Tx) error { return errors.Join(put(tx, "edited", "nothing"), tx.FinishErasure()) }))
	must(t, db.Update(t.Context(), func(tx *store.Tx) (err error) {
		for n := range batchDocs {
			err = errors.Join(err, put(tx, fmt.Sprint(n), "filler"))
		}
		return errors.Join(err, put(tx, "edited", "nothing still"))
	}))
	if terms := indexed("zqs"); len(terms) != 0 {
		t.Errorf("it still has %q", terms)
	}
}
