package watcher

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"aforesaid/internal/base/disk"
)

const separator = string(filepath.Separator)

// Resolve returns the canonical form of path: absolute, clean and with symbolic
// links followed. The part that does not exist yet is kept as written.
func Resolve(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	return disk.Resolve(path)
}

// withinAny reports whether path is, or lies below, one of dirs.
func withinAny(dirs map[string]bool, path string) bool {
	for !dirs[path] {
		cut := strings.LastIndex(path, separator)
		if cut < 0 {
			return false
		}
		path = path[:cut]
	}
	return true
}

// reaches reports whether a walk from dir arrives at path.
func reaches(dir, path string) bool {
	return disk.Within(dir, path) && !slices.ContainsFunc(strings.Split(path[len(dir):], separator), skipped)
}

func skipped(name string) bool { return name == ".git" || name == "node_modules" }

// missing tells a path that is not there from one that cannot be looked at.
func missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
