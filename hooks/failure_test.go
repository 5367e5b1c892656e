package hooks

import (
	"encoding/json"
	"strings"
	"testing"

	"aforesaid/rpc"
)

func TestTheFailureHookAsksTheDaemonOnlyAboutFailures(t *testing.T) {
	for _, c := range []struct {
		agent, event, output string
		asks                 bool
	}{
		{"claude", "PostToolUseFailure", "anything", true},
		{"gemini", "AfterTool", "Output: no\nExit Code: 127\nProcess Group PGID: 7", true},
		{"gemini", "AfterTool", "Output: error: not found\nProcess Group PGID: 7", false},
		{"copilot", "PostToolUse", "no\n<shellId: 0 completed with exit code 2>", true},
		{"copilot", "PostToolUse", "exit code 3\n<shellId: 0 completed with exit code 0>", false},
		{"codex", "PostToolUse", "bash: tally: command not found", true},
		{"codex", "PostToolUse", "ok  \tledger\t0.1s", false},
	} {
		input, _ := json.Marshal(payload{"hook_event_name": c.event, "cwd": "/", "tool_name": "Bash", "tool_response": c.output})
		got, err := readCall(Options{Args: []string{"--agent", c.agent, "--failures", "--home", t.TempDir()}, Stdin: strings.NewReader(string(input))})
		if err != nil || got.wanted != c.asks || got.event.Name != rpc.EventToolFailure {
			t.Errorf("%+v: asks %v about %q: %v", c, got.wanted, got.event.Name, err)
		}
	}
}
