//go:build unix

package jsonedit

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func read(t *testing.T, path string) *File {
	t.Helper()
	file, err := Read(path)
	must(t, err)
	return file
}

func TestWriteKeepsLinksModeAndOwner(t *testing.T) {
	dir := t.TempDir()
	link, target := filepath.Join(dir, "link"), filepath.Join(dir, "target")
	must(t, os.Symlink("target", link))
	must(t, read(t, link).Write([]byte("through a dangling link")))
	must(t, os.Chmod(target, 0o664))
	owner := os.Geteuid()
	if owner == 0 {
		owner = 1234
		must(t, os.Chown(target, owner, owner))
	}
	must(t, read(t, link).Write([]byte("again")))
	info, err := os.Lstat(target)
	must(t, err)
	if got := string(read(t, target).Data); got != "again" || info.Mode() != 0o664 || int(info.Sys().(*syscall.Stat_t).Uid) != owner {
		t.Errorf("content %q, mode %v, %+v", got, info.Mode(), info.Sys())
	}
	must(t, read(t, link).Remove())
	if entries, _ := os.ReadDir(dir); len(entries) != 1 || entries[0].Type() != os.ModeSymlink {
		t.Errorf("want only the link, got %v", entries)
	}
}

func TestWriteLosesNobodysChange(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.json")
	absent := read(t, path)
	must(t, os.WriteFile(path, []byte("first"), 0o600))
	stale := read(t, path)
	must(t, os.WriteFile(path, []byte("other"), 0o600))
	if absent.Write(nil) == nil || stale.Write(nil) == nil || stale.Remove() == nil {
		t.Error("a change made meanwhile was overwritten")
	}
	must(t, os.Chmod(path, 0o444))
	if read(t, path).Write(nil) == nil {
		t.Error("a read-only file was written")
	}
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 || string(read(t, path).Data) != "other" {
		t.Errorf("left %v", entries)
	}
}

func TestReadRefusesWhatIsNoFile(t *testing.T) {
	dir := t.TempDir()
	must(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
	must(t, os.Symlink("loop", filepath.Join(dir, "loop")))
	for _, name := range []string{".", "pipe", "loop"} {
		if _, err := Read(filepath.Join(dir, name)); err == nil {
			t.Errorf("%s was read", name)
		}
	}
}
