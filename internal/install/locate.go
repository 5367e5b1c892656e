// Package install puts the two programs in a place that will last, remembers
// what it did, and takes it all away again.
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
)

const (
	cliName  = "aforesaid"
	stubName = "aforesaid-hook"
)

// Programs says where the two programs will be run from.
type Programs struct {
	// CLI and Stub are absolute, with their links unresolved: a package manager
	// keeps a link and deletes the version behind it.
	CLI, Stub string
	// Checkout is the source to build from, if the stub has not been built.
	Checkout string
	// cliSource and stubSource are the files to copy, if any.
	cliSource, stubSource string
	buildCLI              bool
}

// Locate decides where the programs belong. It changes nothing.
func Locate() (Programs, error) {
	running, err := os.Executable()
	if err != nil {
		return Programs{}, err
	}
	invoked := invokedPath(running)
	dir, dirErr := BinDir()
	p := Programs{CLI: invoked, Stub: program(filepath.Dir(invoked), stubName)}
	stable := isStable(invoked) || sameFile(filepath.Dir(invoked), dir)
	if stable && isFile(p.Stub) {
		return p, nil
	}
	if dirErr != nil {
		return Programs{}, dirErr
	}
	if resolved, err := filepath.EvalSymlinks(running); err == nil {
		running = resolved
	}
	p.Stub = program(dir, stubName)
	if !stable {
		p.CLI, p.cliSource = program(dir, cliName), running
	}
	if beside := program(filepath.Dir(running), stubName); isFile(beside) {
		p.stubSource = beside
		return p, nil
	}
	if p.Checkout, p.buildCLI = findCheckout(), !stable; p.Checkout == "" {
		return Programs{}, fmt.Errorf("%s is not in %s; the two programs come together, so put it there and run this again", stubName, filepath.Dir(running))
	}
	return p, nil
}

// BinDir is the folder for programs that are not in a stable place.
func BinDir() (string, error) {
	user, err := os.UserHomeDir()
	if err != nil {
		return "", errors.Join(errors.New("cannot find a folder for the programs"), err)
	}
	if runtime.GOOS == "windows" {
		return filepath.Join(cmp.Or(os.Getenv("LOCALAPPDATA"), filepath.Join(user, "AppData", "Local")), "Programs", cliName), nil
	}
	return filepath.Abs(filepath.Join(user, ".local", "bin"))
}

// OnPath reports whether a shell in any folder finds the programs in dir.
func OnPath(dir string) bool {
	return slices.ContainsFunc(filepath.SplitList(os.Getenv("PATH")), func(entry string) bool {
		return filepath.IsAbs(entry) && (filepath.Clean(entry) == dir || sameFile(entry, dir))
	})
}

// invokedPath recovers the links that os.Executable has resolved.
func invokedPath(running string) string {
	path, err := exec.LookPath(os.Args[0])
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil || !sameFile(path, running) {
		return running
	}
	return path
}

func isStable(path string) bool {
	dir := filepath.Dir(path)
	// The link may be the program, its folder, or "current" in current/bin.
	if isLink(path) || isVersionLink(dir) || filepath.Base(dir) == "bin" && isVersionLink(filepath.Dir(dir)) {
		return true
	}
	return OnPath(dir) && !isTemporary(dir)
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
	for ; dir != filepath.Dir(dir) && !sameFile(dir, user); dir = filepath.Dir(dir) {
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

func program(dir, name string) string {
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

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
