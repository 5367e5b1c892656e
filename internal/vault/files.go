package vault

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"
	"time"

	"aforesaid/internal/base/disk"
)

// Dir is a vault's absolute path. Its methods take paths within it, with slashes.
type Dir string

// Path returns the absolute path of file.
func (d Dir) Path(file string) string { return filepath.Join(string(d), filepath.FromSlash(file)) }

// ErrGone is matched when a file certainly no longer exists.
var ErrGone = errors.New("the file is gone")

// Read returns a file's content, and when it was last written.
func (d Dir) Read(file string) (raw []byte, written time.Time, err error) {
	limit := int64(MaxNote)
	if IsID(Name(file)) {
		limit = maxOwnNote
	}
	raw, info, err := disk.ReadSmall(d.Path(file), limit)
	switch {
	case err == nil:
		return raw, info.ModTime(), nil
	case errors.Is(err, fs.ErrNotExist) && d.behindBrokenLink(file):
		return nil, written, errors.New("it is in a linked folder that cannot be reached")
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR), errors.Is(err, disk.ErrNotRegular):
		return nil, written, ErrGone
	case errors.Is(err, disk.ErrTooLarge):
		return nil, written, fmt.Errorf("it is over the %d MB limit for a note", limit>>20)
	}
	return nil, written, cmp.Or(errors.Unwrap(err), err) // the caller names the file
}

// behindBrokenLink tells a disk that is not mounted from a deletion.
func (d Dir) behindBrokenLink(file string) bool {
	for dir := path.Dir(file); ; dir = path.Dir(dir) {
		if _, err := os.Lstat(d.Path(dir)); err == nil {
			_, err = os.Stat(d.Path(dir))
			return err != nil
		}
		if dir == "." {
			return false
		}
	}
}

// Write replaces a file, all or nothing, and durably.
func (d Dir) Write(file string, raw []byte) error {
	if err := os.MkdirAll(filepath.Dir(d.Path(file)), 0o700); err != nil {
		return err
	}
	return disk.WriteFile(d.Path(file), raw, 0o600)
}

// Remove deletes a file, the temporary files that a crash left beside it, and
// the folders that this empties. No Write may be under way.
func (d Dir) Remove(file string) error {
	if err := os.Remove(d.Path(file)); err != nil && (!errors.Is(err, fs.ErrNotExist) || d.behindBrokenLink(file)) {
		return err
	}
	dir := path.Dir(file)
	entries, _ := disk.ReadDir(d.Path(dir)) // the folder may be gone
	var err error
	for _, entry := range entries {
		if disk.IsTemp(entry.Name()) {
			err = errors.Join(err, os.Remove(d.Path(path.Join(dir, entry.Name()))))
		}
	}
	disk.RemoveEmptyDirs(d.Path(dir), string(d))
	return err
}

// FilesOf lists what may be notes in a project's folders, of which a change of workspace leaves several.
func (d Dir) FilesOf(projectID string) (files []string, err error) {
	vault := disk.DirFS(string(d))
	dirs, err := fs.Glob(vault, "*/"+projectID)
	for _, dir := range dirs {
		err = errors.Join(err, fs.WalkDir(vault, dir, func(file string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && MayBeNote(file) {
				files = append(files, file)
			}
			return err
		}))
	}
	return files, err
}
