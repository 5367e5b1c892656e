package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"aforesaid/internal/vault"
)

func TestTheLargestNotesImport(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	// In Windows-1252, the one byte of a euro sign becomes three.
	for word, filler := range map[string]string{"zqplain": "Some prose.\n", "zqwide": "\x80\x80\x80\x80\x80\x80 \xe9\n"} {
		text := word + "\n" + strings.Repeat(filler, vault.MaxNote/len(filler))
		u.write(u.vaultPath(word+".md"), text[:vault.MaxNote])
	}
	for range 2 { // what was imported can be exported in its turn
		next := withDaemon(t)
		next.imports(u.export())
		u = next
		if warnings := u.sync().Warnings; len(warnings) > 0 {
			t.Errorf("%q", warnings)
		}
		u.only("zqplain")
		u.only("zqwide")
	}
}

func TestANoteDeletedByHandReturnsOnlyFromThisHomesOwnArchive(t *testing.T) {
	t.Parallel()
	u, other := withDaemon(t), withDaemon(t)
	note := u.note("The zqwalrus sleeps.")
	backup := u.export()
	other.imports(backup)
	u.must(os.Remove(note.Path))
	u.sync()
	other.imports(u.export())
	if result := u.imports(other.export()); result.LeftOut != 1 {
		t.Errorf("%+v", result)
	}
	u.wantNoHits("zqwalrus")
	u.imports(backup)
	u.only("zqwalrus")
}

func TestNamesThatAreNotUTF8StayApartInAnArchive(t *testing.T) {
	t.Parallel()
	old, u := withDaemon(t), withDaemon(t)
	names := map[string]string{"zqacute": "caf\xe9.md", "zqgrave": "caf\xe8.md", "zqfirst": "r\xe9/a.md", "zqsecond": "r\xe8/a.md"}
	if os.WriteFile(filepath.Join(old.UserHome, "\xe9"), nil, 0o600) != nil {
		t.Skip("this disk takes only UTF-8")
	}
	for word, name := range names {
		old.write(filepath.Join("docs", name), word)
	}
	old.run(0, "ingest", filepath.Join(old.UserHome, "docs"))
	path := old.export()
	u.imports(path)
	for word := range names {
		u.only(word)
	}
	u.wantRecords(old.records(path))
}
