package disk

import (
	"io/fs"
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
