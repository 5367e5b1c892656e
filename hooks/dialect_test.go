package hooks

import (
	"strings"
	"testing"

	"aforesaid/internal/agent"
	"aforesaid/rpc"
)

func printed(t *testing.T, name, hookEvent string, event rpc.Event, result rpc.EventResult, env ...string) string {
	t.Helper()
	d := dialect{agent.Find(name)}
	event.Name = d.eventCalled(hookEvent)
	output, err := encode(d.reply(hookEvent, event, result, env))
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(output))
}

func TestTheSaveRequestIsNeutralOnlyWhereThatIsHonoured(t *testing.T) {
	const (
		block   = `{"decision":"block","reason":"Save."}`
		neutral = `{"hookSpecificOutput":{"hookEventName":"Stop","additionalContext":"Save."}}`
	)
	for _, c := range []struct{ agent, release, want string }{
		{agent.Claude, "claude-code_2-1-163_harness", neutral},
		{agent.Claude, "claude-code_2-10-0_harness", neutral},
		{agent.Claude, "claude-code_2-1-99_harness", block},
		{agent.Claude, "other_9-0-0", block},
		{agent.Claude, "", block},
		{agent.Codex, "claude-code_2-1-358_agent", block},
	} {
		if got := printed(t, c.agent, "Stop", rpc.Event{}, rpc.EventResult{SaveRequest: "Save."}, "AI_AGENT="+c.release); got != c.want {
			t.Errorf("%s, %q: printed %s", c.agent, c.release, got)
		}
	}
	// An older daemon asks a scripted run too.
	if got := printed(t, agent.Claude, "Stop", rpc.Event{Scripted: true}, rpc.EventResult{SaveRequest: "Save."}); got != "" {
		t.Errorf("a scripted run got %s", got)
	}
}

func TestANoticeComesOnlyBesideContext(t *testing.T) {
	for _, c := range []struct{ agent, event, context, want string }{
		{agent.Codex, "SessionStart", "Old.", `{"hookSpecificOutput":{"hookEventName":"SessionStart","additionalContext":"Old."},"systemMessage":"Seen."}`},
		{agent.Codex, "SessionStart", strings.Repeat("too long ", 2000), ""},
		{agent.Copilot, "SessionStart", "Old.", `{"additionalContext":"Old."}`},
		{agent.Qwen, "Stop", "", ""},
		{agent.Copilot, "Stop", "", ""},
		{agent.Claude, "Stop", "", ""},
	} {
		if got := printed(t, c.agent, c.event, rpc.Event{}, rpc.EventResult{Context: c.context, Notice: "Seen."}); got != c.want {
			t.Errorf("%s, %s: printed %s", c.agent, c.event, got)
		}
	}
}

func TestCursorsWindowsFoldersLoseTheirFirstSlash(t *testing.T) {
	for path, want := range map[string]string{
		"/c:/Users/jo/app": "C:/Users/jo/app", "/D:": "D:", `C:\app`: `C:\app`, "//server/share": "//server/share", "/c/app": "/c/app", "/": "/", "": "",
	} {
		if got := withoutSlashBeforeDrive(path); got != want {
			t.Errorf("%q became %q", path, got)
		}
	}
}

func TestCursorsResultsAreDecoded(t *testing.T) {
	for output, want := range map[string]rpc.ToolUse{
		`{"exitCode":0,"stdout":"4 passed"}`:   {Name: "Shell", Output: "4 passed"},
		`{"exitCode":127,"output":"no tally"}`: {Name: "Shell", Output: "no tally", Failed: true},
		"plain text":                           {Name: "Shell", Output: "plain text"},
	} {
		event, _ := dialect{agent.Find(agent.Cursor)}.event("postToolUse", payload{"cwd": "/", "tool_name": "Shell", "tool_output": output}, nil)
		if *event.Tool != want {
			t.Errorf("%s became %+v", output, *event.Tool)
		}
	}
}
