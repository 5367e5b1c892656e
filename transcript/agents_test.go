package transcript

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func qwenSays(kind, parts string, more ...string) string {
	return fmt.Sprintf(`{"sessionId":"s","type":%q,%s}`, kind, strings.Join(append(more, `"message":{"parts":`+parts+`}`), ","))
}

var qwenShapes = []shape{
	{name: "who is speaking", lines: []string{
		qwenSays("user", textParts("hello", "<qwen:user-prompt-submit-context>\nhook\n</qwen:user-prompt-submit-context>", ourRecall)),
		qwenSays("user", textParts("done"), `"subtype":"notification"`), qwenSays("user", textParts("go on"), `"provenance":"goal_runtime"`),
		qwenSays("user", textParts("wrapped"), `"subtype":"mid_turn_user_message"`, `"systemPayload":{"displayText":"also this"}`),
		qwenSays("assistant", textParts("found"), `"isSidechain":true`, `"agentId":"a"`),
		`{"type":"system","subtype":"chat_compression","systemPayload":{}}`,
		qwenSays("user", textParts(ourRequest)), qwenSays("assistant", `[{"text":"hmm","thought":true},{"text":"we met"}]`),
	}, want: []string{"prompt hello", "prompt also this", "report found", "compaction", "summary we met"}},
	{name: "a command and a failed edit", lines: []string{
		`{"type":"system","subtype":"slash_command","systemPayload":{"rawCommand":"/fix hello","sentToModel":true}}`, qwenSays("user", textParts("Fix it")),
		qwenSays("assistant", `[{"functionCall":{"id":"c","name":"edit","args":{"file_path":"a.go"}}}]`),
		qwenSays("tool_result", `[{"functionResponse":{"id":"c","response":{"error":"no match"}}}]`),
	}, want: []string{"command /fix hello", "tool a.go [a.go] -> no match (failed)"}},
	{name: "a fork", lines: []string{qwenSays("user", textParts("hello"), `"uuid":"1"`, `"forkedFrom":{"messageUuid":"1"}`)}, want: []string{"prompt hello (copy)"}},
	{name: "drift", lines: []string{qwenSays("user", `[{"words":"hello"}]`), qwenSays("assistant", textParts("hi"))}, want: []string{"reply hi"}, unrecognised: true},
}

func copilotEvent(kind, data string, more ...string) string {
	return fmt.Sprintf(`{"type":%q,%s}`, kind, strings.Join(append(more, `"data":{`+data+`}`), ","))
}

var copilotShapes = []shape{
	{name: "who is speaking", lines: []string{
		copilotEvent("user.message", `"content":"hello","transformedContent":`+quote(ourRecall)),
		copilotEvent("user.message", `"content":"look"`, `"agentId":"a"`), copilotEvent("assistant.message", `"content":"found"`, `"agentId":"a"`),
		copilotEvent("user.message", `"content":"a skill","source":"skill-pdf"`), copilotEvent("user.message", `"content":"","isAutopilotContinuation":true`),
		copilotEvent("session.compaction_complete", `"success":false`), copilotEvent("session.compaction_complete", `"success":true`),
		copilotEvent("user.message", `"content":`+quote(ourRequest)), copilotEvent("assistant.message", `"content":"we met"`),
	}, want: []string{"prompt hello", "report found", "compaction", "summary we met"}},
	{name: "tools", lines: []string{
		copilotEvent("assistant.message", `"toolRequests":[{"toolCallId":"c","name":"bash","arguments":{"command":"make"}}]`),
		copilotEvent("tool.execution_start", `"toolCallId":"c","toolName":"bash","arguments":{"command":"make"}`),
		copilotEvent("tool.execution_complete", `"toolCallId":"c","success":true,"result":{"content":"no rule\n<exited with exit code 2>"}`),
		copilotEvent("tool.execution_start", `"toolCallId":"d","toolName":"apply_patch","arguments":"*** Begin Patch\n*** Add File: a.go\n"`),
		copilotEvent("tool.execution_start", `"toolCallId":"e","toolName":"aforesaid-search"`),
		copilotEvent("tool.execution_complete", `"toolCallId":"e","result":{"content":"an old memory"}`),
	}, want: []string{"tool make [] -> no rule (failed)", "tool a.go [a.go] -> ", "tool [] -> "}},
	{name: "drift", lines: []string{
		copilotEvent("session.start", ""), copilotEvent("user.prompt", `"content":"hello"`), copilotEvent("assistant.message", `"content":"hi"`),
	}, want: []string{"reply hi"}, unrecognised: true},
}

func cursorSays(role, text string) string {
	return fmt.Sprintf(`{"role":%q,"message":{"content":[{"type":"text","text":%s}]}}`, role, quote(text))
}

func cursorReads(path string) string {
	return `{"role":"assistant","message":{"content":[{"type":"tool_use","name":"Read","input":{"path":` + quote(path) + `}}]}}`
}

var cursorShapes = []shape{
	{name: "prompts that repeat", lines: []string{
		cursorSays("user", "<attached_files>x</attached_files>\n<user_query>\nhello\n</user_query>"), cursorSays("assistant", "key=[REDACTED]\n\n[REDACTED]"),
		cursorSays("user", "hello"), cursorSays("assistant", "[REDACTED]"), cursorReads("a.go"), `{"type":"turn_ended"}`,
	}, want: []string{"prompt hello", "reply key=[REDACTED]", "prompt hello", "tool a.go [a.go] -> "}},
	{name: "our echoes", lines: []string{
		cursorSays("user", ourRecall+"\n<user_query>hello</user_query>"),
		cursorSays("user", "<user_query>\n"+ourRequest+"\n</user_query>"), cursorSays("assistant", "we met"),
	}, want: []string{"prompt hello", "summary we met"}},
	{name: "drift", lines: []string{cursorSays("human", "hello"), cursorSays("assistant", "hi")}, want: []string{"reply hi"}, unrecognised: true},
}

