package disk

import (
	"errors"
	"io/fs"
	"runtime"
	"syscall"
)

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
