package transcript

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// The fixtures are invented, in the shapes that VS Code's source gives.
const (
	vscodeWhole = "testdata/vscode/User/workspaceStorage/whole/chatSessions/5b0e7a52-7c1d-4f0a-9d55-2f6f1c3e8a41.json"
	vscodeLog   = "testdata/vscode/User/workspaceStorage/log/chatSessions/5b0e7a52-7c1d-4f0a-9d55-2f6f1c3e8a41.jsonl"
)

var vscodeRows = []string{
	"prompt Why does the importer fail?",
	"reply Let me run it.",
	"tool python3 -c 'import ratesdb' [] -> Traceback (most recent call last):\nModuleNotFoundError: No module named 'ratesdb' (failed)",
	"tool /home/dev/shop/config.py [/home/dev/shop/config.py] -> RETRIES = 3\nTIMEOUT = 10",
	"tool sudo pip install ratesdb [] -> Tool execution was denied (failed)",
	"reply The module that `config.py` needs is missing.",
	"title Importer and retries",
	"prompt Raise the retry limit to 5",
	"tool /home/dev/shop/config.py [/home/dev/shop/config.py] -> ",
	"reply Retries are now 5.",
	"tool pytest -q [] -> 4 passed in 0.1s",
	"reply The tests pass.",
	"command /explain config.py",
	"reply It holds the limits.",
	"prompt Which queue did we choose?",
	"reply We chose Postgres, since it is already deployed.",
}

func putChat(t *testing.T, storage, name, content string) string {
	dir := filepath.Join(storage, "chatSessions")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	return put(t, filepath.Join(dir, name), content, os.O_TRUNC)
}

func TestVSCodeFormsReadAlike(t *testing.T) {
	whole, log := readAll(t, vscodeWhole), readAll(t, vscodeLog)
	equal(t, "rows", whole.outline(), vscodeRows)
	equal(t, "the log's rows", log.list, whole.list)
	equal(t, "diff", whole.list[8].Diff, "@@\n-RETRIES = 3\n+RETRIES = 5\n")
	equal(t, "session", []any{log.last.Agent, log.last.Session, log.last.Dir, log.last.Skipped}, []any{"vscode", "5b0e7a52-7c1d-4f0a-9d55-2f6f1c3e8a41", "/home/dev/shop", 0})
}

func TestVSCodeLogReadAsItGrows(t *testing.T) {
	storage, log, r := t.TempDir(), string(must(os.ReadFile(vscodeLog))), new(rows)
	first := strings.Index(log, "\n")
	if _, err := Read(putChat(t, storage, "a.jsonl", log[:first/2]), Cursor{}); !errors.Is(err, errHalfWritten) {
		t.Errorf("half of the first line: %v", err)
	}
	for n := first; n <= len(log); n++ {
		if n%97 == 0 || log[n-1] == '\n' {
			equal(t, "skipped", r.sync(t, putChat(t, storage, "a.jsonl", log[:n])).last.Skipped, 0)
		}
	}
	// The request that was replaced has been seen this time.
	want := slices.Insert(slices.Clone(vscodeRows), len(vscodeRows)-2, "prompt Which cache did we choose?", "reply None yet.")
	equal(t, "rows", r.outline(), append(want, "rewind (in request_6)"))

	before := r.emitted
	compacted, _ := replayLog(log)
	r.sync(t, putChat(t, storage, "a.jsonl", ""))
	r.sync(t, putChat(t, storage, "a.jsonl", jsonl(`{"kind":0,"v":`+compacted+`}`)))
	equal(t, "entries after the log is rewritten", r.emitted, before)
}

func TestVSCodeUndoesNothingThatItMayHaveMissed(t *testing.T) {
	storage := t.TempDir()
	old := putChat(t, storage, "a.json", string(must(os.ReadFile(vscodeWhole))))
	r := readAll(t, old)
	log := string(must(os.ReadFile(vscodeLog)))
	path := putChat(t, storage, "a.jsonl", log)
	equal(t, "a document that a log has replaced", r.sync(t, old).outline(), vscodeRows)
	equal(t, "its entries", readAll(t, old).emitted, 0)

	r = readAll(t, path)
	r.sync(t, put(t, path, strings.Replace(log, `{"requestId":"request_2"`, "{", 1), os.O_TRUNC))
	equal(t, "after damage", []any{len(r.texts(Rewind)), r.last.Skipped > 0}, []any{0, true})
}

