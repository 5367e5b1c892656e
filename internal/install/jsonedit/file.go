package jsonedit

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"aforesaid/internal/base/disk"
)

const maxFileSize = 64 << 20

// File is a settings file, in any format, as it was when read.
type File struct {
	Path string
	// Target is where Path's links lead, even if nothing is there.
	Target string
	Data   []byte
	info   fs.FileInfo // nil if there is no file
}

// Read reads a file that need not exist.
func Read(path string) (*File, error) {
	target := disk.Resolve(path)
	data, info, err := disk.ReadSmall(target, maxFileSize)
	switch {
	case errors.Is(err, disk.ErrTooLarge):
		return nil, fmt.Errorf("%s: too large for a settings file", path)
	case errors.Is(err, disk.ErrNotRegular):
		return nil, fmt.Errorf("%s: %w", path, err)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, err
	}
	return &File{Path: path, Target: target, Data: data, info: info}, nil
}

// Exists reports whether there was a file.
func (f *File) Exists() bool { return f.info != nil }

// Writable fails for a read-only file. A rename would get round that, and so
// would root, but its owner meant it.
func (f *File) Writable() error {
	if !f.Exists() {
		return nil
	}
	if f.info.Mode().Perm()&0o200 != 0 {
		if file, err := os.OpenFile(f.Target, os.O_WRONLY, 0); err == nil {
			return file.Close()
		}
	}
	return fmt.Errorf("%s: the file is read-only", f.Path)
}

// Write replaces the content atomically, and keeps mode, owner and links. It
// fails if the file has changed since Read. The folder must exist.
func (f *File) Write(data []byte) error {
	if err := f.Writable(); err != nil {
		return err
	}
	return disk.Replace(f.Target, disk.ReplaceOptions{BeforeRename: f.Unchanged}, func(temp *os.File) error {
		if _, err := temp.Write(data); err != nil || !f.Exists() {
			return err
		}
		return errors.Join(disk.CopyOwner(temp, f.info), temp.Chmod(f.info.Mode()))
	})
}

// Remove deletes the file, but not a link to it, unless it has changed since Read.
func (f *File) Remove() error {
	if err := f.Unchanged(); err != nil {
		return err
	}
	return os.Remove(f.Target)
}

// ErrChanged means that the file is no longer as it was read.
var ErrChanged = errors.New("another program changed the file just now")

// Unchanged fails if the file has changed since Read.
func (f *File) Unchanged() error {
	now, err := Read(f.Path)
	if err == nil && (now.Target != f.Target || now.Exists() != f.Exists() || !bytes.Equal(now.Data, f.Data)) {
		err = fmt.Errorf("%s: %w", f.Path, ErrChanged)
	}
	return err
}
