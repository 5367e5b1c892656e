package disk

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"unicode/utf16"

	"aforesaid/internal/base/paths"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantMode(t *testing.T, path string, want fs.FileMode) {
	t.Helper()
	info, err := os.Stat(path)
	must(t, err)
	if runtime.GOOS != "windows" && info.Mode().Perm() != want {
		t.Errorf("%s has mode %o, want %o", path, info.Mode().Perm(), want)
	}
}

func TestWriteFileKeepsLinksAndLeavesNoLitter(t *testing.T) {
	dir := t.TempDir()
	target, link, folder := filepath.Join(dir, "target"), filepath.Join(dir, "link"), filepath.Join(dir, "folder")
	must(t, WriteFile(target, []byte("old"), 0o644))
	must(t, os.Symlink(target, link))
	must(t, WriteFile(link, []byte("new"), 0o600))
	if got, _ := os.ReadFile(target); string(got) != "new" {
		t.Errorf("the link's target holds %q", got)
	}
	wantMode(t, target, 0o600)
	must(t, os.Mkdir(folder, 0o700))
	if WriteFile(folder, nil, 0o600) == nil {
		t.Error("replaced a folder")
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 3 {
		t.Errorf("left %v", entries)
	}
}

func TestReplaceIsAllOrNothing(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	must(t, WriteFile(path, []byte("old"), 0o644))
	refused := errors.New("refused")
	write := func(result error) func(*os.File) error {
		return func(temp *os.File) error {
			purged, _ := paths.Patterns()
			if !IsTemp(temp.Name()) || !purged.MatchString("spool/"+filepath.Base(temp.Name())) {
				t.Errorf("%s would not be recognised after a crash", temp.Name())
			}
			_, err := temp.WriteString("new")
			return errors.Join(err, result)
		}
	}
	check := func(err, wantErr error, want string) {
		t.Helper()
		got, _ := os.ReadFile(path)
		entries, _ := os.ReadDir(dir)
		if !errors.Is(err, wantErr) || string(got) != want || len(entries) != 1 {
			t.Errorf("got %v and %q among %v, want %v and %q", err, got, entries, wantErr, want)
		}
	}
	check(Replace(path, ReplaceOptions{}, write(refused)), refused, "old")
	check(Replace(path, ReplaceOptions{BeforeRename: func() error { return refused }}, write(nil)), refused, "old")
	check(Replace(path, ReplaceOptions{NoSync: true}, write(nil)), nil, "new")
	wantMode(t, path, 0o600)
}

func TestResolve(t *testing.T) {
	dir := Resolve(t.TempDir())
	must(t, os.MkdirAll(filepath.Join(dir, "a", "b"), 0o700))
	for link, target := range map[string]string{"link": "a/b", "a/b/dangling": "../later", "chain": "link/dangling", "loop": "loop"} {
		must(t, os.Symlink(target, filepath.Join(dir, link)))
	}
	for path, want := range map[string]string{
		"link": "a/b", "link/..": "a", "link/new/file/": "a/b/new/file", "chain/file": "a/later/file", "loop/file": "loop/file",
	} {
		if got := Resolve(dir + "/" + path); got != filepath.Join(dir, want) {
			t.Errorf("%s resolves to %s, want %s", path, got, want)
		}
	}
}

func TestPrivateDirTightensAllButSharedFolders(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a", "b")
	must(t, PrivateDir(dir))
	must(t, os.Chmod(dir, 0o755))
	must(t, PrivateDir(dir))
	wantMode(t, dir, 0o700)
	must(t, os.Chmod(dir, 0o777|fs.ModeSticky))
	if PrivateDir(dir) == nil && runtime.GOOS != "windows" {
		t.Error("took over a shared folder")
	}
	wantMode(t, dir, 0o777)
}

func TestLockExcludes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	if Held(path) {
		t.Error("a missing file is held")
	}
	unlock, err := Lock(path)
	must(t, err)
	if _, err := Lock(path); !errors.Is(err, ErrLocked) || !Held(path) {
		t.Errorf("second lock: %v, held: %v", err, Held(path))
	}
	unlock()
	wantMode(t, path, 0o600)
	if Held(path) {
		t.Error("held after unlock")
	}
}

func TestText(t *testing.T) {
	const want = "a = \"café “x” €\"\nb\n"
	wide := func(order binary.AppendByteOrder, text string) (raw []byte) {
		for _, unit := range utf16.Encode([]rune(text)) {
			raw = order.AppendUint16(raw, unit)
		}
		return raw
	}
	for name, raw := range map[string][]byte{
		"plain":        []byte(want),
		"mark":         []byte("\ufeff" + want),
		"line ends":    []byte("a = \"café “x” €\"\r\nb\r"),
		"windows-1252": []byte("a = \"caf\xe9 \x93x\x94 \x80\"\nb\n"),
		"mixed":        []byte("a = \"café \x93x\x94 €\"\nb\n"),
		"two marks":    wide(binary.LittleEndian, "\ufeff\ufeff"+want),
		"LE, mark":     wide(binary.LittleEndian, "\ufeff"+want),
		"BE, mark":     wide(binary.BigEndian, "\ufeff"+want),
	} {
		if got := Text(raw); got != want {
			t.Errorf("%s: got %q", name, got)
		}
		text, encode, err := TextToEdit(raw)
		must(t, err)
		if Text(text) != want || text[0] != 'a' || !bytes.Equal(encode(text), raw) || Text(encode(append(text, "é"...))) != want+"é" {
			t.Errorf("%s: got %q to edit, which is stored as %q", name, text, encode(text))
		}
	}
	if late := strings.Repeat("ascii\n", 100_000) + "café"; Text([]byte(late)) != late {
		t.Error("misread UTF-8 whose first accent comes late")
	}
	if _, _, err := TextToEdit(wide(binary.BigEndian, want)); !errors.Is(err, ErrZeroBytes) {
		t.Errorf("UTF-16 without a mark gave %v", err)
	}
}
