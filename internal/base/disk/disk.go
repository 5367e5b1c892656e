// Package disk has the file operations that other packages share: atomic
// writes, bounded reads, private folders, locks, links and text encodings.
package disk

import (
	"fmt"
	"io/fs"
	"os"
	"runtime"
)

// PrivateDir makes path a folder that only its owner can enter.
func PrivateDir(path string) error {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if runtime.GOOS == "windows" || info.Mode().Perm() == 0o700 {
		return nil
	}
	if info.Mode()&fs.ModeSticky != 0 {
		return fmt.Errorf("%s is shared by all users and cannot be made private: use a folder inside it", path)
	}
	return os.Chmod(path, 0o700)
}