func TestVSCodeShapes(t *testing.T) {
	for name, shape := range map[string]struct {
		requests string
		want     []string
	}{
		"the oldest": {`{"message":"hello","response":["Hi"]}`, []string{"prompt hello", "reply Hi"}},
		"a notice":   {`{"message":"hello"},{"message":"done","isSystemInitiated":true,"response":[{"value":"Built."}]}`, []string{"prompt hello", "reply Built."}},
		"a restored checkpoint": {`{"requestId":"request_1","message":"hello","shouldBeRemovedOnSend":{"requestId":"request_1"}}`,
			[]string{"prompt hello", "rewind"}},
		"a fork": {`{"requestId":"a","timestamp":1790000000000,"message":"hello"},{"requestId":"request_2","timestamp":1790000000001,"message":"own"}`,
			[]string{"prompt hello (copy)", "prompt own"}},
		"Edit mode": {`{"message":"hello","response":[{"value":"Here:\n` + "````go" + `\n"},{"kind":"textEditGroup","uri":{"path":"/c:/p/a.go"}},{"value":"\n` + "````" + `\nDone."}]}`,
			[]string{"prompt hello", "reply Here:", `tool C:\p\a.go [C:\p\a.go] -> `, "reply Done."}},
		"no exit code": {`{"message":"hello","response":[{"kind":"toolInvocationSerialized","toolId":"copilot_runInTerminal","isComplete":true,"toolSpecificData":{"kind":"terminal","command":"make"}}]}`,
			[]string{"prompt hello", "tool make [] ->  (unfinished)"}},
		"our own tool": {`{"message":"hello","response":[{"kind":"toolInvocationSerialized","toolId":"mcp_aforesaid_search","toolCallId":"1","isComplete":true,` +
			`"toolSpecificData":{"rawInput":{"query":"x"}},"resultDetails":{"output":[{"value":"a memory"}]}}]}`, []string{"prompt hello", "tool [] -> "}},
	} {
		path := putChat(t, t.TempDir(), "a.json", `{"creationDate":1790000000000,"requests":[`+shape.requests+`]}`)
		equal(t, name, readAll(t, path).outline(), shape.want)
	}
}

func TestWorkspaceFolder(t *testing.T) {
	for uri, want := range map[string]string{
		"file:///home/dev/caf%C3%A9%20shop":         "/home/dev/café shop",
		"file:///c%3A/Users/dev/shop":               `C:\Users\dev\shop`,
		"file://server/share/shop":                  `\\server\share\shop`,
		"vscode-remote://ssh-remote%2Bbox/srv/shop": "/srv/shop",
		"vscode-vfs://github/acme/shop":             "",
	} {
		equal(t, uri, pathOfURI(uri), want)
	}
	if runtime.GOOS == "windows" {
		t.Skip("the rest makes a URI from a POSIX path")
	}
	dir := t.TempDir()
	put(t, filepath.Join(dir, "workspace.json"), `{"workspace":`+quote("file://"+dir+"/all.code-workspace")+`}`, os.O_TRUNC)
	equal(t, "a workspace whose file is gone", must(workspaceFolder(dir)), dir)
	put(t, filepath.Join(dir, "all.code-workspace"), "{ // both\n\"folders\": [{\"path\": \"api\"}, {\"path\": \"web\"},]}", os.O_TRUNC)
	equal(t, "several folders", must(workspaceFolder(dir)), filepath.Join(dir, "api"))
}

func TestCandidatesAmongRewrittenFiles(t *testing.T) {
	for path, want := range map[string]bool{
		"/Code/User/workspaceStorage/1/chatSessions/a.jsonl":                    true,
		"/Code/User/globalStorage/emptyWindowChatSessions/a.json":               true,
		"/Code/User/workspaceStorage/1/GitHub.copilot-chat/transcripts/a.jsonl": false,
		"/Code/User/workspaceStorage/1/workspace.json":                          false,
		"/.cline/data/sessions/1/1.messages.json":                               true,
		"/.cline/data/sessions/1/1.json":                                        false,
		"/.gemini/tmp/p/conversations.json":                                     false,
		"/.gemini/tmp/p/a.zip":                                                  false,
	} {
		equal(t, path, Candidate(filepath.FromSlash(path)), want)
	}
}

func FuzzVSCodeLog(f *testing.F) {
	f.Add(string(must(os.ReadFile(vscodeLog))))
	f.Add(jsonl(`{"kind":0,"v":{"a":[1]}}`, `{"kind":2,"k":["a"],"i":-4}`, `{"kind":1,"k":["a",9,"b"]}`, `{"kind":2,"k":["c"],"v":[1,[2]]}`))
	f.Fuzz(func(t *testing.T, log string) {
		if document, _ := replayLog(log); document != "" && !validJSON(document) {
			t.Errorf("the log gave %s", document)
		}
	})
}
