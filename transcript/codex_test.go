package transcript

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"aforesaid/internal/text/ownoutput"
)

const header = `{"type":"session_meta","payload":{"id":"s","cwd":"/p"}}`

func event(body string) string       { return `{"type":"event_msg","payload":{` + body + `}}` }
func item(body string) string        { return `{"type":"response_item","payload":{` + body + `}}` }
func completed(body string) string   { return event(`"type":"item_completed","item":{` + body + `}`) }
func userEvent(text string) string   { return event(`"type":"user_message","message":` + quote(text)) }
func agentEvent(text string) string  { return event(`"type":"agent_message","message":` + quote(text)) }
func userItem(text string) string    { return item(message("user", text)) }
func agentItem(text string) string   { return item(message("assistant", text)) }
func turnStarted(turn string) string { return event(`"type":"task_started","turn_id":` + quote(turn)) }

func userCompleted(text string) string {
	return completed(`"type":"UserMessage","id":"same","content":[` + textBlock(text) + `]`)
}

func message(role, text string) string {
	return fmt.Sprintf(`"type":"message","role":%q,"content":[{"type":"input_text","text":%s}]`, role, quote(text))
}

func functionCall(id, name, args string) string {
	return item(fmt.Sprintf(`"type":"function_call","call_id":%q,"name":%q,"arguments":%s`, id, name, quote(args)))
}

func functionOutput(id, output string) string {
	return item(fmt.Sprintf(`"type":"function_call_output","call_id":%q,"output":%s`, id, quote(output)))
}

