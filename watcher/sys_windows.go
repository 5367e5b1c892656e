package watcher

import (
	"io/fs"
	"syscall"
)

// identify uses the creation time, since a file's index costs opening the file.
// Creation times are not unique, so folders, whose identities key watches, get none.
func identify(info fs.FileInfo) identity {
	if data, ok := info.Sys().(*syscall.Win32FileAttributeData); ok && !info.IsDir() {
		return identity{inode: uint64(data.CreationTime.Nanoseconds())}
	}
	return identity{}
}

func descriptorLimit() int { return 1 << 20 }
