package disk

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// The reasons for which ReadSmall refuses a file.
var (
	ErrNotRegular = errors.New("not a regular file")
	ErrTooLarge   = errors.New("too large")
)

// ReadSmall reads a file of at most limit bytes. It opens only a regular file,
// since a pipe would block.
func ReadSmall(path string, limit int64) ([]byte, fs.FileInfo, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, nil, ErrNotRegular
	}
	if info.Size() > limit {
		return nil, nil, ErrTooLarge
	}
	raw, err := ReadStart(path, limit+1)
	if int64(len(raw)) > limit { // it has grown
		return nil, nil, ErrTooLarge
	}
	return raw, info, err
}

// Resolve follows the symbolic links in path as far as it can, and keeps the
// rest as written. A link to a missing file says where that file will appear.
func Resolve(path string) string {
	const maxLinks = 40
	rest, links := "", 0
	for {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return filepath.Join(resolved, rest)
		}
		path = filepath.Clean(path)
		parent := filepath.Dir(path)
		if parent == path {
			return filepath.Join(path, rest)
		}
		target, err := os.Readlink(path)
		if err != nil || links == maxLinks || isLinkLoop(path) {
			path, rest = parent, filepath.Join(filepath.Base(path), rest)
			continue
		}
		links++
		path = target
		if !filepath.IsAbs(target) {
			path = filepath.Join(Resolve(parent), target)
		}
	}
}

func isLinkLoop(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, syscall.ELOOP)
}

// Born returns the earliest time at which the file is known to have existed.
// A copy keeps the original's modification time but not its creation time.
func Born(path string, info fs.FileInfo) time.Time {
	if born := created(path, info); !born.IsZero() && born.Before(info.ModTime()) {
		return born
	}
	return info.ModTime()
}

// ReadStart returns at most the first size bytes of a file.
func ReadStart(path string, size int64) ([]byte, error) {
	return readPart(path, size, func(int64) int64 { return 0 })
}

// ReadEnd returns at most the last size bytes of a file.
func ReadEnd(path string, size int64) ([]byte, error) {
	return readPart(path, size, func(length int64) int64 { return max(length-size, 0) })
}

func readPart(path string, size int64, offset func(length int64) int64) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() { // a pipe would block
		return nil, ErrNotRegular
	}
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.NewSectionReader(file, offset(info.Size()), size))
}

// Checksum returns a file's SHA-256 in hexadecimal, or "" with an error.
func Checksum(path string) (string, error) {
	file, err := Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}
