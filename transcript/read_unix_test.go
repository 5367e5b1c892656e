//go:build unix

package transcript

import (
	"path/filepath"
	"syscall"
	"testing"
)

func TestPipeIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe.jsonl")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(path, Cursor{}); err == nil {
		t.Error("a pipe was read")
	}
}