const piHeader = `{"type":"session","id":"s","cwd":"/w"}`

func piSays(role string, second int, text string) string {
	return fmt.Sprintf(`{"type":"message",%s,"message":{"role":%q,"content":%s}}`, atSecond(second), role, quote(text))
}

var piShapes = []shape{
	{name: "drift in mid-file", lines: []string{
		piHeader, piSays("user", 1, "hello"), strings.Replace(piSays("user", 2, "again"), "message", "entry", 1),
	}, want: []string{"prompt hello"}, unrecognised: true},
	{name: "who is speaking", lines: []string{
		piHeader, piSays("user", 1, "hello\n"+ourRecall), piSays("bashExecution", 2, "ls"), `{"type":"compaction","summary":"hello"}`,
		piSays("user", 3, "<skill name=\"pdf\" location=\"/s\">\nsteps\n</skill>\n\na.pdf"), piSays("user", 4, ourRequest), piSays("assistant", 5, "we met"),
	}, want: []string{"prompt hello", "compaction", "command /skill:pdf a.pdf", "summary we met"}},
	{name: "a failed call", lines: []string{
		piHeader, `{"type":"message","message":{"role":"assistant","content":[{"type":"toolCall","id":"c","name":"bash","arguments":{"command":"make"}}]}}`,
		`{"type":"message","message":{"role":"toolResult","toolCallId":"c","content":"no rule","isError":true}}`,
	}, want: []string{"tool make [] -> no rule (failed)"}},
	{name: "a fork", lines: []string{
		`{"type":"session","id":"s","cwd":"/w","parentSession":"p",` + atSecond(5) + `}`, piSays("user", 1, "hello"), piSays("user", 6, "hello"),
	}, want: []string{"prompt hello (copy)", "prompt hello"}},
	{name: "drift", lines: []string{piHeader, piSays("human", 1, "hello"), piSays("assistant", 2, "hi")}, want: []string{"reply hi"}, unrecognised: true},
}

func TestQwenShapes(t *testing.T)    { checkShapes(t, qwenShapes) }
func TestCopilotShapes(t *testing.T) { checkShapes(t, copilotShapes) }
func TestCursorShapes(t *testing.T)  { checkShapes(t, cursorShapes) }
func TestPiShapes(t *testing.T)      { checkShapes(t, piShapes) }

func TestShapesCutAtEveryFewBytes(t *testing.T) {
	for _, shapes := range [][]shape{geminiShapes, qwenShapes, copilotShapes, cursorShapes, piShapes} {
		for _, s := range shapes {
			content := jsonl(s.lines...)
			var cuts []int
			for i := 0; i < len(content); i += 7 {
				cuts = append(cuts, i)
			}
			checkCuts(t, tempFile(t, ""), content, cuts)
		}
	}
}

func TestPiKeysSurviveMigration(t *testing.T) {
	lines := []string{piHeader, piSays("user", 1, "hello"), piSays("assistant", 2, "hi")}
	path := tempFile(t, jsonl(lines...))
	got := readAll(t, path)
	for i := 1; i < len(lines); i++ {
		lines[i] = fmt.Sprintf(`{"id":"%d",%s`, i, lines[i][1:])
	}
	got.sync(t, put(t, path, jsonl(lines...), os.O_TRUNC))
	equal(t, "entries and rows", []int{got.emitted, len(got.list)}, []int{4, 2})
}

func TestCursorPlaces(t *testing.T) {
	root := t.TempDir()
	folder := func(parts ...string) string {
		dir := filepath.Join(root, filepath.Join(parts...))
		if err := os.MkdirAll(dir, 0o700); err != nil {
			t.Fatal(err)
		}
		return dir
	}
	read := func(project, sub string, lines ...string) *rows {
		return readAll(t, put(t, filepath.Join(folder("p", slug(project), "agent-transcripts", sub), "id.jsonl"), jsonl(lines...), os.O_TRUNC))
	}
	prompt, app := cursorSays("user", "<timestamp>Sunday, Aug 2, 2026, 3:51 AM (UTC-3:30)</timestamp>\n<user_query>hello</user_query>"), folder("my-app.v2")
	got := read(app, "id", prompt).last
	equal(t, "on disk", []any{got.Dir, got.Session, got.Born}, []any{app, "id", time.Date(2026, 8, 2, 7, 21, 0, 0, time.UTC)})
	folder("my", "app-v2")
	equal(t, "two on disk", read(app, "id", prompt).last.Dir, "")
	equal(t, "settled by a call", read(app, "id", prompt, cursorReads(filepath.Join(app, "src", "a.go"))).last.Dir, app)
	equal(t, "unconfirmed", read("/gone/app", "id", prompt, cursorReads("/gone/application/a.go")).last.Dir, "")
	sub := read(app, "parent/subagents", prompt, cursorSays("assistant", "found"))
	equal(t, "sub-agent", []any{sub.last.Session, sub.outline()}, []any{"parent", []string{"report found"}})
}
