//go:build unix

package disk

import (
	"io/fs"
	"syscall"
)

// Identity changes when another file takes this one's name.
func Identity(info fs.FileInfo) int64 {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return int64(stat.Ino)
	}
	return 0
}
