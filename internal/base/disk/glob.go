package disk

import (
	"path/filepath"
	"strings"
)

// Glob is filepath.Glob for an absolute pattern, but lists folders as ReadDir does.
func Glob(pattern string) (matches []string) {
	pattern = filepath.Clean(pattern)
	if !strings.ContainsAny(pattern[len(filepath.VolumeName(pattern)):], "*?[") {
		if Exists(pattern) {
			return []string{pattern}
		}
		return nil
	}
	for _, dir := range Glob(filepath.Dir(pattern)) {
		if !IsDir(dir) { // opening a pipe would wait
			continue
		}
		entries, _ := ReadDir(dir) // a shell would find nothing there either
		for _, entry := range entries {
			if matched, _ := filepath.Match(filepath.Base(pattern), entry.Name()); matched {
				matches = append(matches, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return matches
}
