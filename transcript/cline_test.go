package transcript

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"aforesaid/internal/testenv"
	"aforesaid/internal/text/clienttext"
)

const clineRecording = "cline/3.0.76/sessions/1798212814374_av05h/1798212814374_av05h.messages.json"

func checkClineRecording(t *testing.T, path string) {
	got := readAll(t, path)
	equal(t, "rows", got.outline(), []string{
		"prompt Why does the importer fail?",
		"reply Let me run it.",
		"tool python3 -c 'import ratesdb' [] -> Traceback (most recent call last):\n  File \"<string>\", line 1, in <module>\nModuleNotFoundError: No module named 'ratesdb'\n (failed)",
		"tool /home/dev/shop/config.py [/home/dev/shop/config.py] -> 1 | RETRIES = 3\n2 | TIMEOUT = 10",
		"reply The ratesdb module is missing; install it first.",
		"prompt Raise the retry limit to 5",
		"tool /home/dev/shop/config.py [/home/dev/shop/config.py] -> Edited /home/dev/shop/config.py\n```diff\n-1: RETRIES = 3\n+1: RETRIES = 5\n```",
		"reply Retries are now 5.",
		"prompt Which queue did we choose?",
		"reply We chose Postgres as the queue, since it is already deployed.",
	})
	equal(t, "diff", got.list[6].Diff, "@@\n-RETRIES = 3\n+RETRIES = 5\n")
	equal(t, "session", []string{got.last.Agent, got.last.Session, got.last.Dir, got.list[0].Branch}, []string{"cline", "1798212814374_av05h", "/home/dev/shop", "main"})
}

func TestClineFixture(t *testing.T) {
	checkClineRecording(t, filepath.Join("testdata", clineRecording))
}

func TestClineReference(t *testing.T) {
	checkClineRecording(t, filepath.Join(testenv.Reference(t, "transcripts"), "stores", clineRecording))
}

func clineMessage(key, role, content, more string) string {
	return fmt.Sprintf(`{"id":%q,"role":%q,"ts":1798212818939,"content":%s%s}`, key, role, content, more)
}

func clineTyped(key, text string) string {
	return clineMessage(key, "user", quote(`<user_input mode="act">`+text+`</user_input>`), "")
}

func putCline(t *testing.T, dir string, messages ...string) string {
	content := fmt.Sprintf(`{"agent":"lead","sessionId":"s","messages":[%s]}`, strings.Join(messages, ","))
	return put(t, filepath.Join(dir, "s"+clineSuffix), content, os.O_TRUNC)
}

func TestClineShapes(t *testing.T) {
	dir := t.TempDir()
	put(t, filepath.Join(dir, "s.json"), `{"cwd":"/p","metadata":{"title":"My name for it"}}`, os.O_TRUNC)
	got := readAll(t, putCline(t, dir,
		clineMessage("a", "user", quote(`<mode_notice>Now in act mode.</mode_notice><user_input mode="act">hello</user_input>`), ""),
		clineMessage("b", "assistant", `[{"type":"tool_use","id":"1","name":"run_commands","input":{"commands":["ls",{"command":"go","args":["test"]}]}}]`, ""),
		clineMessage("c", "user", `[{"type":"tool_result","tool_use_id":"1","name":"run_commands","content":[{"result":"a.go","success":true},{"result":"","error":"boom","success":false}]}]`, ""),
		clineMessage("d", "user", `"You have not finished."`, `,"metadata":{"kind":"completion_reminder"}`),
		clineTyped("e", "[TASK RESUMPTION] Go on."),
		clineMessage("f", "user", `"Context summary"`, `,"metadata":{"kind":"compaction_summary","displayRole":"system"}`),
		clineTyped("g", `<user_command slash="review">Long instructions</user_command> a.go`),
		clineMessage("h", "user", `"unwrapped"`, ""),
	))
	equal(t, "rows", got.outline(), []string{
		"prompt hello", "title My name for it", "tool ls [] -> a.go", "tool go test [] -> boom (failed)", "compaction", "command /review a.go", "prompt unwrapped",
	})
	equal(t, "unrecognised", got.last.Unrecognised, false)
	equal(t, "an unknown block", readAll(t, putCline(t, dir, clineMessage("a", "user", `[{"type":"speech"}]`, ""))).last.Unrecognised, true)
}

