// Package files has the small file operations that installing and removing need.
package files

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/worker"
)

// Exists follows links.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// IsDir follows links.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Same reports whether two paths are equal, or lead to the same file.
func Same(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return filepath.Clean(a) == filepath.Clean(b) || errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// Remove deletes a file, if there is one.
func Remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// RemoveEmptyDir reports whether it removed dir. It leaves a link alone, whose
// removal would succeed whatever lay behind it.
func RemoveEmptyDir(dir string) bool {
	info, err := os.Lstat(dir)
	return err == nil && info.IsDir() && os.Remove(dir) == nil
}

// MissingDirs lists the folders that a file at path would need, deepest first.
func MissingDirs(path string) (dirs []string) {
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		dirs = append(dirs, dir)
	}
	return dirs
}

// Update writes a file, unless it holds data already.
func Update(path string, data []byte, perm fs.FileMode) error {
	if current, err := os.ReadFile(path); err == nil && bytes.Equal(current, data) {
		return nil
	}
	return disk.WriteFile(path, data, perm)
}

// ReadJSON decodes a file, which an editor may have saved in another encoding.
func ReadJSON(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(disk.Text(data)), value)
}

// WriteJSON updates a private file with value, indented.
func WriteJSON(path string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return Update(path, append(data, '\n'), 0o600)
}

// AwaitLock makes the file's folder and takes disk.Lock on the file. It fails
// with disk.ErrLocked if someone else still holds that after timeout.
func AwaitLock(ctx context.Context, path string, timeout time.Duration) (unlock func(), err error) {
	if err := disk.PrivateDir(filepath.Dir(path)); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	_ = worker.Poll(ctx, 20*time.Millisecond, func() bool { // err says how it ended
		unlock, err = disk.Lock(path)
		return !errors.Is(err, disk.ErrLocked)
	})
	return unlock, err
}
