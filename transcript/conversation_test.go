package transcript

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEveryReplyToASaveRequestIsKept(t *testing.T) {
	request := user("Stop hook feedback:\n"+ourRequest, meta)
	got := readAll(t, tempFile(t, jsonl(user("a"), assistant("ok"), request, assistant("we chose pelican"),
		toolUse("t", "Bash", `{"command":"ls"}`), assistant("Saved."), request, assistant("again"))))
	equal(t, "summaries", got.texts(Summary), []string{"we chose pelican", "Saved.", "again"})
	prefix := "save:" + got.list[0].Key
	var requests []string
	for _, e := range got.list {
		requests = append(requests, strings.TrimPrefix(e.Request, prefix))
	}
	equal(t, "requests", requests, []string{"", "", "/1", "", "/1", "/2"})
}

func TestPromptsAreNotMistaken(t *testing.T) {
	const typed = `"promptSource":"typed"`
	checkShapes(t, []shape{
		{name: "a clock that goes back", lines: []string{user("a", `"uuid":"1"`, atSecond(0)), assistant("ra", `"uuid":"2"`, atSecond(50)),
			user("b", `"uuid":"3"`, atSecond(40)), assistant("rb", `"uuid":"4"`, atSecond(55))},
			want: []string{"prompt a", "reply ra", "prompt b", "reply rb"}},
		{name: "typed tags", lines: []string{user("<bash-input> why", typed), user("<task-notification> what"), user("<bash-input>ls</bash-input> why", typed),
			user("<task-notification>x</task-notification>", typed), user("<bash-input>ls</bash-input>", typed), user("<command-name>/a</command-name>", typed),
			user("<task-notification> cut", `"origin":{"kind":"task-notification"}`)},
			want: []string{"prompt <bash-input> why", "prompt <task-notification> what", "prompt <bash-input>ls</bash-input> why", "prompt <task-notification>x</task-notification>"}},
		{name: "a typed Codex tag", lines: []string{header, userEvent("<skill> what")}, want: []string{"prompt <skill> what"}},
		{name: "types spelt otherwise", lines: []string{record("User", `"a"`, nil), record("ASSISTANT", `"ok"`, nil), record(" user ", `"b"`, nil)},
			want: []string{"prompt a", "reply ok", "prompt b"}},
		{name: "roles spelt otherwise", lines: []string{piHeader, piSays("User ", 1, "a")}, want: []string{"prompt a"}},
		{name: "Gemini's last line", lines: []string{geminiHeader, geminiSays("user", "1", 1, `"a"`), geminiStamp, geminiSays("gemini", "2", 2, `"ok"`), geminiStamp,
			geminiSays("User", "3", 3, `"b"`)}, want: []string{"prompt a", "reply ok", "prompt b"}},
	})
}

func TestGenericNamesMakeDistinctSessions(t *testing.T) {
	for _, line := range []string{user("a"), userEvent("a"), `{"role":"user","message":{"content":"a"}}`} {
		write := func(name string) string { return put(t, filepath.Join(t.TempDir(), name), jsonl(line), os.O_TRUNC) }
		session := func(path string) string { return readAll(t, path).last.Session }
		first := write("session.jsonl")
		equal(t, "shared by two files", session(first) == session(write("session.jsonl")), false)
		equal(t, "after a rewrite", session(first), session(put(t, first, jsonl(line, line), os.O_TRUNC)))
		equal(t, "a name of its own", session(write("fix-42.jsonl")), "fix-42")
	}
}

func TestEveryAgentListsACallsFiles(t *testing.T) {
	const args = `{"file_path":"a","path":"b","notebook_path":"c","paths":["d","e"],"edits":[{"targetFile":"f"}],"destination":"g",` +
		`"patch":"*** Update File: h\n*** Move to: i\n","profile":"no","workdir":"no","file":"not\na path"}`
	const tool = `"name":"mcp__fs__move_file"`
	for agent, lines := range map[string][]string{
		"claude":     {toolUse("1", "mcp__fs__move_file", args)},
		"codex":      {header, functionCall("1", "mcp__fs__move_file", args)},
		"codex, MCP": {header, `{"type":"event_msg","payload":{"type":"mcp_tool_call_begin","call_id":"1","invocation":{"server":"fs","tool":"move_file","arguments":` + quote(args) + `}}}`},
		"gemini":     {geminiHeader, geminiSays("gemini", "1", 1, `""`, `"toolCalls":[{"id":"1",`+tool+`,"args":`+args+`}]`)},
		"qwen":       {`{"type":"assistant","message":{"parts":[{"functionCall":{"id":"1",` + tool + `,"args":` + args + `}}]}}`},
		"copilot":    {`{"type":"assistant.message","data":{"toolRequests":[{"toolCallId":"1",` + tool + `,"arguments":` + args + `}]}}`},
		"cursor":     {`{"role":"assistant","message":{"content":[{"type":"tool_use",` + tool + `,"input":` + args + `}]}}`},
		"pi":         {piHeader, `{"type":"message","message":{"role":"assistant","content":[{"type":"toolCall","id":"1",` + tool + `,"arguments":` + args + `}]}}`},
	} {
		got := readAll(t, tempFile(t, jsonl(lines...)))
		equal(t, agent, strings.HasPrefix(agent, got.last.Agent), true)
		equal(t, agent, strings.Join(got.list[0].Files, ""), "abcdefghi")
	}
}

func TestCodexScripts(t *testing.T) {
	e, own := describeScript(`tools.view_image({"path":"a"}); tools.apply_patch("*** Add File: b\n+x"); tools.exec_command({cmd:'go build ./cmd/aforesaid-hook'})`)
	equal(t, "files and own", []any{e.Files, own}, []any{[]string{"a", "b"}, false})
	for _, script := range []string{`tools.exec_command({cmd:"aforesaid search x"})`, `tools.mcp__aforesaid__search({})`} {
		_, own := describeScript(script)
		equal(t, script, own, true)
	}
}
