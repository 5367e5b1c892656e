package project

import "slices"

// IsWorkBranch reports whether a branch stands for one piece of work, as main and its like do not.
func IsWorkBranch(name string) bool {
	return !slices.Contains([]string{"", "HEAD", "main", "master", "trunk", "develop", "development", "dev", "next", "staging"}, name)
}
