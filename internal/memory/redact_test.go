package memory

import (
	"testing"

	"aforesaid/internal/store"
	"aforesaid/internal/text/redact"
)

func TestOnlyAnEmptyDatabaseCountsAsRedactedFromTheStart(t *testing.T) {
	for hasText, want := range map[bool]int{false: redact.Version, true: 0} {
		w, stop := openIn(t, t.TempDir())
		if hasText {
			succeed(t, w.db.Update(t.Context(), func(tx *store.Tx) error {
				return tx.PutText(store.Slot{Memory: 1}, store.RoleReply, new(redact.Redactor).Text("from an earlier release"))
			}))
		}
		succeed(t, w.Start(t.Context()))
		if got, err := store.Read(t.Context(), w.db, store.View.RedactedBy); got != want || err != nil {
			t.Errorf("with text %v it is redacted by version %d (%v), want %d", hasText, got, err, want)
		}
		stop()
	}
}
