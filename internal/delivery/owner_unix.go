//go:build unix

package delivery

import (
	"os"
	"syscall"
)

// ownedByUser keeps an agent run under sudo from leaving root's files in a user's home.
func ownedByUser(home string) bool {
	info, err := os.Stat(home)
	if err != nil || !info.IsDir() {
		return false
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid()
}
