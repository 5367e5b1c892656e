// Package config finds the home folder and reads the settings.
package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Home is the absolute path of the folder that holds all of our files.
type Home string

// FindHome returns flag, else $AFORESAID_HOME, else ~/.aforesaid. It creates nothing.
func FindHome(flag string) (Home, error) {
	path := flag
	if path == "" {
		path = os.Getenv("AFORESAID_HOME")
	}
	if path == "" {
		path = "~/.aforesaid"
	}
	if hasTilde(path) {
		if _, err := os.UserHomeDir(); err != nil {
			return "", fmt.Errorf("cannot find %s: %w; set AFORESAID_HOME to an absolute path", path, err)
		}
	}
	path, err := filepath.Abs(ExpandHome(path))
	if err != nil {
		return "", fmt.Errorf("find the home folder: %w", err)
	}
	return Home(path), nil
}

// Path returns a path inside the home.
func (h Home) Path(elem ...string) string {
	return filepath.Join(append([]string{string(h)}, elem...)...)
}

// ExpandHome replaces a leading "~" with the user's folder, where that is known.
func ExpandHome(path string) string {
	if !hasTilde(path) {
		return path
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return path
	}
	return filepath.Join(user, path[1:])
}

func hasTilde(path string) bool {
	return strings.HasPrefix(path, "~") && (len(path) == 1 || os.IsPathSeparator(path[1]))
}
