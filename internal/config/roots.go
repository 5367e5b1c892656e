package config

import (
	"encoding/json"
	"os"
	"slices"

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
	if data, err := os.ReadFile(home.Path(paths.TranscriptRoots)); err == nil {
		_ = json.Unmarshal([]byte(disk.Text(data)), &roots) // the next install writes it afresh
	}
	return roots
}

// SaveRoots adds to the folders that the daemon watches.
func SaveRoots(home paths.Home, roots []Root) error {
	saved := SavedRoots(home)
	before := len(saved)
	for _, root := range roots {
		if !slices.Contains(saved, root) {
			saved = append(saved, root)
		}
	}
	if len(saved) == before {
		return nil
	}
	data, err := json.MarshalIndent(saved, "", "  ")
	if err != nil {
		return err
	}
	return disk.WriteFile(home.Path(paths.TranscriptRoots), append(data, '\n'), 0o600)
}
