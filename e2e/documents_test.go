package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"aforesaid/internal/testenv/world"
)

func (u *user) write(path, text string) string {
	u.t.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(u.UserHome, path)
	}
	u.must(world.WriteFile(path, []byte(text)))
	return path
}

// run expects the exit status and returns all that was printed.
func (u *user) run(code int, args ...string) string {
	u.t.Helper()
	result := u.Run(args...)
	if result.Code != code {
		u.t.Fatalf("%v: want exit %d: %s", args, code, result)
	}
	return result.Stdout + result.Stderr
}

func (u *user) wantIn(text string, wanted ...string) {
	u.t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			u.t.Errorf("no %q in:\n%s", want, text)
		}
	}
}

func (u *user) wantNoHits(queries ...string) {
	u.t.Helper()
	for _, query := range queries {
		if hits := u.search(query); len(hits) > 0 {
			u.t.Errorf("%q still finds %+v", query, hits)
		}
	}
}

func TestIngestTellsFormatsApartByContent(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	u.write("old/a.jsonl", u.Transcript(world.Codex, "codex", u.project()).Exchange("Rename the walrus helper.", "Done."))
	u.write("old/saved.txt", u.claude("claude").Exchange("Rename the narwhal helper.", "Done."))
	u.write("old/notes.md", "\ufeff# Queue\r\n\r\nWe chose the pelican broker.\r\n")
	u.write("old/data.jsonl", "not json\n")
	u.write("old/photo.txt", "\x89PNG\x00\x01\x02\x03\x00\x00\x00\x00\x00IHDR\xff\xfe")
	for range 2 {
		u.wantIn(u.run(0, "ingest", filepath.Join(u.UserHome, "old")), "2 transcripts and 1 document", "data.jsonl", "photo.txt")
	}
	if u.only("walrus").Agent != "codex" || u.only("narwhal").Agent != "claude" {
		t.Error("an agent was mistaken")
	}
	if doc := u.only("pelican"); doc.Kind != "document" || doc.Text != "# Queue\n\nWe chose the pelican broker." || filepath.Base(doc.Path) != "notes.md" {
		t.Errorf("the document is %+v", doc)
	}
	u.wantIn(u.run(1, "ingest", filepath.Join(u.UserHome, "absent")), "absent")
	u.wantIn(u.run(1, "ingest", filepath.Join(u.UserHome, "old", "data.jsonl")), "not a transcript")
}

func TestIngestDirsAreFollowedWithoutARestart(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	var long strings.Builder
	for n := range 30 {
		fmt.Fprintf(&long, "## Part %s\n\n%s\n\n", marker(n), strings.Repeat("Some filler prose. ", 30))
	}
	path := u.write("notes/design.md", long.String())
	u.write(".claude/projects/p/memory/MEMORY.md", "the agent's own ocelot file")
	u.write(filepath.Join(u.Home, "stray.md"), "our own ocelot file")
	u.must(u.Configure(fmt.Sprintf("ingest_dirs = [%q, %q]", filepath.Dir(path), u.Home)))
	u.sync()
	if text := u.only(marker(29)).Text; !strings.HasPrefix(text, "## Part") || strings.Contains(text, marker(0)) {
		t.Errorf("the last section is %q", text)
	}
	u.wantNoHits("ocelot")

	u.write(path, "Only the pelican is left.")
	u.eventually("the edit is searchable", func() bool { return len(u.search("pelican")) == 1 })
	u.wantNoHits(marker(0), marker(29))

	u.must(os.Remove(path))
	u.restart()
	u.sync()
	u.only("pelican")
}
