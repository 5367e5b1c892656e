package hooks

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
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
		{"cursor", "postToolUseFailure", "anything", true},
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

func TestCodexsTranscriptSaysWhetherACommandFailed(t *testing.T) {
	const alarming, calm = "error: 3 rows had no account, and were skipped", "flag provided but not defined: -x"
	ended := func(id string, status int, output string) string {
		return fmt.Sprintf(`{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"CommandExecution","id":%q,"aggregated_output":%q,"exit_code":%d}}}`+"\n", id, output, status)
	}
	earlier := ended("exec-0", 1, strings.Repeat("long ", 100_000))
	for name, c := range map[string]struct {
		transcript, output string
		asks               bool
	}{
		"a success that prints an error": {earlier + ended("exec-1", 0, alarming), alarming, false},
		"a failure in other words":       {earlier + ended("exec-1", 2, calm), calm, true},
		"before a parallel call's end":   {ended("exec-1", 0, alarming) + ended("exec-2", 1, "exec-1"), alarming, false},
		"not yet written":                {earlier + ended("exec-10", 0, ""), alarming, true},
		"half written":                   {ended("exec-1", 0, alarming)[:120], alarming, true},
		"unknown and calm":               {earlier, "ok", false},
	} {
		path := filepath.Join(t.TempDir(), "rollout-s1.jsonl")
		if err := os.WriteFile(path, []byte(c.transcript), 0o600); err != nil {
			t.Fatal(err)
		}
		input, _ := json.Marshal(payload{
			"hook_event_name": "PostToolUse", "session_id": "s1", "transcript_path": path, "cwd": "/",
			"tool_name": "Bash", "tool_use_id": "exec-1", "tool_response": c.output,
		})
		got, err := readCall(Options{Args: []string{"--agent", "codex", "--failures", "--home", t.TempDir()}, Stdin: strings.NewReader(string(input))})
		if err != nil || got.wanted != c.asks {
			t.Errorf("%s: asks %v: %v", name, got.wanted, err)
		}
	}
}