func TestClineSubAgentAndRefusal(t *testing.T) {
	const sessions, parent = "testdata/cline/3.0.76/sessions/", "1798686778339_zj53s"
	got := readAll(t, sessions+parent+"/agent_c90478de-6658-4648-b25a-51ac51ab38b5"+clineSuffix)
	equal(t, "sub-agent", []any{got.last.SubAgent, got.last.Session, got.last.Dir}, []any{true, parent, "/home/dev/shop"})
	equal(t, "its rows", [][]string{got.texts(Prompt), got.texts(DelegatedCall), got.texts(Report)},
		[][]string{nil, {"echo pelican > out.txt"}, {"The sub-agent found a pelican."}})
	equal(t, "its parent's prompts", readAll(t, sessions+parent+"/"+parent+clineSuffix).texts(Prompt), []string{"Delegate this"})

	call := readAll(t, sessions+"1798686786991_v2zaq/1798686786991_v2zaq"+clineSuffix).list[1]
	equal(t, "refused", clienttext.ReadResult(call.Tool, call.Text, call.Output, call.Failed).Refused, true)
}

func TestClineFork(t *testing.T) {
	dir := t.TempDir()
	put(t, filepath.Join(dir, "s.json"), `{"cwd":"/p","started_at":"2027-01-01T00:00:00Z","metadata":{"fork":{},"title":"hello (fork)"}}`, os.O_TRUNC)
	equal(t, "rows", readAll(t, putCline(t, dir, clineTyped("a", "hello"))).outline(), []string{"prompt hello (copy)"})
}

func TestClineMarksWhatItImported(t *testing.T) {
	dir := t.TempDir()
	path := putCline(t, dir, clineTyped("a", "hello"))
	for about, want := range map[string]bool{
		`"sessionHistoryOrigin":{"mode":"import"}`:             true,
		`"importedFrom":{"importedAt":"2027-01-01T00:00:00Z"}`: true,
		`"importedFrom":{"importedAt":"2026-01-01T00:00:00Z"}`: false,
	} {
		put(t, filepath.Join(dir, "s.json"), `{"metadata":{`+about+`}}`, os.O_TRUNC)
		equal(t, about, readAll(t, path).list[0].Imported, want)
	}
}

func TestClineFileCutAtAnyByteLosesNothing(t *testing.T) {
	dir := t.TempDir()
	path := putCline(t, dir, clineTyped("a", "hello"), clineTyped("b", "again"))
	whole := string(must(os.ReadFile(path)))
	r := readAll(t, putCline(t, dir, clineTyped("a", "hello")))
	for n := range len(whole) {
		batch, err := Read(put(t, path, whole[:n], os.O_TRUNC), r.last.Next)
		if len(batch.Entries) > 0 || n >= signatureLen && !errors.Is(err, errHalfWritten) {
			t.Fatalf("cut at %d: %v, %v", n, batch.Entries, err)
		}
	}
	r.sync(t, put(t, path, whole, os.O_TRUNC))
	equal(t, "prompts and entries", []any{r.texts(Prompt), r.emitted}, []any{[]string{"hello", "again"}, 2})

	// Its folder may be one that is excluded.
	put(t, filepath.Join(dir, "s.json"), `{"cwd":"/priv`, os.O_TRUNC)
	if _, err := Read(path, Cursor{}); err == nil {
		t.Error("a session was read while its manifest was half-written")
	}
}

func TestClineSessionWaitsForAManifestThatIsBeingCopied(t *testing.T) {
	dir := t.TempDir()
	manifest := put(t, filepath.Join(t.TempDir(), "s.json"), `{"cwd":"/p"}`, os.O_TRUNC)
	path := putCline(t, dir, clineTyped("a", "hello"))
	soon := time.Now().Add(400 * time.Millisecond) // which gives a loaded machine more time
	must(0, os.Chtimes(dir, soon, soon))
	time.AfterFunc(30*time.Millisecond, func() { must(0, os.Rename(manifest, filepath.Join(dir, "s.json"))) })
	equal(t, "folder", readAll(t, path).last.Dir, "/p")
}

func TestClineSessionWithNoIDIsNamedByItsFile(t *testing.T) {
	got := readAll(t, put(t, filepath.Join(t.TempDir(), "17_ab"+clineSuffix), `{"messages":[`+clineTyped("a", "hello")+`]}`, os.O_TRUNC))
	equal(t, "session", []any{got.last.Session, got.texts(Prompt)}, []any{"17_ab", []string{"hello"}})
}
