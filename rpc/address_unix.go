//go:build unix

package rpc

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// othersMode has the permissions that would let anyone else into a folder.
const othersMode = 0o077

func shortSocketDir() (string, error) {
	return fmt.Sprintf("/tmp/aforesaid-%d", os.Geteuid()), nil
}

func isOwn(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid()
}
