package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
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
