package disk

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// tempPattern names the temporary files. paths.Patterns matches it too, for a purge.
const tempPattern = ".aforesaid-*.tmp"

// IsTemp reports whether path names a temporary file of Replace. A crash can leave one behind.
func IsTemp(path string) bool {
	matched, _ := filepath.Match(tempPattern, filepath.Base(path))
	return matched
}

// ReplaceOptions adjusts Replace.
type ReplaceOptions struct {
	// NoSync does not wait for the disk, so a power cut can leave the file incomplete.
	NoSync bool
	// BeforeRename runs once the new content is complete. An error from it
	// leaves the old file in place, and is returned as it is.
	BeforeRename func() error
}

// Replace has write fill a temporary file beside path, and renames that to
// path. A reader, or a crash, sees all of the old content or all of the new.
// The file has mode 0600 unless write changes it. A link is replaced, not followed.
func Replace(path string, options ReplaceOptions, write func(temp *os.File) error) (err error) {
	dir := filepath.Dir(path)
	temp, err := os.CreateTemp(dir, tempPattern)
	if err != nil {
		return fmt.Errorf("%s: cannot write in its folder: %w", path, errors.Unwrap(err))
	}
	defer func() {
		if err != nil {
			_ = os.Remove(temp.Name())
		}
	}()
	err = write(temp)
	if err == nil && !options.NoSync {
		err = temp.Sync()
	}
	if err := errors.Join(err, temp.Close()); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	if options.BeforeRename != nil {
		if err := options.BeforeRename(); err != nil {
			return err
		}
	}
	if err := os.Rename(temp.Name(), path); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	if !options.NoSync {
		syncFolder(dir)
	}
	return nil
}

// syncFolder ignores errors, since Windows and some file systems cannot sync a folder.
func syncFolder(dir string) {
	if folder, err := os.Open(dir); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}

// WriteFile is Replace for content that is in memory. A link to an existing file stays a link.
func WriteFile(path string, data []byte, perm fs.FileMode) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return Replace(path, ReplaceOptions{}, func(temp *os.File) error {
		_, err := temp.Write(data)
		return errors.Join(err, temp.Chmod(perm))
	})
}

// Update writes a file, unless it holds data already.
func Update(path string, data []byte, perm fs.FileMode) error {
	if current, err := os.ReadFile(path); err == nil && bytes.Equal(current, data) {
		return nil
	}
	return WriteFile(path, data, perm)
}

// WriteJSON updates a private file with value, indented.
func WriteJSON(path string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return Update(path, append(data, '\n'), 0o600)
}

// Unwritable reports whether err comes from a disk that is full, read-only or
// forbidden: nothing is damaged, and the same write may succeed later.
func Unwritable(err error) bool {
	var errno syscall.Errno
	if !errors.As(err, &errno) {
		return false
	}
	if runtime.GOOS == "windows" {
		const writeProtect, handleDiskFull, diskFull = 19, 39, 112
		return errno == writeProtect || errno == handleDiskFull || errno == diskFull || errors.Is(err, fs.ErrPermission)
	}
	return errno == syscall.ENOSPC || errno == syscall.EDQUOT || errno == syscall.EFBIG || errno == syscall.EROFS || errors.Is(err, fs.ErrPermission)
}

// WritePrivate writes a file that only its owner can read, in a folder of the same kind.
func WritePrivate(path string, data []byte) error {
	if err := PrivateDir(filepath.Dir(path)); err != nil {
		return err
	}
	return WriteFile(path, data, 0o600)
}
