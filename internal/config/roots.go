package config

import (
	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
)

// Root is a folder of one agent's transcripts.
type Root struct {
	Agent string `json:"agent"`
	Dir   string `json:"dir"`
}

// SavedRoots returns the folders that installs have found. A service does not
// see the variables, such as CODEX_HOME, that the user's shell has.
func SavedRoots(home paths.Home) (roots []Root) {
	_ = disk.ReadJSON(home.Path(paths.TranscriptRoots), &roots) // the next install writes it afresh
	return roots
}

// SaveRoots adds to the folders that the daemon watches.
func SaveRoots(home paths.Home, roots []Root) error {
	return disk.WriteJSON(home.Path(paths.TranscriptRoots), withNew(SavedRoots(home), roots...))
}
