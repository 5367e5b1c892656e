package rpc

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Neither a mode nor an owner is checked. Privacy comes from the access list
// that the folder inherits from the user's profile.
const othersMode = 0

func isOwn(fs.FileInfo) bool { return true }

func shortSocketDir() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "aforesaid"), err
}
