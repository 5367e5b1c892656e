package transcript

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// cursorDatabase makes an editor's database, with keys and values in turn. The editor was not run: the shapes are from public parsers.
func cursorDatabase(t *testing.T, pairs ...string) string {
	file := filepath.Join(t.TempDir(), "User", "globalStorage", "state.vscdb")
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		t.Fatal(err)
	}
	change(t, file, "CREATE TABLE cursorDiskKV (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB); INSERT INTO cursorDiskKV VALUES ('composerData:deleted', NULL)")
	return putCursorRows(t, file, pairs...)
}

func putCursorRows(t *testing.T, file string, pairs ...string) string {
	for i := 0; i < len(pairs); i += 2 {
		change(t, file, "INSERT INTO cursorDiskKV VALUES ('"+pairs[i]+"', CAST('"+pairs[i+1]+"' AS BLOB))")
	}
	return file
}

func cursorChat(fields, bubbles string) string {
	return `{"createdAt":1790000000000,` + fields + `"fullConversationHeadersOnly":[{"bubbleId":"` + strings.ReplaceAll(bubbles, " ", `"},{"bubbleId":"`) + `"}]}`
}

func TestCursorEditor(t *testing.T) {
	command := func(more string) string {
		return `{"type":2,"text":"","toolFormerData":{"name":"run_terminal_command_v2","rawArgs":"","params":"{\"command\":\"make\"}",` + more + `}}`
	}
	const described = `"name":"Build","workspaceIdentifier":{"id":"w","uri":{"path":"/home/dev/shop"}},`
	file := cursorDatabase(t,
		"composerData:a", cursorChat(described, "z think t1 t2 t3 edit read note unwritten r y"),
		"bubbleId:a:z", `{"type":1,"text":"Build it","createdAt":"2026-09-22T05:00:03.000Z"}`,
		"bubbleId:a:think", `{"type":2,"text":"","thinking":{"text":"Hmm"}}`,
		"bubbleId:a:t1", command(`"status":"completed","result":"{\"output\":\"no rule\",\"exitCode\":2}"`),
		"bubbleId:a:t2", command(`"status":"completed","result":{"rejected":true}`),
		"bubbleId:a:t3", command(`"status":"loading"`),
		"bubbleId:a:edit", `{"type":2,"toolFormerData":{"name":"edit_file_v2","status":"completed","params":"{\"relativeWorkspacePath\":\"a.c\"}","result":"{\"contents\":\"all\"}"}}`,
		"bubbleId:a:read", `{"type":2,"toolFormerData":{"name":"read_file_v2","status":"error","rawArgs":"{\"path\":\"b.c\"}","error":"{\"clientVisibleErrorMessage\":\"File not found\"}"}}`,
		"bubbleId:a:note", `{"type":1,"text":"A task has finished","isSimulatedMsg":true}`,
		"bubbleId:a:r", `{"type":2,"text":"Built."}`,
		"bubbleId:a:y", `{"type":1,"text":"Ship it"}`,
		"bubbleId:a:orphan", `{"type":1,"text":"Never shown"}`,
		"composerData:sub", cursorChat(`"subagentInfo":{"parentComposerId":"a"},`, "1 2"),
		"bubbleId:sub:1", `{"type":1,"text":"Look"}`, "bubbleId:sub:2", `{"type":2,"text":"Found."}`)
	ids, mark := listAll(t, file, Mark{})
	equal(t, "chats", ids, []string{"a", "sub"})
	r := readAll(t, SessionPath(file, "a"))
	equal(t, "rows", r.outline(), []string{
		"prompt Build it", "tool make [] -> no rule (failed)", "tool make [] -> User rejected the call. (failed)", "tool make [] ->  (unfinished)",
		"tool a.c [a.c] -> ", "tool b.c [b.c] -> File not found (failed)", "reply Built.", "prompt Ship it", "title Build (in bubble:z)",
	})
	equal(t, "chat", []any{r.last.Agent, r.last.Dir, r.last.Skipped, r.last.Unrecognised}, []any{"cursor", "/home/dev/shop", 0, false})
	sub := readAll(t, SessionPath(file, "sub"))
	equal(t, "sub-agent", []any{sub.last.Session, sub.outline()}, []any{"a", []string{"report Found."}})

	// The person edits the last prompt.
	putCursorRows(t, file, "bubbleId:a:x", `{"type":1,"text":"Test it"}`, "composerData:a", cursorChat(described, "z think t1 t2 t3 edit read note r x"))
	ids, _ = listAll(t, file, mark)
	equal(t, "the changed chat is listed", ids[0], "a")
	equal(t, "after the edit", r.sync(t, SessionPath(file, "a")).outline()[9:], []string{"prompt Test it", "rewind (in bubble:y)"})
}

func TestEarlyCursorChatFindsItsWorkspace(t *testing.T) {
	file := cursorDatabase(t, "composerData:a", `{"conversation":[{"type":1,"bubbleId":"1","text":"hello"},{"type":2,"bubbleId":"2","text":"Hi"}]}`,
		"composerData:b", `{"turns":[]}`)
	storage := filepath.Join(filepath.Dir(filepath.Dir(file)), "workspaceStorage", "0a1b")
	if err := os.MkdirAll(storage, 0o700); err != nil {
		t.Fatal(err)
	}
	put(t, filepath.Join(storage, "workspace.json"), `{"folder":"file:///home/dev/my%20shop"}`, os.O_TRUNC)
	own := change(t, filepath.Join(storage, "state.vscdb"),
		`CREATE TABLE ItemTable (key, value); INSERT INTO ItemTable VALUES ('composer.composerData', '{"allComposers":[{"composerId":"a"}]}')`)
	r := readAll(t, SessionPath(file, "a"))
	equal(t, "chat", []any{r.last.Dir, r.outline()}, []any{"/home/dev/my shop", []string{"prompt hello", "reply Hi"}})
	equal(t, "a workspace's database is a candidate", Candidate(own), false)
	equal(t, "another shape is unrecognised", readAll(t, SessionPath(file, "b")).last.Unrecognised, true)
}
