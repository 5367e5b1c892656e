package disk

import (
	"io/fs"
	"os"
	"syscall"
)

// Identity is the file's creation time, since its index needs an open handle.
// Windows may pass that on to a file that takes the name within seconds.
func Identity(info fs.FileInfo) int64 {
	if data, ok := info.Sys().(*syscall.Win32FileAttributeData); ok {
		return data.CreationTime.Nanoseconds()
	}
	return 0
}

// IsOwn is always true: privacy comes from the access list that a file inherits from its folder.
func IsOwn(fs.FileInfo) bool { return true }

// CopyOwner has nothing to do, for the same reason.
func CopyOwner(*os.File, fs.FileInfo) error { return nil }
