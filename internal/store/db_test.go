package store

import "testing"

func TestTheWriterFlushesTheDrivesCache(t *testing.T) {
	db := openWithARow(t)
	defer db.Close()
	const on, full = 1, 2
	succeed(t, db.Update(t.Context(), func(tx *Tx) error {
		for pragma, want := range map[string]int{"fullfsync": on, "checkpoint_fullfsync": on, "synchronous": full} {
			if got, err := first(tx.conn, column[int], "PRAGMA "+pragma); got != want || err != nil {
				t.Errorf("%s is %d: %v", pragma, got, err)
			}
		}
		return nil
	}))
}
