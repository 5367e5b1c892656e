//go:build unix

package watcher

import (
	"io/fs"
	"syscall"
)

func identify(info fs.FileInfo) identity {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return identity{device: uint64(stat.Dev), inode: stat.Ino} //nolint:unconvert // Dev's type varies by system.
	}
	return identity{}
}

func descriptorLimit() int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return 256
	}
	return int(min(limit.Cur, 1<<20))
}
