package hooks

import (
	"bytes"
	"encoding/json"

	"aforesaid/internal/base/disk"
)

// What Codex's payloads leave out is read from its transcript. A file that
// cannot be read tells nothing.

func isCodexSubAgent(path string) bool {
	start, _ := disk.ReadStart(path, 1<<20)
	var header struct {
		Payload struct {
			Source struct{ Subagent any }
		}
	}
	// The source of any other session is a string, which fails to decode.
	return json.NewDecoder(bytes.NewReader(start)).Decode(&header) == nil && header.Payload.Source.Subagent != nil
}

// codexExitStatus looks for the record that Codex writes when a command ends,
// just before it runs the hook. Old releases write it afterwards.
func codexExitStatus(path, callID string) (status int, known bool) {
	if callID == "" {
		return 0, false
	}
	end, _ := disk.ReadEnd(path, 128<<10)
	for line := range bytes.Lines(end) {
		var record struct {
			Payload struct {
				Item struct {
					ID       string
					ExitCode *int `json:"exit_code"`
				}
			}
		}
		item := &record.Payload.Item
		if bytes.Contains(line, []byte(callID)) && json.Unmarshal(line, &record) == nil && item.ID == callID && item.ExitCode != nil {
			return *item.ExitCode, true
		}
	}
	return 0, false
}
