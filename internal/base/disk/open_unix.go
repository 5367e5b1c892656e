//go:build unix

package disk

import (
	"io/fs"
	"os"
)

// These three differ from package os only on Windows.

// Open opens a file for reading, and lets its owner delete or rename it meanwhile.
func Open(path string) (*os.File, error) { return os.Open(path) }

// ReadDir lists a folder in the same way.
func ReadDir(path string) ([]fs.DirEntry, error) { return os.ReadDir(path) }

// DirFS opens the files under dir in the same way.
func DirFS(dir string) fs.FS { return os.DirFS(dir) }
