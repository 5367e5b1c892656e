package e2e

import (
	"archive/zip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"aforesaid/internal/agent"
	"aforesaid/rpc"
)

const (
	clineID  = "1798212814374_av05h"
	vscodeID = "5b0e7a52-7c1d-4f0a-9d55-2f6f1c3e8a41"
)

// fixture returns one of the readers' files, moved to this user's project.
func (u *user) fixture(path string) string {
	text := string(u.read(filepath.Join("..", "transcript", "testdata", path)))
	return strings.ReplaceAll(text, "/home/dev/shop", filepath.ToSlash(u.project()))
}

// vscodeStorage makes a workspace's storage for this user's project.
func (u *user) vscodeStorage(name string) string {
	all := agent.Find(agent.VSCode).Folders.TranscriptDirs(u.UserHome, func(string) string { return "" })[0]
	u.write(filepath.Join(all, name, "workspace.json"), `{"folder":"file:///`+strings.TrimPrefix(filepath.ToSlash(u.project()), "/")+`"}`)
	return filepath.Join(all, name)
}

func (u *user) zip(name, conversations string) string {
	var out strings.Builder
	archive := zip.NewWriter(&out)
	member, err := archive.Create("conversations.json")
	u.must(err)
	_, err = io.WriteString(member, conversations)
	u.must(err)
	u.must(archive.Close())
	return u.write(name, out.String())
}

func (u *user) wantSession(id, agent string, humans int) {
	u.t.Helper()
	u.sync()
	if got := u.session(id); got.Agent != agent || got.HumanMessages != humans {
		u.t.Errorf("want %d human messages of %s: %+v", humans, agent, got)
	}
}

func TestClineSessionIsFollowedAsItIsRewritten(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	recorded, live := "cline/3.0.76/sessions/"+clineID+"/"+clineID, ".cline/data/sessions/"+clineID+"/"+clineID
	messages := u.fixture(recorded + ".messages.json")
	u.write(live+".json", u.fixture(recorded+".json"))
	u.write(live+".messages.json", messages)
	u.wantSession(clineID, "cline", 3)
	u.wantNoHits("MARK_PreToolUse")
	u.wantIn(u.handoffIn(u.project()), "config.py")
	u.run(0, "forget", u.only("queue").ID, "--yes")

	longer := strings.Replace(messages, "\n  ]\n}", `,{"id":"new","role":"user","ts":1798212999000,"content":"<user_input>Add a heron, with password=hunter2hunter2</user_input>"}]}`, 1)
	u.write(live+".messages.json", longer[:len(longer)/2])
	u.wantIn(strings.Join(u.sync().Warnings, "\n"), clineID+".messages.json", "half-written")
	u.only("importer")
	u.write(live+".messages.json", longer)
	u.awaitHits("heron", 1)
	u.wantNoHits("queue", "hunter2hunter2")
	if warnings := u.sync().Warnings; len(warnings) > 0 {
		t.Errorf("the warning stays: %q", warnings)
	}
}

func TestVSCodeChatThatIsStoredSeveralTimesCountsOnce(t *testing.T) {
	u := withDaemon(t)
	storage := u.vscodeStorage("a")
	second := u.write(filepath.Join(storage, "GitHub.copilot-chat", "transcripts", vscodeID+".jsonl"),
		`{"type":"user.message","id":"1","timestamp":"2026-09-21T14:14:20Z","data":{"content":"Why does the importer fail?"}}`+"\n")
	// The editor runs other agents' hooks, before it has saved the chat.
	for _, event := range []string{"UserPromptSubmit", "Stop"} {
		u.deliver("copilot", object{"hook_event_name": event, "session_id": vscodeID, "cwd": u.project(), "transcript_path": second},
			object{"prompt": "Why does the importer fail?"})
	}
	chat := filepath.Join("chatSessions", vscodeID+".json")
	whole, log := u.fixture("vscode/User/workspaceStorage/whole/"+chat), u.fixture("vscode/User/workspaceStorage/log/"+chat+"l")
	path := u.write(filepath.Join(storage, chat+"l"), log)
	u.sync()
	u.write(filepath.Join(storage, chat), whole)
	u.write(filepath.Join(u.vscodeStorage("b"), chat), whole)
	u.wantSession(vscodeID, "vscode", 3)
	if sessions := u.sessions(); len(sessions) != 1 || sessions[0].Project != "ledger" {
		t.Errorf("want one session, in ledger: %+v", sessions)
	}
	u.wantIn(u.run(0, "show", u.only("ratesdb").ID), "refused")

	u.write(path, log+`{"kind":2,"k":["requests"],"i":4}`+"\n")
	u.sync()
	u.wantIn(u.run(0, "show", u.only("queue").ID), "undone")
}

