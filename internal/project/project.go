// Package project says which project a directory belongs to.
package project

import (
	"os"
	"path/filepath"
	"strings"
)

// Root returns the repository that holds dir, or else dir itself, which need
// not exist.
func Root(dir string) (root string, repository bool) {
	if !filepath.IsAbs(dir) { // none, or a path of another system
		return dir, false
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	dir = filepath.Clean(dir)
	home, _ := os.UserHomeDir()
	for at := dir; at != filepath.Dir(at); at = filepath.Dir(at) {
		// A repository of dotfiles would otherwise claim every folder.
		if at == home && at != dir {
			break
		}
		if _, err := os.Lstat(filepath.Join(at, ".git")); err == nil {
			return at, true
		}
	}
	return dir, false
}

// Within reports whether path is dir or lies under it.
func Within(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimRight(dir, `/\`))
	return ok && dir != "" && (rest == "" || rest[0] == '/' || rest[0] == '\\')
}

// Names proposes names for the project at root, shortest first: its folder's
// name, then that with more and more of its parents.
func Names(root string) []string {
	folders := strings.FieldsFunc(root, func(r rune) bool { return r == '/' || r == '\\' })
	if len(folders) == 0 {
		return []string{"unknown"}
	}
	var names []string
	for from := len(folders) - 1; from >= 0; from-- {
		names = append(names, strings.Join(folders[from:], "/"))
	}
	return names
}