func TestCodexShapes(t *testing.T) {
	twenty := func(name string, unrecognised bool, turn ...string) shape {
		return shape{name, append([]string{header}, slices.Repeat(turn, 20)...), slices.Repeat([]string{"prompt hello", "reply ok"}, 20), unrecognised}
	}
	const (
		before = "01900000-0000-7000-8000-000000000000"
		forked = "01a00000-0000-7000-8000-000000000000"
		after  = "01b00000-0000-7000-8000-000000000000"
	)
	script := func(id string) string {
		return item(`"type":"custom_tool_call","name":"exec","input":"js","call_id":"` + id + `"`)
	}
	checkShapes(t, []shape{
		twenty("events only", false, userEvent("hello"), agentEvent("ok")),
		twenty("item first", false, userItem("hello"), userEvent("hello"), agentItem("ok"), agentEvent("ok")),
		twenty("event first", false, userCompleted("hello"), userItem("hello"), agentEvent("ok"), agentItem("ok")),
		twenty("both events", false, userCompleted("hello"), userEvent("hello"), agentItem("ok")),
		twenty("invented event", true, userItem("hello"), event(`"type":"utterance","body":"hello"`), agentItem("ok")),
		{name: "invented event alone", lines: []string{header, event(`"type":"human_input","text":"hello"`)}, unrecognised: true},
		{name: "drift after an upgrade", lines: []string{header, userEvent("a"), agentItem("ok"), userItem("b"), completed(`"type":"UserTurn"`), agentItem("ok")},
			want: []string{"prompt a", "reply ok", "prompt b", "reply ok"}, unrecognised: true},
		{name: "unanswered repeats", lines: []string{header, userItem("a"), userEvent("a"), userItem("a"), userEvent("a")}, want: []string{"prompt a", "prompt a"}},
		{name: "no envelope", lines: []string{`{"id":"s","timestamp":"2025-08-01T00:00:00Z","instructions":null}`, `{"record_type":"state"}`,
			"{" + message("user", "<environment_context><cwd>/p</cwd></environment_context>") + "}", "{" + message("user", "a") + "}", "{" + message("user", "a") + "}", "{" + message("assistant", "ok") + "}"},
			want: []string{"prompt a", "prompt a", "reply ok"}},
		{name: "injected text", lines: []string{header, userItem("# AGENTS.md instructions for /p"), userItem("<user_shell_command>ls</user_shell_command>"),
			userEvent("\n# Files mentioned by the user:\n\n## a: /a\n\n## My request for Codex:\nlook"), agentItem("ok"), userItem("Warning: new"), agentItem("ok")},
			want: []string{"prompt look", "reply ok", "reply ok"}},
		{name: "review", lines: []string{header, completed(`"type":"EnteredReviewMode"`), userCompleted("rounding"), agentItem("ok")},
			want: []string{"command /review rounding", "reply ok"}},
		{name: "tools", lines: []string{header, userEvent("a"),
			functionCall("1", "shell", `{"command":["bash","-lc","false"]}`), functionOutput("1", `{"output":"no","metadata":{"exit_code":1}}`),
			functionCall("2", "exec_command", `{"cmd":"make"}`), event(`"type":"exec_command_end","call_id":"2","command":["make"],"aggregated_output":"bad","exit_code":2`), functionOutput("2", "bad"),
			functionCall("3", "shell_command", `{"command":"ls"}`), functionOutput("3", "Exit code: 0\nOutput:\nExit code: 1"),
			item(`"type":"custom_tool_call","call_id":"4","name":"apply_patch","input":"*** Begin Patch\n*** Add File: a.go\n+x"`),
			script("5"), completed(`"type":"FileChange","id":"exec-1","changes":{"/b.go":{}},"status":"failed","stderr":"no"`), functionOutput("5", "Script completed"),
			script("6"), functionOutput("6", "42"),
			completed(`"type":"McpToolCall","id":"7","server":"aforesaid","tool":"search","arguments":{"q":"x"},"result":{"content":[` + textBlock("fact") + `]}`)},
			want: []string{"prompt a", "tool false [] -> no (failed)", "tool make [] -> bad (failed)", "tool ls [] -> Exit code: 1", "tool a.go [a.go] -> ",
				"tool /b.go [/b.go] -> no (failed)", "tool js [] -> 42", "tool [] -> "}},
		{name: "save request", lines: []string{header, userEvent(ownoutput.Frame("fact") + "\na"), agentItem("ok"),
			userItem(`<hook_prompt hook_run_id="stop:1">` + ownoutput.SaveRequest("Save.") + `</hook_prompt>`),
			completed(`"type":"HookPrompt","fragments":[{"text":` + quote(ownoutput.SaveRequest("Save.")) + `}]`),
			agentEvent("ok"), agentItem("ok"), event(`"type":"task_complete"`), agentItem("later")},
			want: []string{"prompt a", "reply ok", "summary ok", "reply later"}},
		{name: "fork", lines: []string{`{"type":"session_meta","payload":{"id":"` + forked + `","forked_from_id":"s"}}`, header,
			turnStarted(before), userEvent("a"), agentItem("ok"), turnStarted(after), userEvent("b")},
			want: []string{"prompt a (copy)", "reply ok (copy)", "prompt b"}},
		{name: "sub-agent", lines: []string{`{"type":"session_meta","payload":{"id":"` + forked + `","source":{"subagent":"x"}}}`, header,
			turnStarted(before), userEvent("a"), agentItem("the parent's"), turnStarted(after), userEvent("task")}},
	})
}

func TestCodexMigration(t *testing.T) {
	legacy, migrated := fixture(t, "0.118.0"), fixture(t, "migrated")
	path := tempFile(t, string(must(os.ReadFile(legacy))))
	got := readAll(t, path).sync(t, put(t, path, string(must(os.ReadFile(migrated))), os.O_TRUNC))
	equal(t, "human messages", len(got.texts(Prompt)), 9)
	equal(t, "rows", got.outline(), readAll(t, migrated).outline())
}

func TestCodexRewindKeepsBothFiles(t *testing.T) {
	const name = "/rollout-01a00000-0000-7000-8000-000000000000"
	dir, content := t.TempDir(), jsonl(header, userEvent("again"))
	got := readAll(t, put(t, dir+name+".jsonl", content, 0))
	got.sync(t, put(t, t.TempDir()+name+".jsonl", content, 0))
	equal(t, "prompts after a move", len(got.texts(Prompt)), 1)
	got.sync(t, put(t, dir+name+"_01b00000-0000-7000-8000-000000000000.jsonl", content, 0))
	equal(t, "prompts after a rewind", len(got.texts(Prompt)), 2)
}
