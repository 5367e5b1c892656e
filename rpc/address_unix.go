//go:build unix

package rpc

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

func shortSocketDir() (string, error) {
	return fmt.Sprintf("/tmp/aforesaid-%d", os.Geteuid()), nil
}

// checkOwned fails unless dir is a real folder of this user's.
func checkOwned(dir string) (fs.FileInfo, error) {
	info, err := os.Lstat(dir)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return nil, fmt.Errorf("%w: %s is a link or a file, not a folder; remove it", ErrUnauthorized, dir)
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || int(stat.Uid) != os.Geteuid() {
		return nil, fmt.Errorf("%w: %s belongs to someone else; run as its owner, or set AFORESAID_HOME to a short path of your own", ErrUnauthorized, dir)
	}
	return info, nil
}

// checkPrivate also fails if anyone else can enter dir.
func checkPrivate(dir string) error {
	info, err := checkOwned(dir)
	if err == nil && info.Mode().Perm()&0o077 != 0 {
		return fmt.Errorf("%w: others can use %s; run chmod 700 on it", ErrUnauthorized, dir)
	}
	return err
}