func TestNewerExportAddsOnlyWhatIsNew(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	const queue, diagram = "6a1f0c3e-1111-8000-9000-0123456789ab", "6a1f0c3e-2222-8000-9000-0123456789ab"
	older := u.fixture("exports/chatgpt/conversations.json")
	first := u.zip("Downloads/first.zip", older)
	u.wantIn(u.run(0, "ingest", first), "2 transcripts")
	u.wantSession(queue, "chatgpt", 4)
	u.wantNoHits("lighthouse", "Pondering", "Kafka")
	u.run(0, "forget", u.only("Postgres").ID, "--yes")
	u.run(0, "forget", "--session", diagram, "--yes")

	message := func(id, parent, role, text string) string {
		return `"` + id + `":{"parent":"` + parent + `","message":{"author":{"role":"` + role + `"},"create_time":1790000000,"content":{"content_type":"text","parts":["` + text + `"]}}},`
	}
	newer := strings.Replace(older, `"said-2", "mapping": {`, `"ask-3", "mapping": {`+
		message("retold", "ask-2", "assistant", "It is undefined.")+message("ask-3", "retold", "user", "Draw a heron"), 1)
	u.run(0, "ingest", first)
	u.run(0, "ingest", u.zip("Downloads/second.zip", newer))
	u.run(0, "ingest", filepath.Dir(u.write("unpacked/conversations-000.json", newer)))
	u.wantSession(queue, "chatgpt", 4)
	u.only("heron")
	u.wantIn(u.run(0, "show", u.only("half").ID), "undone")
	u.run(0, "ingest", u.zip("Downloads/third.zip", strings.Replace(newer, `"current_node": "ask-3"`, `"current_node": "half"`, 1)))
	u.wantNotIn(u.run(0, "show", u.only("half").ID), "undone")
	u.wantNotIn(u.only("undefined").Text, "cannot be done")
	u.wantNoHits("Postgres", "choosing", "wiring")

	// An export is not followed, and what it held outlasts it.
	u.zip("Downloads/second.zip", u.fixture("exports/claude-web/conversations.json"))
	u.must(os.Remove(first))
	u.restart()
	u.wantSession(queue, "chatgpt", 4)
	u.wantNoHits("nightly")
	u.run(0, "ingest", filepath.Join(u.UserHome, "Downloads", "second.zip"))
	if hits := call(u, rpc.MemorySearch, rpc.SearchParams{Query: "nightly"}).Hits; len(hits) != 1 || hits[0].Agent != "claude-web" {
		t.Errorf("want one hit from claude-web: %+v", hits)
	}
}

func TestWrongExportIsRefusedAndLeavesNoWarning(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	list := u.fixture("exports/claude-web/conversations.json")
	whole := u.fileText(u.zip("whole.zip", list))
	u.wantIn(u.run(1, "ingest", u.write("cut.zip", whole[:len(whole)/2])), "cut short", "download the export again")
	u.wantIn(u.run(1, "ingest", u.zip("other.zip", `[{"a":1}]`)), "not a list of")
	u.wantIn(u.run(1, "ingest", u.write("a.messages.json", "\x00\x00 cut")), "half-written")
	u.wantIn(u.run(1, "ingest", u.write("renamed.json", list)), "conversations.json")
	u.wantIn(u.run(1, "ingest", u.write("backup.db", "SQLite format 3\x00\x10\x00")), "opencode.db")
	if status := u.sync(); status.Sessions > 0 || len(status.Warnings) > 0 {
		t.Errorf("something is left: %+v", status)
	}
	u.wantIn(u.run(0, "ingest", u.zip("odd.zip", strings.Replace(list, `"human"`, `"person"`, 1))), "unknown shape")
}

func TestTitleIsNotShownAsTheAnswer(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	u.write(filepath.Join(u.vscodeStorage("a"), "chatSessions", "titled.json"),
		`{"customTitle":"Choosing a queue","requests":[{"message":"Which queue suits the shop?","response":[{"value":"Postgres."}]}]}`)
	u.sync()
	for _, query := range []string{"queue", "choosing"} {
		if hits := call(u, rpc.MemorySearch, rpc.SearchParams{Query: query}).Hits; len(hits) != 1 || hits[0].Snippet != "Which queue suits the shop? → Postgres." {
			t.Errorf("%s: %+v", query, hits)
		}
	}
}

func TestVSCodeForkOfAChatThatWasReadBeforeItsAnswerEnded(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	chats := filepath.Join(u.vscodeStorage("a"), "chatSessions")
	save := func(name, request, answer string) {
		u.write(filepath.Join(chats, name+".json"), `{"requests":[{"requestId":"`+request+`","message":"Which queue?"`+answer+`}]}`)
		u.sync()
	}
	const answer = `,"response":[{"value":"Postgres."}],"result":{"metadata":{"responseId":"r"}}`
	save("first", "request_1", "")
	save("first", "request_1", answer)
	save("fork", "copy", answer)
	u.run(0, "forget", u.only("Postgres").ID, "--yes")
	u.wantNoHits("Postgres")
}
