package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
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
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	raw, err := io.ReadAll(io.LimitReader(file, limit+1))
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
