package archive

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
)

var sample = []Record{
	&Tombstone{Hash: "0123456789ab", Reason: "forgotten"},
	&Project{ID: "p", Workspace: "default", Name: "café", Root: `C:\work\café`},
	&Session{Agent: "claude", ID: "s", Project: "p", FileBorn: 1<<62 + 1},
	&Memory{ID: "m", Kind: "exchange", Project: "p", Entries: []Entry{{Key: "k", Role: "prompt", Text: "a\r\nb\u2028\x00 \ufeff池 🙂 <\"x\">"}}},
}

func sampleSource(put func(Record) error) (err error) {
	for _, r := range sample {
		err = errors.Join(err, put(r))
	}
	return err
}

func written(t *testing.T) string {
	t.Helper()
	var out strings.Builder
	if _, err := Write(&out, "", sampleSource); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func read(text string) (records []Record, err error) {
	_, err = Read(iotest.OneByteReader(strings.NewReader(text)), func(r Record, _ int) error {
		records = append(records, r)
		return nil
	})
	return records, err
}

func TestAnArchiveReadsTheSameHoweverItWasSaved(t *testing.T) {
	text := written(t)
	utf16 := func(order unicode.Endianness, bom unicode.BOMPolicy) string {
		encoded, _ := unicode.UTF16(order, bom).NewEncoder().String(text)
		return encoded
	}
	for name, saved := range map[string]string{
		"clean": text, "BOM": "\ufeff" + text, "no last newline": strings.TrimSpace(text), "padded": text + "\x1a\x00\x00",
		"CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "CR": strings.ReplaceAll(text, "\n", "\r"),
		"spaced":   "\n" + strings.ReplaceAll(text, "\n", " \t\n\n  "),
		"UTF-16LE": utf16(unicode.LittleEndian, unicode.UseBOM), "UTF-16BE": utf16(unicode.BigEndian, unicode.UseBOM),
	} {
		if got, err := read(saved); err != nil || !reflect.DeepEqual(got, sample) {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
}

func TestEveryCutAndEveryChangedByteIsRefused(t *testing.T) {
	text := strings.TrimSpace(written(t))
	for at := range len(text) {
		changed := []byte(text)
		changed[at] ^= 1
		for _, bad := range []string{text[:at], string(changed)} {
			if _, err := read(bad); !errors.As(err, new(*Error)) {
				t.Fatalf("damage at byte %d gives %v:\n%s", at, err, bad)
			}
		}
	}
}

func TestARefusalNamesItsLineAndCause(t *testing.T) {
	text := written(t)
	lines := strings.SplitAfter(text, "\n")
	for want, bad := range map[string]string{
		"line 1: the file is empty":                               "",
		"line 1: the file is compressed":                          "\x1f\x8b\x08",
		"line 1: this is not an archive":                          `{"type":"user"}`,
		"line 1: the archive has version 1000, from a newer":      `{"type":"header","format":"aforesaid-archive","version":1000,"created":"later"}`,
		"line 5: the archive is damaged: its trailer counts 1 to": lines[0] + strings.Join(lines[2:], ""),
		"line 7: the archive is damaged: there is more":           text + text,
		`line 2: the archive is damaged: "poem" is not a type`:    strings.Replace(text, `"tombstone"`, `"poem"`, 1),
		`line 5: the archive is damaged: in this memory, its rol`: strings.Replace(text, `"prompt"`, `"system"`, 1),
	} {
		if _, err := read(bad); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAFailedExportKeepsTheEarlierArchive(t *testing.T) {
	path, earlier := filepath.Join(t.TempDir(), "a.jsonl"), []byte(written(t))
	if err := os.WriteFile(path, earlier, 0o600); err != nil {
		t.Fatal(err)
	}
	_, _, err := WriteFile(path, "", func(put func(Record) error) error { return errors.Join(sampleSource(put), put(&Memory{})) })
	now, _ := os.ReadFile(path)
	if files, _ := os.ReadDir(filepath.Dir(path)); err == nil || !bytes.Equal(now, earlier) || len(files) != 1 {
		t.Errorf("%v left %v", err, files)
	}
}

func TestPathsMapWholeFoldersByTheLongestMatch(t *testing.T) {
	var paths Paths
	here := t.TempDir()
	for from, to := range map[string]string{"/Users/dev/": "home", "/Users/dev/work": "work", `C:\Code`: "code"} {
		if err := paths.Add(from, filepath.Join(here, to)); err != nil {
			t.Fatal(err)
		}
	}
	for from, want := range map[string]string{
		"/Users/dev": filepath.Join(here, "home"), "/Users/dev/work/a.go": filepath.Join(here, "work", "a.go"),
		"/Users/dev/workshop": filepath.Join(here, "home", "workshop"), `c:\code\api\B.go`: filepath.Join(here, "code", "api", "B.go"),
		"/Users/devon": "/Users/devon", "/users/dev": "/users/dev", "src/a.go": "src/a.go", "": "",
	} {
		if got := paths.Map(from); got != want {
			t.Errorf("%q maps to %q, want %q", from, got, want)
		}
	}
	if paths.Add("/Users/dev", here) == nil || paths.Add("dev", here) == nil || paths.Add("/srv", "srv") == nil {
		t.Error("an unclear mapping was taken")
	}
}
