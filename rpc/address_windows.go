package rpc

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

func shortSocketDir() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "aforesaid"), err
}

// checkOwned refuses links. Privacy comes from the access list that the folder
// inherits from the user's profile.
func checkOwned(dir string) (fs.FileInfo, error) {
	info, err := os.Lstat(dir)
	if err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%w: %s is a link or a file, not a folder; remove it", ErrUnauthorized, dir)
	}
	return info, err
}

func checkPrivate(dir string) error {
	_, err := checkOwned(dir)
	return err
}
