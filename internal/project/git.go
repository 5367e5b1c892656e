package project

import (
	"os"
	"path/filepath"
	"strings"

	"aforesaid/internal/base/disk"
)

func branchAt(top string) string {
	head, _, _ := disk.ReadSmall(filepath.Join(gitDirOf(top), "HEAD"), maxMarkerBytes) // unreadable is as good as empty
	line, _, _ := strings.Cut(string(head), "\n")
	if branch, ok := strings.CutPrefix(strings.TrimSpace(line), "ref: refs/heads/"); ok {
		return branch
	}
	return ""
}

// repository returns the checkout that holds dir and its main repository, or
// nothing. It reads git's files, as running git would take too long.
func repository(dir string) (top, root string, err *MarkerError) {
	for at := dir; at != filepath.Dir(at); at = filepath.Dir(at) {
		info, err := os.Stat(filepath.Join(at, ".git"))
		switch {
		case err != nil:
		case at != dir && isUserFolder(at):
			// A repository of dotfiles would otherwise be the project of every folder.
			return "", "", nil
		case info.IsDir():
			return at, at, nil
		default:
			root, err := mainOf(at)
			return at, root, err
		}
	}
	return "", "", nil
}

func isUserFolder(dir string) bool {
	home, err := os.UserHomeDir()
	return err == nil && disk.Same(home, dir)
}

// mainOf returns the main repository of a checkout whose .git is a file.
func mainOf(top string) (string, *MarkerError) {
	gitDir, err := pathInFile(top, ".git", "gitdir:")
	if gitDir == "" {
		return top, err
	}
	common, err := pathInFile(gitDir, "commondir", "")
	if common == "" {
		// A worktree whose record was pruned still shows whose it was.
		if disk.Exists(gitDir) || filepath.Base(filepath.Dir(gitDir)) != "worktrees" {
			return top, err // a submodule
		}
		common = filepath.Dir(filepath.Dir(gitDir))
	}
	parent := filepath.Dir(common)
	if filepath.Base(common) == ".git" {
		return parent, err
	}
	// A bare repository is often kept in the folder of its worktrees, as .bare.
	if own, _ := pathInFile(parent, ".git", "gitdir:"); own == common {
		return parent, err
	}
	// The repository of a submodule names its checkout.
	if checkout, _ := pathInFile(common, "config", "worktree ="); checkout != "" {
		return checkout, err
	}
	return common, err
}

// pathInFile returns the path that follows prefix on a line of a file in dir.
func pathInFile(dir, name, prefix string) (string, *MarkerError) {
	file := filepath.Join(dir, name)
	raw, _, err := disk.ReadSmall(file, maxMarkerBytes)
	if isUnreadable(err) {
		return "", unreadable(file, err)
	}
	for line := range strings.Lines(disk.Text(raw)) {
		path, ok := strings.CutPrefix(strings.TrimSpace(line), prefix)
		path = strings.Trim(path, ` "`)
		if !ok || path == "" {
			continue
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		return disk.Resolve(path), nil
	}
	return "", nil
}
