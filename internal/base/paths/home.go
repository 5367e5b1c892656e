// Package paths names every file and folder of the home, and expands "~".
package paths

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// DefaultHome is the home unless a flag or $AFORESAID_HOME names another.
const DefaultHome = "~/.aforesaid"

// Home is the absolute path of the folder that holds all of our files.
type Home string

// FindHome returns flag, else $AFORESAID_HOME, else DefaultHome. It creates nothing.
func FindHome(flag string) (Home, error) {
	path := Expand(cmp.Or(flag, os.Getenv("AFORESAID_HOME"), DefaultHome))
	if HasTilde(path) {
		return "", fmt.Errorf("cannot find %s: your user folder is unknown; set AFORESAID_HOME to an absolute path", path)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", fmt.Errorf("find the home folder: %w", err)
	}
	return Home(path), nil
}

func (h Home) String() string { return string(h) }

// Path returns where an entry is in the home.
func (h Home) Path(entry Entry) string { return filepath.Join(string(h), entry.name) }

// HasTilde reports whether the first element of path is "~".
func HasTilde(path string) bool {
	return strings.HasPrefix(path, "~") && (len(path) == 1 || os.IsPathSeparator(path[1]))
}

// Resolve makes a path absolute if it starts from "." or "~". Any other is a
// name, or the end of a path.
func Resolve(cwd, path string) string {
	if IsRelativeToHere(path) {
		return filepath.Join(cwd, path)
	}
	return Expand(path)
}

// IsRelativeToHere reports whether a path starts with "." or "..".
func IsRelativeToHere(path string) bool {
	first, _, _ := strings.Cut(filepath.ToSlash(path), "/")
	return first == "." || first == ".."
}

// Expand replaces a leading "~" with the user's folder, if that is known.
func Expand(path string) string {
	userDir, _ := os.UserHomeDir()
	return ExpandTo(userDir, path)
}

// ExpandTo replaces a leading "~" with userDir, unless that is empty.
func ExpandTo(userDir, path string) string {
	if userDir == "" || !HasTilde(path) {
		return path
	}
	return filepath.Join(userDir, path[1:])
}
