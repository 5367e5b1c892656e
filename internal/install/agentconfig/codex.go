package agentconfig

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"aforesaid/internal/base/disk"
)

var wordStart = regexp.MustCompile(`\B[A-Z]`)

// codexUntrusted reads the approvals that Codex keeps in dir's config.toml. It
// returns a test for the hooks in file that the user has yet to approve.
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
		event := strings.ToLower(wordStart.ReplaceAllString(e.Event, "_$0"))
		for _, path := range []string{file, filepath.Join(folder, filepath.Base(file))} {
			if state := settings.Hooks.State[fmt.Sprintf("%s:%s:%d:%d", path, event, e.group, e.index)]; state.Hash != "" {
				return state.Enabled != nil && !*state.Enabled || approvesAnother(state.Hash, event, e)
			}
		}
		return true
	}
}

var codexHash = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)

// approvesAnother reports whether an approval is for a hook other than the one
// now in that position. Codex hashes the hook as JSON with sorted keys. Only
// the form that we write can be judged; any other counts as approved.
func approvesAnother(hash, event string, e entry) bool {
	keys := slices.Sorted(slices.Values(e.node.Keys()))
	if !codexHash.MatchString(hash) || e.filtered || !slices.Equal(keys, []string{"command", "timeout", "type"}) {
		return false
	}
	hook := map[string]any{"async": false, "command": e.Command, "timeout": json.Number(e.node.Key("timeout").Text()), "type": "command"}
	text := compactJSON(map[string]any{"event_name": event, "hooks": []any{hook}})
	return len(text) > 0 && hash != "sha256:"+digest(text)
}
