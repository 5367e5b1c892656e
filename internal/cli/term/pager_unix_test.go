//go:build unix

package term

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPageUsesThePagerOrDoesWithout(t *testing.T) {
	text := "first\n" + strings.Repeat("more than a pipe holds\n", 10_000)
	for pager, want := range map[string]string{"head -n 1 | tr a-z A-Z": "FIRST\n", "": text, "no-such-pager 2>/dev/null": text} {
		t.Setenv("PAGER", pager)
		file, err := os.Create(filepath.Join(t.TempDir(), "screen"))
		if err != nil {
			t.Fatal(err)
		}
		s := NewScreen(file)
		s.Width = 80
		s.Page(func() { s.Printf("%s", text) })
		if err := s.Flush(); err != nil || file.Close() != nil {
			t.Fatal(err)
		}
		if got, _ := os.ReadFile(file.Name()); string(got) != want {
			t.Errorf("PAGER=%q shows %d bytes: %.40q", pager, len(got), got)
		}
	}
}

func TestLessPassesColoursOnWhateverItsOptions(t *testing.T) {
	t.Setenv("PAGER", `printf %s "$LESS"`)
	t.Setenv("LESS", "-i")
	if got, err := pagerCommand().Output(); string(got) != "-R -i" {
		t.Errorf("LESS is %q (%v)", got, err)
	}
}
