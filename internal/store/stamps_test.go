package store

import (
	"cmp"
	"path/filepath"
	"testing"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/text/redact"
)

func inNewDatabase(t *testing.T, write func(*Tx)) {
	t.Helper()
	db, err := Open(filepath.Join(t.TempDir(), "memory.db"))
	succeed(t, err)
	defer db.Close()
	succeed(t, db.Update(t.Context(), func(tx *Tx) error {
		write(tx)
		return nil
	}))
}

func TestAStampOutlivesItsMemoryUnlessItIsDropped(t *testing.T) {
	inNewDatabase(t, func(tx *Tx) {
		want := func(stamp string) {
			t.Helper()
			var got string
			if _, err := tx.VersionStamp("a", &got); got != stamp || err != nil {
				t.Fatalf("the stamp is %q (%v), want %q", got, err, stamp)
			}
		}
		add := func() int64 {
			num, err := tx.AddMemory(Memory{ID: "a", Kind: kinds.Exchange}, Age{})
			succeed(t, err)
			return num
		}
		succeed(t, tx.PutVersionStamp("a", 1, "first")) // where format 4 kept every stamp
		num := add()
		want("first")
		succeed(t, tx.PutVersionStamp("a", 1, "second"))
		want("second")
		succeed(t, tx.DeleteMemory(num))
		want("second")

		num = add()
		succeed(t, tx.PutVersionStamp("a", 1, "third"))
		succeed(t, cmp.Or(tx.DropVersionStamp(num), tx.DeleteMemory(num)))
		want("")
	})
}

func TestTheLatestEntryIsReadAsItIsStored(t *testing.T) {
	inNewDatabase(t, func(tx *Tx) {
		text, slot := new(redact.Redactor).Text, Slot{Memory: 1, Session: 2, Key: "call", Time: 3}
		var latest KeyedEntry
		for _, step := range []func() error{
			func() error {
				return tx.PutCall(slot, Call{Tool: text("Bash"), Input: text("ls"), Files: text("a.go")})
			},
			func() error { return tx.PutResult(latest, OutcomeOK, text("a.go")) },
			func() error { return tx.PutCall(slot, Call{Tool: text("Bash"), Input: text("ls -l")}) },
			func() error { return tx.DeleteEntry(latest) },
		} {
			succeed(t, step())
			stored, storedErr := tx.View.EntryAt(slot.Session, slot.Key)
			got, err := tx.EntryAt(slot.Session, slot.Key)
			if got != stored || got == latest || cmp.Or(storedErr, err) != nil {
				t.Fatalf("after %+v it is %+v (%v), and stored as %+v", latest, got, err, stored)
			}
			latest = got
		}
	})
}
