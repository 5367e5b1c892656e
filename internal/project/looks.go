package project

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/look"
)

// This file has every way in which other packages reach a project's folder. Each
// takes the Looks of the caller's transaction, or nil if the caller holds nothing.

// Find describes dir, which may be gone, empty or a path of another system.
// A *MarkerError comes with as much as could be learned.
func Find(looks *look.Set, dir string) (Location, error) {
	if !filepath.IsAbs(dir) {
		return Location{Dir: dir, Root: dir, Strategy: RepoRoot}, nil
	}
	return locate(looks, dir, dir, "location", func() (Location, error) { return findNow(dir) })
}

// FindWorktree describes dir, in a deleted worktree at top of the repository at root.
func FindWorktree(looks *look.Set, dir, top, root string) (Location, error) {
	return locate(looks, dir, root, "worktree "+top+"\n"+dir, func() (Location, error) {
		return describe(Location{Dir: dir, Top: top, Root: root, Strategy: RepoRoot, Inferred: true}, nil)
	})
}

// locate takes a folder that does not answer for one that exists, with rules that are not known.
func locate(looks *look.Set, dir, folder, about string, see func() (Location, error)) (Location, error) {
	type result struct {
		Location
		err error
	}
	found, err := look.At(looks, folder, about, func() (r result) {
		r.Location, r.err = see()
		return r
	})
	if err == nil {
		return found.Location, found.err
	}
	if !errors.Is(err, look.ErrNotYet) {
		err = &MarkerError{File: folder, Unreadable: true, Message: err.Error(), cause: err}
	}
	return Location{Dir: dir, Exists: true, Root: dir, Strategy: RepoRoot}, err
}

// Branch returns the branch that is checked out at dir, or "".
func Branch(looks *look.Set, dir string) string {
	location, _ := Find(looks, dir) // a bad marker does not hide the checkout
	if location.Top == "" {
		return ""
	}
	branch, _ := look.At(looks, dir, "branch", func() string { return branchAt(location.Top) })
	return branch
}

// RemoteOf returns the name of the remote that the repository at root was cloned from, or "".
func RemoteOf(looks *look.Set, root string) (string, error) {
	return look.At(looks, root, "remote", func() string { return remoteOf(root) })
}

// IsHomeRemote reports whether name is the remote of a repository of dotfiles at ~,
// which an agent records for every plain folder under it.
func IsHomeRemote(looks *look.Set, name string) (bool, error) {
	home, _ := os.UserHomeDir()
	if home == "" || name == "" {
		return false, nil
	}
	own, err := RemoteOf(looks, home)
	return name == own, err
}

// IsGone reports whether nothing is at path. It is false for a folder that does not answer.
func IsGone(looks *look.Set, path string) bool {
	gone, _ := look.At(looks, path, "gone", func() bool { return !disk.Exists(path) })
	return gone
}

// Vanished lists dir and the folders above it, nearest first, as far as they are gone.
func Vanished(looks *look.Set, dir string) ([]string, error) {
	return look.At(looks, dir, "vanished", func() (dirs []string) {
		for at := filepath.Clean(dir); at != filepath.Dir(at); at = filepath.Dir(at) {
			if _, err := os.Lstat(at); err == nil {
				break
			}
			dirs = append(dirs, at)
		}
		return dirs
	})
}

// IsSpellingOf reports whether other leads to dir, and differs from it at most in case.
func IsSpellingOf(looks *look.Set, dir, other string) (bool, error) {
	if dir == other || !strings.EqualFold(dir, other) {
		return dir == other, nil
	}
	return look.At(looks, dir, "same "+other, func() bool { return disk.Same(dir, other) })
}

// Read returns the text of those files in dir that exist, and have at most limit bytes.
func Read(looks *look.Set, dir string, limit int64, names ...string) ([]string, error) {
	return look.At(looks, dir, "read "+strings.Join(names, "\n"), func() (texts []string) {
		for _, name := range names {
			if raw, _, err := disk.ReadSmall(filepath.Join(dir, name), limit); err == nil {
				texts = append(texts, disk.Text(raw))
			}
		}
		return texts
	})
}

// resolve follows the links in path. With an error it returns path.
func resolve(looks *look.Set, path string) (string, error) {
	resolved, err := look.At(looks, path, "links", func() string { return disk.Resolve(path) })
	if err != nil {
		return path, err
	}
	return resolved, nil
}

// ruleFolders has where the folders that rules name last led.
var ruleFolders sync.Map

// resolveRule is resolve for the folder that a rule names. One that does not answer is
// taken to lead where it last did, or a rule of the settings would hold back every project.
func resolveRule(looks *look.Set, dir string) string {
	resolved, err := resolve(looks, dir)
	if err == nil {
		ruleFolders.Store(dir, resolved)
	} else if last, known := ruleFolders.Load(dir); known {
		return last.(string)
	}
	return resolved
}

// expand lists the files that a shell would give for a pattern.
func expand(looks *look.Set, pattern string) ([]string, error) {
	return look.At(looks, pattern, "matches", func() []string {
		matches := disk.Glob(pattern)
		if len(matches) == 0 && strings.Contains(pattern, "[") { // it may be part of a folder's name
			matches = disk.Glob(strings.ReplaceAll(pattern, "[", "[[]"))
		}
		return matches
	})
}
