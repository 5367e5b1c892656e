package transcript

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"aforesaid/internal/text/ownoutput"
)

func record(kind, content string, fields []string) string {
	return fmt.Sprintf(`{"type":%q,%s"message":{"role":%[1]q,"content":%[3]s}}`, kind, strings.Join(append(fields, ""), ","), content)
}

func user(text string, fields ...string) string { return record("user", quote(text), fields) }
func userBlocks(list ...string) string          { return record("user", "["+strings.Join(list, ",")+"]", nil) }
func textBlock(text string) string              { return `{"type":"text","text":` + quote(text) + `}` }

func assistant(text string, fields ...string) string {
	return record("assistant", "["+textBlock(text)+"]", fields)
}

func toolUse(id, name, input string) string {
	return record("assistant", fmt.Sprintf(`[{"type":"tool_use","id":%q,"name":%q,"input":%s}]`, id, name, input), nil)
}

func resultBlock(id, output string) string {
	return fmt.Sprintf(`{"type":"tool_result","tool_use_id":%q,"content":%s}`, id, quote(output))
}

func queuedCommand(mode, text string) string {
	return fmt.Sprintf(`{"type":"attachment","attachment":{"type":"queued_command","commandMode":%q,"prompt":%s}}`, mode, quote(text))
}

func enqueue(text string) string {
	return `{"type":"queue-operation","operation":"enqueue","content":` + quote(text) + `}`
}

const (
	imageBlock = `{"type":"image","source":{"type":"base64","data":"AAAA"}}`
	remove     = `{"type":"queue-operation","operation":"remove"}`
	dequeue    = `{"type":"queue-operation","operation":"dequeue"}`
	meta       = `"isMeta":true`
	side       = `"isSidechain":true`
)

