package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

// Only on Windows could this fail.
func TestWhatIsOpenCanBeRenamedAndDeleted(t *testing.T) {
	dir := t.TempDir()
	file, folder := filepath.Join(dir, "a.jsonl"), filepath.Join(dir, "b")
	if err := errors.Join(os.WriteFile(file, []byte("text"), 0o600), os.Mkdir(folder, 0o700)); err != nil {
		t.Fatal(err)
	}
	if entries, err := ReadDir(dir); err != nil || len(entries) != 2 || entries[0].Name() != "a.jsonl" || !entries[1].IsDir() {
		t.Errorf("the folder has %v: %v", entries, err)
	}
	if names, err := fs.Glob(DirFS(dir), "*.jsonl"); err != nil || len(names) != 1 {
		t.Errorf("found %q: %v", names, err)
	}
	for _, path := range []string{file, folder} {
		opened, err := Open(path)
		if err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(os.Rename(path, path+".old"), os.Remove(path+".old")); err != nil {
			t.Error(err)
		}
		if text, err := io.ReadAll(opened); path == file && string(text) != "text" {
			t.Errorf("read %q: %v", text, err)
		}
		if _, err := Open(path); opened.Close() != nil || !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("opening it again: %v", err)
		}
	}
}
