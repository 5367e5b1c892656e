package agentconfig

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// claudeState holds Claude Code's MCP servers among much else. Every session
// rewrites it, under a lock that is a folder beside it.
const claudeState = ".claude.json"

// lockLife is the age at which Claude Code takes a lock for abandoned.
const lockLife = 10 * time.Second

// lock keeps an agent that has a lock for the file from writing it. Where the
// lock cannot be had, a write still fails if the file has changed.
func lock(file string) (unlock func()) {
	if filepath.Base(file) != claudeState {
		return func() {}
	}
	path := file + ".lock"
	for deadline := time.Now().Add(lockLife); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		err := os.Mkdir(path, 0o700)
		if err == nil {
			return func() { _ = os.Remove(path) }
		}
		if info, statErr := os.Stat(path); !errors.Is(err, fs.ErrExist) || statErr == nil && time.Since(info.ModTime()) > lockLife {
			break
		}
	}
	return func() {}
}
