package launch

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestBuildIsTheSameForACopyAlone(t *testing.T) {
	build := func(change int) string {
		content, path := make([]byte, 1<<20), filepath.Join(t.TempDir(), "program")
		content[change]++
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		return Build(path)
	}
	first, copied, other := build(4000), build(4000), build(4001)
	if first == "" || first != copied || first == other || Build("") != "" {
		t.Errorf("%q, its copy %q, another %q", first, copied, other)
	}
}

// A program that is missing shows each attempt as an error.
func TestDemandsAreRateLimited(t *testing.T) {
	home := t.TempDir()
	if err := StartOnDemand(home); err != nil {
		t.Fatalf("tried before being enabled: %v", err)
	}
	if err := EnableOnDemand(home, filepath.Join(home, "missing")); err != nil {
		t.Fatal(err)
	}
	stamped := func(at time.Time) (tried bool) {
		if err := os.Chtimes(demandStamp(home), at, at); err != nil {
			t.Fatal(err)
		}
		return StartOnDemand(home) != nil
	}
	if StartOnDemand(home) == nil || stamped(time.Now().Add(demandInterval/2)) || !stamped(time.Now().Add(-demandInterval)) {
		t.Error("want one attempt in each interval")
	}
	if MarkStarted(home); StartOnDemand(home) == nil {
		t.Error("no attempt after a daemon that had run")
	}
	if MarkStarted(home); DisableOnDemand(home) != nil || StartOnDemand(home) != nil {
		t.Error("tried after being disabled")
	}
}
