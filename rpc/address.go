package rpc

import (
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
)

// maxSocketPath leaves a margin under the 104 bytes that macOS allows.
const maxSocketPath = 100

// othersMode has the permissions that would let anyone else into a folder.
const othersMode = 0o077

// socketPath depends on nothing but the folder that home names, because a
// service, a shell and an editor each see a different environment.
func socketPath(home string) (string, error) {
	home, err := filepath.Abs(home)
	if err != nil {
		return "", err
	}
	if home, err = filepath.EvalSymlinks(home); err != nil {
		return "", err
	}
	if path := paths.Home(home).Path(paths.Socket); len(path) <= maxSocketPath {
		return path, nil
	}
	dir := fmt.Sprintf("/tmp/aforesaid-%d", os.Geteuid())
	if runtime.GOOS == "windows" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		dir = filepath.Join(cache, "aforesaid")
	}
	hash := fnv.New128a()
	_, _ = hash.Write([]byte(home))
	return filepath.Join(dir, fmt.Sprintf("%x.sock", hash.Sum(nil))), nil
}

func lockPath(home string) string {
	return paths.Home(home).Path(paths.DaemonLock)
}

// checkFolder fails unless dir is a real folder of this user's, with none of the forbidden permissions.
func checkFolder(dir string, forbidden fs.FileMode) error {
	info, err := os.Lstat(dir)
	switch {
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%w: %s is a link or a file, not a folder; remove it", ErrUnauthorized, dir)
	case !disk.IsOwn(info):
		return fmt.Errorf("%w: %s belongs to someone else; run as its owner, or set AFORESAID_HOME to a short path of your own", ErrUnauthorized, dir)
	case info.Mode()&forbidden != 0 && runtime.GOOS != "windows": // which has access lists instead
		return fmt.Errorf("%w: others can use %s; run chmod 700 on it", ErrUnauthorized, dir)
	}
	return nil
}
