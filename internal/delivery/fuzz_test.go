package delivery

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"aforesaid/internal/delivery/spool"
	"aforesaid/rpc"
)

// Whatever else lies in the spool, a good event gets through, and the rest is
// either dealt with or is not ours.
func FuzzSpool(f *testing.F) {
	f.Add("4000000000000000000-2-a.v1", []byte(`{"event":"stop","time":"2026-01-01T00:00:00Z"}`))
	f.Add("4000000000000000000-99999999999-a.v1", []byte(`{"event":`))
	f.Add("1-1-a.v1.tmp", []byte{})
	f.Add("notes.txt", []byte("mine"))
	home := f.TempDir()
	f.Fuzz(func(t *testing.T, name string, data []byte) {
		dir := Spool(home)
		if err := os.RemoveAll(string(dir)); err != nil {
			t.Fatal(err)
		}
		if err := dir.Put("good", time.Now(), []byte(`{"id":"good"}`)); err != nil {
			t.Fatal(err)
		}
		path := filepath.Join(string(dir), name)
		if strings.ContainsAny(name, `/\:`) || os.WriteFile(path, data, 0o600) != nil {
			return
		}
		stored := false
		err := Drain(home, func(event rpc.Event) error {
			stored = stored || event.ID == "good"
			return nil
		})
		if err != nil || !stored || Counts(home).Spooled != 0 {
			t.Errorf("stored: %v; %d are left: %v", stored, Counts(home).Spooled, err)
		}
		if _, err := os.Stat(path); err != nil && !spool.IsMessage(strings.TrimSuffix(name, ".tmp")) {
			t.Error("a stranger's file was deleted")
		}
	})
}
