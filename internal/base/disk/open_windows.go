package disk

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Open opens a file for reading, and lets its owner delete or rename it meanwhile, which os.Open does not.
func Open(path string) (*os.File, error) {
	const (
		shareAll     = syscall.FILE_SHARE_READ | syscall.FILE_SHARE_WRITE | syscall.FILE_SHARE_DELETE
		fileOrFolder = syscall.FILE_FLAG_BACKUP_SEMANTICS
	)
	var handle syscall.Handle
	name, err := syscall.UTF16PtrFromString(path)
	if err == nil {
		handle, err = syscall.CreateFile(name, syscall.GENERIC_READ, shareAll, nil, syscall.OPEN_EXISTING, fileOrFolder, 0)
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(handle), path), nil
}

// ReadDir lists a folder in the same way.
func ReadDir(path string) ([]fs.DirEntry, error) { return fs.ReadDir(DirFS(path), ".") }

// DirFS opens the files under dir in the same way.
func DirFS(dir string) fs.FS { return dirFS(dir) }

type dirFS string

func (d dirFS) Open(name string) (fs.File, error) {
	file, err := Open(filepath.Join(string(d), name))
	if err != nil {
		return nil, err
	}
	return file, nil
}
