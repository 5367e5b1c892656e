package transcript

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"aforesaid/internal/text/ownoutput"
)

const (
	geminiHeader = `{"sessionId":"s","projectHash":"h","kind":"main"}`
	geminiStamp  = `{"$set":{"lastUpdated":"2026-01-01T00:00:00Z"}}`
)

var (
	ourRequest = ownoutput.SaveRequest("sum up")
	ourRecall  = ownoutput.Frame("an old memory")
)

func atSecond(n int) string { return fmt.Sprintf(`"timestamp":"2026-01-01T00:00:%02dZ"`, n) }

func textParts(said ...string) string {
	for i, text := range said {
		said[i] = `{"text":` + quote(text) + `}`
	}
	return "[" + strings.Join(said, ",") + "]"
}

func geminiSays(kind, key string, second int, content string, more ...string) string {
	return fmt.Sprintf(`{"id":%q,%s,"type":%q,%s}`, key, atSecond(second), kind, strings.Join(append(more, `"content":`+content), ","))
}

func geminiShell(output string) string {
	return `"toolCalls":[{"id":"c","name":"run_shell_command","args":{"command":"make"},"status":"success",` +
		`"result":[{"functionResponse":{"id":"c","name":"run_shell_command","response":{"output":` + quote(output) + `}}}]}]`
}

var geminiShapes = []shape{
	{name: "a compression with no mark, and prompts that repeat", lines: []string{
		geminiHeader, geminiSays("user", "1", 1, textParts("hello")), geminiStamp, geminiSays("gemini", "2", 2, `"hi"`), geminiStamp,
		geminiSays("user", "3", 9, textParts("So far: <state_snapshot>hello was said</state_snapshot>")), geminiSays("gemini", "4", 9, textParts(geminiThanks)),
		geminiSays("user", "5", 9, textParts("hello")), geminiSays("gemini", "6", 9, textParts("hi")), `{"$patch":{"removeIds":["1","2"]}}`,
		geminiSays("user", "7", 9, textParts("hello")), geminiStamp,
	}, want: []string{"prompt hello", "reply hi", "compaction", "prompt hello"}},
	{name: "a compression in a snapshot", lines: []string{
		geminiHeader, geminiSays("user", "1", 1, `"hello"`),
		`{"$set":{"messages":[` + geminiSays("gemini", "2", 2, textParts(geminiThanks)) + "," + geminiSays("user", "3", 2, `"hello"`) + `]}}`,
	}, want: []string{"prompt hello", "compaction"}},
	{name: "our echoes", lines: []string{
		geminiHeader, geminiSays("user", "0", 0, textParts("<hook_context>"+ourRecall+"</hook_context>")),
		geminiSays("user", "1", 1, textParts("hello", "<hook_context>"+strings.ReplaceAll(ourRecall, "<", "&lt;")+"</hook_context>")), geminiSays("gemini", "2", 2, `"hi"`),
		geminiSays("user", "3", 3, textParts(ourRequest), `"displayContent":`+textParts("hello")), geminiSays("gemini", "4", 4, `"we met"`),
	}, want: []string{"prompt hello", "reply hi", "summary we met"}},
	{name: "another hook's reason", lines: []string{
		geminiHeader, geminiSays("user", "1", 1, `"hello"`), geminiSays("gemini", "2", 2, `"hi"`),
		geminiSays("user", "3", 3, textParts("run the tests"), `"displayContent":`+textParts("hello")),
	}, want: []string{"prompt hello", "reply hi"}},
	{name: "commands, files and the shell", lines: []string{
		geminiHeader, geminiSays("user", "1", 1, textParts("Review it"), `"displayContent":`+textParts("/audit a")),
		geminiSays("user", "2", 2, textParts(shellNote+"sh\nls")), geminiSays("user", "3", 3, textParts("see @a", "\n--- Content from referenced files ---", "text")),
		geminiSays("user", "4", 4, `[{"inlineData":{"data":"AA"}}]`),
	}, want: []string{"command /audit a", "prompt see @a", "prompt " + mediaOnly}},
	{name: "a call that ends after the next prompt", lines: []string{
		geminiHeader, geminiSays("user", "1", 1, `"hello"`), geminiSays("gemini", "2", 2, `"on it"`, geminiShell("")), geminiSays("user", "3", 3, `"and?"`),
		geminiSays("gemini", "2", 2, `"on it"`, geminiShell("<untrusted_context>\nOutput: no rule\nExit Code: 2\nProcess Group PGID: 7\n</untrusted_context>")),
	}, want: []string{"prompt hello", "reply on it", "tool make [] -> no rule\nExit Code: 2 (failed)", "prompt and?"}},
	{name: "drift", lines: []string{geminiHeader, geminiSays("human", "1", 1, `"hello"`), geminiSays("gemini", "2", 2, `"hi"`)}, want: []string{"reply hi"}, unrecognised: true},
}

func TestGeminiShapes(t *testing.T) { checkShapes(t, geminiShapes) }

func geminiOldDocument(prompts ...string) string {
	messages := []string{geminiSays("gemini", "r", 0, `""`, `"toolCalls":[{"id":"c","name":"read_file","args":{"absolute_path":"/w/app/src/a.go"}}]`)}
	for i, text := range prompts {
		messages = append(messages, geminiSays("user", fmt.Sprint(i), i, quote(text)))
	}
	return fmt.Sprintf("{\n  \"sessionId\": \"s\",\n  \"projectHash\": \"%x\",\n  \"messages\": [\n%s\n  ]\n}", sha256.Sum256([]byte("/w/app")), strings.Join(messages, ",\n"))
}

func TestGeminiDocument(t *testing.T) {
	path, got := filepath.Join(t.TempDir(), "session-2025-10-01T09-00-s.json"), new(rows)
	first := geminiOldDocument("hello")
	for i := range len(first) {
		got.sync(t, put(t, path, first[i:i+1], os.O_APPEND))
		equal(t, "complaints", got.last.Skipped > 0 || got.last.Unrecognised, false)
	}
	equal(t, "entries emitted", got.sync(t, path).emitted, 2)
	second := geminiOldDocument("hello", "again")
	for _, content := range []string{second[:len(second)-9], second, "\ufeff" + strings.ReplaceAll(second, "\n", "\r\n"), strings.ReplaceAll(second, "\n", "")} {
		got.sync(t, put(t, path, content, os.O_TRUNC))
		equal(t, "skipped", got.last.Skipped, 0)
	}
	equal(t, "prompts", got.texts(Prompt), []string{"hello", "again"})
	equal(t, "batch", []string{got.last.Agent, got.last.Session, got.last.Dir}, []string{"gemini", "s", "/w/app"})
	damaged := readAll(t, put(t, path, strings.Replace(second, "\n  ]", ",\n  ]", 1), os.O_TRUNC))
	equal(t, "skipped in a whole but malformed document", damaged.last.Skipped, 1)
}

func TestGeminiDirectoryFromItsContext(t *testing.T) {
	context := geminiSays("user", "0", 0, textParts("<session_context>\n- **Workspace Directories:**\n  - /w/my app\n</session_context>"))
	for _, line := range []string{context, `{"$set":{"messages":[` + context + `]}}`} {
		got := readAll(t, tempFile(t, jsonl(geminiHeader, line)))
		equal(t, "directory and rows", []any{got.last.Dir, got.emitted}, []any{"/w/my app", 0})
	}
}
