package transcript

import (
	"iter"
	"strings"
)

// ancestors yields path and each folder above it. The path may have been written
// on another system, so both separators count.
func ancestors(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for len(path) <= maxPath && path != "" && yield(path) {
			path = path[:max(0, strings.LastIndexAny(path, `/\`))]
		}
	}
}

// isOutside reports whether path is in one of root's project folders, but in none
// of the named folders at the top of it.
func isOutside(path, root string, folders ...string) bool {
	i := strings.LastIndex(path, root)
	if i < 0 {
		return false
	}
	_, rest, inProject := strings.Cut(path[i+len(root):], "/")
	for _, folder := range folders {
		if strings.HasPrefix(rest, folder+"/") {
			return false
		}
	}
	return inProject
}
