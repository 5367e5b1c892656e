package rpc

import (
	"fmt"
	"hash/fnv"
	"path/filepath"

	"aforesaid/internal/base/paths"
)

// maxSocketPath leaves a margin under the 104 bytes that macOS allows.
const maxSocketPath = 100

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
	dir, err := shortSocketDir()
	if err != nil {
		return "", err
	}
	hash := fnv.New128a()
	_, _ = hash.Write([]byte(home))
	return filepath.Join(dir, fmt.Sprintf("%x.sock", hash.Sum(nil))), nil
}

func lockPath(home string) string {
	return paths.Home(home).Path(paths.DaemonLock)
}
