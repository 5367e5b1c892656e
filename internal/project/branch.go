package project

import (
	"os"
	"path/filepath"
	"strings"
)

// Branch returns the branch that is checked out at dir, or "".
func Branch(dir string) string {
	place, _ := Find(dir) // a bad marker does not hide the checkout
	if place.Top == "" {
		return ""
	}
	git := filepath.Join(place.Top, ".git")
	if target, linked := strings.CutPrefix(firstLine(git), "gitdir: "); linked {
		if git = target; !filepath.IsAbs(git) {
			git = filepath.Join(place.Top, git)
		}
	}
	if branch, ok := strings.CutPrefix(firstLine(filepath.Join(git, "HEAD")), "ref: refs/heads/"); ok {
		return branch
	}
	return ""
}

func firstLine(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 8<<10 {
		return ""
	}
	text, _ := os.ReadFile(path) // unreadable is as good as empty
	line, _, _ := strings.Cut(string(text), "\n")
	return strings.TrimSpace(line)
}
