package install

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"aforesaid/internal/base/disk"
)

const (
	cliName  = "aforesaid"
	stubName = "aforesaid-hook"
)

// programs says where the two programs will be run from.
type programs struct {
	// cli and stub are absolute, with their links unresolved: a package manager
	// keeps a link and deletes the version behind it.
	cli, stub string
	// checkout is the source to build from, if the stub has not been built.
	checkout string
	// cliSource and stubSource are the files to copy, if any.
	cliSource, stubSource string
	buildCLI              bool
}

// locatePrograms decides where the programs belong. It changes nothing.
func locatePrograms() (programs, error) {
	running, err := os.Executable()
	if err != nil {
		return programs{}, err
	}
	invoked := invokedPath(running)
	dir, dirErr := binDir()
	p := programs{cli: invoked, stub: programPath(filepath.Dir(invoked), stubName)}
	stable := isStable(invoked) || disk.Same(filepath.Dir(invoked), dir)
	if stable && isFile(p.stub) {
		return p, nil
	}
	if dirErr != nil {
		return programs{}, dirErr
	}
	if resolved, err := filepath.EvalSymlinks(running); err == nil {
		running = resolved
	}
	p.stub = programPath(dir, stubName)
	if !stable {
		p.cli = programPath(dir, cliName)
		p.cliSource = running
	}
	if beside := programPath(filepath.Dir(running), stubName); isFile(beside) {
		p.stubSource = beside
		return p, nil
	}
	p.checkout = findCheckout()
	p.buildCLI = !stable
	if p.checkout == "" {
		return programs{}, fmt.Errorf("%s is not in %s; the two programs come together, so put it there and run this again", stubName, filepath.Dir(running))
	}
	return p, nil
}

// binDir is the folder for programs whose own path may not last.
func binDir() (string, error) {
	user, err := os.UserHomeDir()
	if err != nil {
		return "", errors.Join(errors.New("cannot find a folder for the programs"), err)
	}
	if runtime.GOOS == "windows" {
		return filepath.Join(cmp.Or(os.Getenv("LOCALAPPDATA"), filepath.Join(user, "AppData", "Local")), "Programs", cliName), nil
	}
	return filepath.Abs(filepath.Join(user, ".local", "bin"))
}

// onPath reports whether a shell in any folder finds the programs in dir.
func onPath(dir string) bool {
	return slices.ContainsFunc(filepath.SplitList(os.Getenv("PATH")), func(entry string) bool {
		return filepath.IsAbs(entry) && disk.Same(entry, dir)
	})
}

// invokedPath recovers the links that os.Executable has resolved.
func invokedPath(running string) string {
	path, err := exec.LookPath(os.Args[0])
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil || !disk.Same(path, running) {
		return running
	}
	return path
}

// isStable reports whether a program's path is likely to outlast upgrades and restarts.
func isStable(path string) bool {
	dir := filepath.Dir(path)
	// The link may be the program, its folder, or "current" in current/bin.
	if isLink(path) || isVersionLink(dir) || filepath.Base(dir) == "bin" && isVersionLink(filepath.Dir(dir)) {
		return true
	}
	return onPath(dir) && !isTemporary(dir)
}

// isVersionLink leaves out links that are only a way to reach a folder.
func isVersionLink(dir string) bool {
	user, _ := os.UserHomeDir()
	return isLink(dir) && dir != user && !slices.Contains(tempDirs(), dir) && !isCheckout(dir)
}

func tempDirs() []string {
	return []string{filepath.Clean(os.TempDir()), "/tmp", "/var/tmp", "/private/tmp", "/dev/shm"}
}

// isTemporary goes by the nearest of the user's folder and the temporary ones,
// since either can be inside the other.
func isTemporary(dir string) bool {
	user, _ := os.UserHomeDir()
	for ; dir != filepath.Dir(dir) && !disk.Same(dir, user); dir = filepath.Dir(dir) {
		if slices.Contains(tempDirs(), dir) || strings.HasPrefix(filepath.Base(dir), "go-build") {
			return true
		}
	}
	return false
}

// findCheckout returns the source that this program was built from, or else
// the checkout that holds the working directory.
func findCheckout() string {
	_, source, _, _ := runtime.Caller(0)
	cwd, _ := os.Getwd()
	for _, dir := range []string{filepath.Dir(source), cwd} {
		for ; filepath.IsAbs(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if isCheckout(dir) {
				return dir
			}
		}
	}
	return ""
}

var ourModule = regexp.MustCompile(`(?m)^module aforesaid\s*$`)

func isCheckout(dir string) bool {
	data, err := os.ReadFile(filepath.Join(dir, "go.mod"))
	return err == nil && ourModule.Match(data)
}

func programPath(dir, name string) string {
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	return filepath.Join(dir, name)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}
