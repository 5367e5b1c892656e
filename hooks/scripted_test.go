package hooks

import (
	"strings"
	"testing"

	"aforesaid/internal/agent"
	"aforesaid/internal/base/process"
	"aforesaid/rpc"
)

func TestAScriptIsToldFromAPersonByTheCallersCommand(t *testing.T) {
	for _, c := range []struct {
		agent, entrypoint, command string
		want                       bool
	}{
		{agent.Claude, "sdk-cli", "", true},
		{agent.Claude, "cli", "claude --continue", false},
		{agent.Claude, "claude-vscode", "/opt/bin/claude -p hello", true},
		{agent.Claude, "sdk-ts", "claude --print --output-format stream-json --input-format=stream-json", false},
		{agent.Claude, "sdk-ts", "claude --print --input-format text", true},
		{agent.Codex, "", `C:\tools\Codex.exe -c model=small exec resume --last`, true},
		{agent.Codex, "sdk-cli", "codex app-server", false},
		{agent.Gemini, "", "node --max-old-space-size=900 /opt/bin/gemini --prompt=hello", true},
		{agent.Gemini, "", "node /opt/bin/gemini --acp", false},
		{agent.Qwen, "", `node.exe C:\npm\@qwen-code\qwen-code\cli.js -p hello`, true},
		{agent.Copilot, "", "copilot --headless --stdio", false},
		{agent.Gemini, "", "python3 relay.py -p gemini", false},
		{agent.Generic, "sdk-cli", "claude -p hello", false},
	} {
		env := environment{"CLAUDE_CODE_ENTRYPOINT=" + c.entrypoint}
		caller := process.Process{Args: strings.Fields(c.command)}
		if got := (dialect{agent.Find(c.agent)}).isScripted(rpc.EventSessionEnd, env, caller); got != c.want {
			t.Errorf("%s, %q, %q: scripted is %t", c.agent, c.entrypoint, c.command, got)
		}
	}
}
