package transcript

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
)

func compress(text string) string {
	return string(must(zstd.NewWriter(nil)).EncodeAll([]byte(text), nil))
}

func TestArchivesReadLikePlainFiles(t *testing.T) {
	for _, path := range fixtures(t) {
		if !strings.Contains(path, "codex") {
			continue
		}
		packed := compress(string(must(os.ReadFile(path))))
		archived, got := filepath.Join(t.TempDir(), filepath.Base(path)+".zst"), new(rows)
		for _, cut := range []int{2, 4, 9, len(packed) / 2, len(packed) - 1} {
			got.sync(t, put(t, archived, packed[:cut], os.O_TRUNC))
			equal(t, "half written", []any{got.emitted, got.last.Skipped, got.last.Unrecognised}, []any{0, 0, false})
		}
		want := readAll(t, path)
		got.sync(t, put(t, archived, packed, os.O_TRUNC)).sync(t, archived)
		equal(t, path, got.list, want.list)
		equal(t, "entries emitted", got.emitted, want.emitted)
	}
}

func TestALargeArchiveIsDecodedOnce(t *testing.T) {
	var text strings.Builder
	text.WriteString(jsonl(header))
	for n := range 300 {
		text.WriteString(jsonl(userEvent(fmt.Sprint(n)), `{"type":"world_state","payload":"`+strings.Repeat("pad ", 10_000)+`"}`))
	}
	text.WriteString(jsonl(userEvent(strings.Repeat("long ", chunkSize/2)), userEvent("last")))
	path := tempFile(t, compress(text.String()))
	var decoder *zstd.Decoder
	var middle Cursor
	for b, step := must(Read(path, Cursor{})), 0; b.More; b, step = must(Read(path, b.Next)), step+1 {
		a := partlyRead.list[len(partlyRead.list)-1].reader
		if step > 0 && a.decoder != decoder || len(a.window) > lookBack+4*chunkSize {
			t.Fatalf("step %d began again, or holds too much: %d bytes", step, len(a.window))
		}
		if decoder = a.decoder; step == 6 {
			middle = b.Next
		}
	}
	want := readAll(t, tempFile(t, text.String())).texts(Prompt)
	equal(t, "prompts", []any{len(want), readAll(t, path).texts(Prompt)}, []any{302, want})
	rest := (&rows{last: Batch{Next: middle}}).sync(t, path).texts(Prompt)
	if len(rest) == 0 || len(rest) > 150 || rest[0] != want[len(want)-len(rest)] {
		t.Errorf("resuming with no decoder at hand gave %d prompts", len(rest))
	}
}

func TestBadArchivesAreReported(t *testing.T) {
	packed := compress(numbered("a", 0, 50))
	if _, err := Read(tempFile(t, packed[:len(packed)-4]+"oops"), Cursor{}); err == nil || !strings.Contains(err.Error(), "decompressed") {
		t.Errorf("a wrong checksum gave %v", err)
	}
	path := tempFile(t, packed[:len(packed)/2])
	if err := os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)); err != nil {
		t.Fatal(err)
	}
	equal(t, "skipped in an abandoned archive", readAll(t, path).last.Skipped, 1)
}

func TestAnArchiveOfSeveralBlocksWaitsAtEveryByte(t *testing.T) {
	var packed strings.Builder
	w := must(zstd.NewWriter(&packed))
	for n := range 3 {
		must(w.Write([]byte(numbered("a", n, n+1))))
		if err := w.Flush(); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	path, got := tempFile(t, ""), new(rows)
	for i := range packed.Len() {
		equal(t, fmt.Sprint("entries after ", i, " bytes"), got.emitted, 0)
		got.sync(t, put(t, path, packed.String()[i:i+1], os.O_APPEND))
	}
	equal(t, "prompts", got.texts(Prompt), []string{"a0", "a1", "a2"})
}
