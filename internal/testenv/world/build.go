package world

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"aforesaid/internal/testenv"
)

// Binaries are the paths of the two programs.
type Binaries struct {
	CLI, Hook string
}

// Build compiles the programs into dir, with the race detector if the calling
// program has it.
func Build(dir string) (Binaries, error) {
	if err := statSources(); err != nil {
		return Binaries{}, err
	}
	args := []string{"build", "-buildvcs=false", "-o", dir + string(filepath.Separator)}
	if raceEnabled {
		args = append(args, "-race")
	}
	cmd := exec.Command("go", append(args, "./cmd/aforesaid", "./cmd/aforesaid-hook")...)
	cmd.Dir = testenv.Checkout()
	if out, err := cmd.CombinedOutput(); err != nil {
		return Binaries{}, fmt.Errorf("go build: %w\n%s", err, out)
	}
	suffix := ""
	if runtime.GOOS == "windows" {
		suffix = ".exe"
	}
	return Binaries{CLI: filepath.Join(dir, "aforesaid"+suffix), Hook: filepath.Join(dir, "aforesaid-hook"+suffix)}, nil
}

// statSources ties a cached test result to the programs' sources: go test
// notices the files that a test looks at, but not those that its children do.
func statSources() error {
	root := testenv.Checkout()
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case !entry.IsDir():
			_, err = os.Lstat(path)
		case path != root && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"):
			return fs.SkipDir
		}
		if os.IsNotExist(err) {
			return nil
		}
		return err
	})
}
