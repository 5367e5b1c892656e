package project

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"aforesaid/internal/base/disk"
)

// deletedWorktree returns the worktree that held dir and its repository, as far
// as the path and what is left on disk tell. The outermost one counts.
func deletedWorktree(dir string) (top, root string) {
	for at := dir; at != filepath.Dir(at) && isAbsent(at); at = filepath.Dir(at) {
		if owner := ownerOfFolder(filepath.Dir(at)); owner != "" {
			top, root = at, owner
		} else if owner := siblingThatLists(at); owner != "" {
			top, root = at, owner
		}
	}
	return top, root
}

// ownerOfFolder returns the repository whose worktrees are by convention kept in folder.
func ownerOfFolder(folder string) string {
	for _, suffix := range []string{"/.worktrees", "/.claude/worktrees", ".worktrees"} {
		if owner, ok := strings.CutSuffix(folder, filepath.FromSlash(suffix)); ok {
			if !isAnyHome(owner) && (isCheckout(owner) || isAbsent(owner)) {
				return owner
			}
			return ""
		}
	}
	// A name such as my-worktrees needs a repository to bear it out.
	if owner, ok := strings.CutSuffix(folder, "-worktrees"); ok && isCheckout(owner) {
		return owner
	}
	return ""
}

// siblingThatLists returns the repository beside top, such as shop for shop-fix, that
// still has it among its worktrees. Git keeps the record until it is pruned.
func siblingThatLists(top string) string {
	for end := len(filepath.Dir(top)) + 2; end < len(top); end++ {
		if !strings.ContainsRune("-_.", rune(top[end])) {
			continue
		}
		record := filepath.Join(top[:end], ".git", "worktrees", filepath.Base(top))
		if listed, _ := pathInFile(record, "gitdir", ""); listed == filepath.Join(top, ".git") {
			return top[:end]
		}
	}
	return ""
}

func isAbsent(path string) bool {
	_, err := os.Lstat(path)
	return os.IsNotExist(err)
}

func isCheckout(dir string) bool { return disk.Exists(filepath.Join(dir, ".git")) }

// isAnyHome also knows the home of a transcript from another machine, where the
// worktrees of many repositories may lie together.
func isAnyHome(dir string) bool {
	return dir == "" || isUserFolder(dir) || slices.Contains([]string{"home", "Users"}, filepath.Base(filepath.Dir(dir)))
}