func TestClaudeShapes(t *testing.T) {
	frame, save := ownoutput.Frame("the fact"), ownoutput.SaveRequest("Save now.")
	checkShapes(t, []shape{
		{name: "equal prompts without ids", lines: []string{user("yes"), assistant("ok"), user("yes"), assistant("ok")},
			want: []string{"prompt yes", "reply ok", "prompt yes", "reply ok"}},
		{name: "images and thinking", lines: []string{userBlocks(imageBlock, textBlock("look 💴")), userBlocks(imageBlock),
			record("assistant", `[{"type":"thinking","thinking":"hm"}]`, nil)},
			want: []string{"prompt look 💴", "prompt [attachment]"}},
		{name: "not typed", lines: []string{user("hello"),
			queuedCommand("task-notification", "done"), queuedCommand("prompt", "<task-notification>x</task-notification>"),
			user("caveat", meta), user("summary", `"isCompactSummary":true`), user("task", side),
			user("<bash-input>ls</bash-input>"), user(`<teammate-message id="a">hi</teammate-message>`),
			user("<ci-monitor-event>red</ci-monitor-event>", `"origin":{"kind":"human"}`), user("ping", `"origin":{"kind":"task-notification"}`),
			user("[Request interrupted by user]"), user("<system-reminder>x</system-reminder>"),
			`{"type":"api-request-blob","message":{"role":"user","content":"hello"}}`, queuedCommand("prompt", "and this")},
			want: []string{"prompt hello", "prompt and this"}},
		{name: "wrappers", lines: []string{userBlocks(textBlock("<ide_selection>x</ide_selection>"), textBlock("why?\n<system-reminder>y</system-reminder>")),
			user("<div> breaks"), user("it printed <bash-stdout>"), user("Implement the following plan: a", `"planContent":"a"`)},
			want: []string{"prompt why?", "prompt <div> breaks", "prompt it printed <bash-stdout>", "prompt Implement the following plan: a"}},
		{name: "tools", lines: []string{toolUse("a", "Bash", `{"command":"ls"}`), toolUse("b", "Edit", `{"file_path":"a.go","new_string":"x"}`),
			userBlocks(resultBlock("a", "out"), textBlock("Tool loaded.")),
			userBlocks(`{"type":"tool_result","tool_use_id":"b","is_error":true,"content":[`+textBlock("no")+`,`+imageBlock+`]}`, textBlock("stop that"))},
			want: []string{"tool ls [] -> out", "tool a.go [a.go] -> no (failed)", "prompt stop that"}},
		{name: "slash commands", lines: []string{user("<command-name>/model</command-name>"), user("<local-command-stdout>ok</local-command-stdout>"),
			assistant("No response requested.", `"isApiErrorMessage":true`), user("a"),
			user("<command-message>audit</command-message>\n<command-name>/audit</command-name>\n<command-args>hello</command-args>"), user("expansion", meta), assistant("ok")},
			want: []string{"prompt a", "command /audit hello", "reply ok"}},
		{name: "old queue", lines: []string{user("a", `"version":"2.1.92"`), enqueue("/help"), enqueue("hello"), remove, remove, assistant("ok"),
			enqueue("b"), dequeue, user("b"), enqueue("c"), remove, user("c"), enqueue(`{"task_id":"1"}`), remove, enqueue("never sent")},
			want: []string{"prompt a", "prompt hello", "reply ok", "prompt b", "prompt c"}},
		{name: "new queue", lines: []string{user("a", `"version":"2.1.100"`), enqueue("b"), remove, queuedCommand("prompt", "b"), enqueue("c"), remove},
			want: []string{"prompt a", "prompt b"}},
		{name: "repeated records", lines: []string{user("a", `"uuid":"1"`), assistant("ra", `"uuid":"2"`), user("b", `"uuid":"3"`),
			user("a", `"uuid":"1"`), assistant("ra", `"uuid":"2"`), assistant("rb", `"uuid":"4"`)},
			want: []string{"prompt a", "reply ra", "prompt b", "reply rb"}},
		{name: "parallel sidechains", lines: []string{user("a"), user("t1", side, `"uuid":"1"`), user("t2", side, `"uuid":"2"`),
			assistant("early", side, `"uuid":"3","parentUuid":"1"`), assistant("two", side, `"uuid":"4","parentUuid":"2"`), assistant("one", side, `"uuid":"5","parentUuid":"3"`)},
			want: []string{"prompt a", "report one", "report two"}},
		{name: "echoes", lines: []string{user(frame), user(frame + "\ntyped"), user("<system-reminder>" + frame + "</system-reminder>"),
			user(`{"hookSpecificOutput":{"hookEventName":"UserPromptSubmit","additionalContext":` + quote(frame) + `}}`),
			`{"type":"attachment","attachment":{"type":"hook_additional_context","content":[` + quote(frame) + `]}}`,
			toolUse("a", "Bash", `{"command":"cat log"}`), toolUse("b", "Bash", `{"command":"aforesaid search fact"}`), toolUse("c", "mcp__aforesaid__search", `{"q":"x"}`),
			userBlocks(resultBlock("a", frame+"\nrest\n"+save), resultBlock("b", "the fact"), resultBlock("c", "the fact")), assistant(frame + " so"), user(save + "\nalso typed"), assistant("ok")},
			want: []string{"prompt typed", "tool cat log [] -> rest", "tool aforesaid search fact [] -> ", "tool [] -> ", "reply so", "prompt also typed", "reply ok"}},
		{name: "save requests", lines: []string{user("a"), assistant("ra"), user("Stop hook feedback:\n"+save, meta), assistant("draft"), assistant("final"),
			user("<task-notification>x</task-notification>"), assistant("later"),
			`{"type":"attachment","attachment":{"type":"hook_additional_context","content":[` + quote(save) + `]}}`, assistant("second"), user("b"), assistant("rb")},
			want: []string{"prompt a", "reply ra", "summary draft", "summary final", "reply later", "summary second", "prompt b", "reply rb"}},
		{name: "fields of the wrong type", lines: []string{user("a", `"uuid":7,"cwd":[],"timestamp":{},"origin":"x","version":2`), record("assistant", `[null,3,"ok"]`, nil)},
			want: []string{"prompt a", "reply ok"}},
		{name: "bookkeeping", lines: []string{`{"type":"brand-new","sessionId":"s"}`, `{"type":"last-prompt","sessionId":"s"}`}},
		{name: "unknown records", lines: []string{`{"who":"me","said":"hi"}`}, unrecognised: true},
		{name: "unknown prompts", lines: []string{`{"type":"mode","sessionId":"s"}`, `{"type":"human-turn","text":"hi"}`, assistant("ok")},
			want: []string{"reply ok"}, unrecognised: true},
	})
}

func TestClaudeLongReplay(t *testing.T) {
	var lines []string
	stamp := func(n int) string {
		return fmt.Sprintf(`"uuid":"u%d","parentUuid":"u%d","timestamp":%q`, n, n-1, time.Unix(1.7e9+int64(n), 0).UTC().Format(time.RFC3339))
	}
	for n := 0; n < 2000; n += 2 {
		lines = append(lines, user("p", stamp(n)), assistant("r", stamp(n+1)))
	}
	last := assistant("last", stamp(2000))
	want := readAll(t, tempFile(t, jsonl(append(lines, last)...)))
	got := readAll(t, tempFile(t, jsonl(slices.Concat(lines, lines[:100], []string{last})...)))
	equal(t, "rows", got.outline(), want.outline())
	if n := len(got.last.Next.State); n > 2048 {
		t.Errorf("the cursor's state has %d bytes", n)
	}
}

func TestClaudeForks(t *testing.T) {
	parent := readAll(t, fixture(t, "42765b75"))
	for name, marked := range map[string]bool{"3afb8339": false, "6b2da2a4": true} {
		fork := readAll(t, fixture(t, name))
		if !fork.last.Born.After(parent.last.Born) {
			t.Errorf("%s was born at %v, its parent at %v", name, fork.last.Born, parent.last.Born)
		}
		equal(t, "origin", fork.list[0].Origin, parent.list[0].Origin)
		equal(t, "first is a copy", fork.list[0].Copy, marked)
		equal(t, "last is a copy", fork.list[len(fork.list)-1].Copy, false)
	}
}
