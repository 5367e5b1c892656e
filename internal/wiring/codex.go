package wiring

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"aforesaid/internal/disk"
)

var wordStart = regexp.MustCompile(`\B[A-Z]`)

// codexUntrusted reads the approvals that Codex keeps in dir's config.toml.
func codexUntrusted(dir, file string) func(entry) bool {
	var settings struct {
		Hooks struct {
			State map[string]struct {
				Hash    string `toml:"trusted_hash"`
				Enabled *bool  `toml:"enabled"`
			} `toml:"state"`
		} `toml:"hooks"`
	}
	if data, err := os.ReadFile(filepath.Join(dir, "config.toml")); err == nil {
		_ = toml.Unmarshal([]byte(disk.Text(data)), &settings) // Codex finds no approval in it either
	}
	// Codex names the file by its resolved folder.
	folder, _ := filepath.EvalSymlinks(filepath.Dir(file))
	return func(e entry) bool {
		event := strings.ToLower(wordStart.ReplaceAllString(e.event, "_$0"))
		for _, path := range []string{file, filepath.Join(folder, filepath.Base(file))} {
			if state := settings.Hooks.State[fmt.Sprintf("%s:%s:%d:%d", path, event, e.group, e.index)]; state.Hash != "" {
				return state.Enabled != nil && !*state.Enabled
			}
		}
		return true
	}
}
