package disk

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestGlobFindsWhatTheStandardOneDoes(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"a/keys/one.pem", "a/keys/two.txt", "b/keys/one.pem", "b/.env", "[id]/page.ts", "file"} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for pattern, count := range map[string]int{
		"*/keys/*.pem": 2, "?/keys": 2, "[ab]/*": 3, "[[]id]/*": 1, "a/keys/one.pem": 1, "file/*": 0, "none/*": 0, "a/[": 0,
	} {
		pattern = filepath.ToSlash(dir) + "/" + pattern
		want, _ := filepath.Glob(filepath.FromSlash(pattern))
		if got := Glob(pattern); len(got) != count || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
}
