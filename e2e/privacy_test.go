package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"net/textproto"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"aforesaid/internal/delivery"
	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

// wantNoTrace looks at every byte of the home, and asks the index, whose files
// are compressed.
// A planted word must not be "zq" and a tombstone's reason, since the hash before that may end in "zq".
func (u *user) wantNoTrace(texts ...string) {
	u.t.Helper()
	for _, text := range texts {
		if paths, err := u.FilesContaining(text); err != nil || len(paths) > 0 {
			u.t.Errorf("%q is in %v (%v)", text, paths, err)
		}
		if paths := u.segmentsWithTerm(text); len(paths) > 0 {
			u.t.Errorf("%q is a term of %v", text, paths)
		}
		for _, hit := range u.search(text) {
			if memory := call(u, rpc.MemoryGet, rpc.GetParams{ID: hit.ID}); strings.Contains(hit.Snippet+memory.Text, text) {
				u.t.Errorf("%q is in %+v", text, memory)
			}
		}
	}
}

// wantKept also shows that wantNoTrace would have seen these words.
func (u *user) wantKept(words ...string) {
	u.t.Helper()
	for _, word := range words {
		if paths, err := u.FilesContaining(word); err != nil || len(paths) == 0 || len(u.search(word)) == 0 {
			u.t.Errorf("%q is not kept: it is in %v (%v)", word, paths, err)
		}
	}
}

// folder makes a folder in the user's home, which is a repository if asked.
func (u *user) folder(name string, repository bool) string {
	u.t.Helper()
	dir := filepath.Join(u.UserHome, name)
	u.must(os.MkdirAll(dir, 0o700))
	if repository {
		u.write(filepath.Join(dir, ".git", "HEAD"), "ref: refs/heads/main\n")
	}
	return dir
}

// said returns an exchange that is stamped with the present moment.
func said(tr *world.Transcript, prompt string) string {
	tr.Clock = time.Now().Add(-time.Second)
	lines := tr.Prompt(prompt)
	tr.Clock = time.Now().Add(-time.Second)
	return lines + tr.Reply("Done.")
}

func (u *user) say(tr *world.Transcript, prompt string) {
	u.t.Helper()
	u.must(tr.Append(said(tr, prompt)))
}

// spool leaves a Stop in the spool. The daemon must be down.
func (u *user) spool(tr *world.Transcript, fields object) {
	u.t.Helper()
	before := delivery.Counts(u.Home).Spooled
	u.eventually("the event is spooled", func() bool {
		u.hook("claude", tr.Payload("Stop", fields))
		return delivery.Counts(u.Home).Spooled > before
	})
}

// tell gives the daemon an event with no time limit, so that silence is its own choice.
func (u *user) tell(event rpc.Event, tr *world.Transcript) rpc.EventResult {
	u.t.Helper()
	event.Agent, event.SessionID, event.TranscriptPath = tr.Agent(), tr.ID, tr.Path
	return call(u, rpc.HookEvent, event)
}

// reread has every file read again from its start, under its own name and another.
func (u *user) reread(transcripts ...*world.Transcript) {
	u.t.Helper()
	for _, tr := range transcripts {
		content, err := os.ReadFile(tr.Path)
		u.must(err)
		u.must(os.Chtimes(tr.Path, time.Now(), time.Now()))
		u.sync()
		u.must(os.Truncate(tr.Path, 0))
		u.sync()
		u.must(os.Rename(u.write(tr.Path+".new", string(content)), tr.Path))
		u.sync()
		moved := filepath.Join(filepath.Dir(tr.Path)+"-moved", filepath.Base(tr.Path))
		u.must(os.MkdirAll(filepath.Dir(moved), 0o700))
		u.must(os.Rename(tr.Path, moved))
		tr.Path = moved
		u.Run("ingest", moved) // which fails if all of it is kept out
	}
	u.run(0, "reindex")
	u.restart()
	u.sync()
}

func printed[R any](u *user, code int, args ...string) (result R) {
	u.t.Helper()
	ran := u.Run(append(args, "--json")...)
	if err := json.Unmarshal([]byte(ran.Stdout), &result); err != nil || ran.Code != code {
		u.t.Fatalf("%v: want exit %d and one object (%v): %s", args, code, err, ran)
	}
	return result
}

// confide writes what must stay out, and returns its strings and the words
// beside them that must be kept. Each has the tag in it.
func (u *user) confide(tr *world.Transcript, tag string) (hidden, kept []string) {
	u.t.Helper()
	hide := func(text string) string { hidden = append(hidden, text); return text }
	keep := func(word string) string { kept = append(kept, "zq"+tag+word); return "zq" + tag + word }
	token := func(word string) string { return (tag + word + strings.Repeat("7Kp2Xw9R", 5))[:36] }
	lines := []string{
		tr.Prompt("Use ghp_" + hide(token("Gh")) + " for " + keep("push") + " <private>my " + hide("zq"+tag+"illness") + "</private> " + keep("after")),
		tr.Command("curl -H 'Authorization: Basic "+hide(token("Ba"))+"' "+keep("curl"), "ok"),
		tr.Command("cat .env", "DB=postgres://app:"+hide(token("Pw"))+"@db/"+keep("database")+"\nAPI_SECRET="+hide(token("En"))),
		tr.Command("cat private/"+hide("zq"+tag+"filename")+".txt", hide("zq"+tag+"content")),
		tr.Command("cat public/"+keep("readme")+".txt", keep("public")),
	}
	if tr.Shape == world.Claude {
		lines = append(lines, tr.Edit(filepath.Join(tr.Cwd, "private", hide("zq"+tag+"edited")+".md"), hide("zq"+tag+"replacement")))
	}
	// A key lies across the size limit, wherever exactly that falls.
	for filler := 1950; filler < 2050; filler += 10 {
		lines = append(lines, tr.Command("make logs", strings.Repeat("log ", 600)[:filler]+" ghp_"+token("Ed")+strings.Repeat(" log", 600)))
	}
	hide(token("Ed")[:len(tag)+3])
	lines = append(lines, tr.Reply("Ticket "+hide("ACME-"+tag+"-4471")+" is about "+keep("ticket")))
	u.must(tr.Append(lines...))
	return hidden, kept
}

func TestWhatMustStayOutIsInNoByteOfTheHome(t *testing.T) {
	u := newUser(t)
	open, off, excluded := u.folder("open", true), u.folder("off", true), u.folder("clients/acme", true)
	paused := u.folder("paused", true)
	u.write("open/.aforesaid.toml", "\ufeff[capture]\r\nignore_paths = ['private\\**']\r\n")
	u.write("off/.ai-memory.toml", "enabled = false\n")
	u.must(u.Configure("exclude = ['~/clients']\nredact_patterns = ['ACME-\\w+-\\d+']\n"))
	u.must(u.Start())
	u.run(0, "pause", "--project", paused)

	var hidden, kept []string
	var all []*world.Transcript
	// plant writes one session of each kind, and takes each in by the same way.
	plant := func(way string, shape world.Shape, folder string, deliver func(*world.Transcript)) {
		for i, dir := range []string{open, off, excluded, paused, open} {
			tr := u.Transcript(shape, fmt.Sprint(way, i), dir)
			if folder != "" {
				tr.Path = filepath.Join(u.UserHome, folder, "p", filepath.Base(tr.Path))
			}
			if i == 0 {
				h, k := u.confide(tr, way)
				hidden, kept = append(hidden, h...), append(kept, k...)
			} else {
				hidden = append(hidden, "zq"+way+marker(i))
				u.say(tr, "Discuss zq"+way+marker(i))
			}
			deliver(tr)
			if way == "hook" { // which writes a checkpoint
				u.tell(rpc.Event{Name: rpc.EventSessionEnd, Cwd: dir}, tr)
			}
			if way == "live" || way == "ingest" {
				all = append(all, tr)
			}
		}
	}
	for _, way := range []string{"live", "codex", "hook", "ingest", "spool", "backlog"} {
		call(u, rpc.CapturePause, rpc.PauseParams{SessionID: u.claude(way + "4").ID})
	}
	plant("live", world.Claude, "", func(*world.Transcript) {})
	plant("codex", world.Codex, "", func(*world.Transcript) {})
	plant("hook", world.Claude, "profile", func(tr *world.Transcript) {
		u.hook("claude", tr.Payload("UserPromptSubmit", object{"prompt": "zqtypedonly"}))
		u.tell(rpc.Event{Name: rpc.EventStop, Cwd: tr.Cwd}, tr)
	})
	plant("ingest", world.Claude, "saved", func(tr *world.Transcript) { u.Run("ingest", tr.Path) })
	u.write("open/notes.md", "The zqnotekept token is ghp_"+strings.Repeat("Zq5note", 6)[:36])
	u.write("open/private/diary.md", "zqnoteignored")
	u.write("off/notes.md", "zqnoteoff")
	u.write("clients/acme/notes.md", "zqnoteexcluded")
	u.write("paused/notes.md", "zqnotepaused")
	for _, dir := range []string{open, off, excluded, paused} {
		u.Run("ingest", dir)
	}
	for i, dir := range []string{open, off, excluded, paused} {
		for _, command := range []string{"handoff", "remember"} {
			word, secret := "zq"+command+marker(i), "zqprivate"+command+marker(i)
			u.Dir = dir
			result := u.Run(command, word+" <private>"+secret+"</private> ACME-"+command+"-4471")
			if hidden = append(hidden, secret, command+"-4471"); dir == open {
				kept = append(kept, word)
			} else if hidden = append(hidden, word); result.Code != 1 {
				t.Errorf("%s in %s: %s", command, dir, result)
			}
		}
	}
	u.Dir = u.UserHome
	hidden = append(hidden, "zqtypedonly", "Zq5note", "zqnoteignored", "zqnoteoff", "zqnoteexcluded", "zqnotepaused", "zqspooledreply")

	u.must(u.Stop())
	plant("backlog", world.Claude, "", func(*world.Transcript) {})
	plant("spool", world.Claude, "profile", func(tr *world.Transcript) {
		if tr.Cwd == off || tr.Cwd == excluded { // not even the event is kept
			u.hook("claude", tr.Payload("Stop", object{"last_assistant_message": "zqspooledreply"}))
			hidden = append(hidden, filepath.Base(tr.Path))
			return
		}
		u.spool(tr, object{"last_assistant_message": "zqspooledreply"})
	})
	for _, text := range hidden {
		if paths, err := u.FilesContaining(text); err != nil || len(paths) > 0 {
			t.Errorf("with the daemon down, %q is in %v (%v)", text, paths, err)
		}
	}
	u.must(u.Start())
	u.sync()
	u.wantKept(append(kept, "zqnotekept")...)
	u.wantNoTrace(hidden...)

	u.run(0, "resume", "--all")
	u.reread(all...)
	u.wantKept(kept...)
	u.wantNoTrace(hidden...)
}

const (
	brokerFact     = "We chose the quokka broker for the invoice queue because of its wombat retries."
	brokerQuestion = "Why did we choose the quokka broker for the invoice queue?"
)

// teach gives a project enough history for brokerQuestion to be answered.
func (u *user) teach(name, dir string) *world.Transcript {
	u.t.Helper()
	tr := u.Transcript(world.Claude, name, dir)
	u.must(tr.Append(exchanges(tr, 1, 30), tr.Exchange("Which broker should the invoice queue use, quokka or another?", brokerFact)))
	u.sync()
	return tr
}

// recallsIn reports whether a new session in dir is given brokerFact.
func (u *user) recallsIn(dir string) bool {
	u.t.Helper()
	u.askers++
	asker := u.Transcript(world.Claude, fmt.Sprint("asker ", u.askers), dir)
	return strings.Contains(u.tell(rpc.Event{Name: rpc.EventPrompt, Cwd: dir, Prompt: brokerQuestion}, asker).Context, "wombat")
}

func TestEveryHookIsSilentWhereCaptureIsOff(t *testing.T) {
	for name, switchOff := range map[string]func(u *user, tr *world.Transcript){
		"excluded":       func(u *user, _ *world.Transcript) { u.must(u.Configure("exclude = ['~/ledger']")) },
		"disabled":       func(u *user, _ *world.Transcript) { u.write("ledger/.aforesaid.toml", "enabled = false") },
		"paused project": func(u *user, _ *world.Transcript) { u.run(0, "pause", "--project", "ledger") },
		"paused session": func(u *user, tr *world.Transcript) { u.run(0, "pause", "--session", tr.ID) },
		"paused":         func(u *user, _ *world.Transcript) { u.run(0, "pause") },
	} {
		t.Run(name, func(t *testing.T) {
			u := withDaemon(t)
			u.Env = append(u.Env, "AFORESAID_AUTO_RECALL_SCOPE=all", "AFORESAID_SAVE_INTERVAL=1")
			everywhere := map[string]string{"auto_recall_scope": "all", "save_interval": "1"}
			u.teach("teacher", u.folder("ledger", true))
			u.Dir = u.folder("ledger/src/deep", false)
			if !u.recallsIn(u.Dir) {
				t.Fatal("nothing is recalled even with capture on")
			}
			tr := u.Transcript(world.Claude, "private", u.Dir)
			switchOff(u, tr)
			for round := range 2 {
				u.say(tr, "Discuss zqsecret"+marker(round))
				u.sync()
				for _, event := range []string{"SessionStart", "UserPromptSubmit", "PostToolUse", "Stop", "PreCompact", "SessionEnd"} {
					payload := tr.Payload(event, object{"prompt": brokerQuestion, "last_assistant_message": "zqsecret", "tool_response": "zqsecret"})
					with := u.hook("claude", payload)
					delete(payload, "cwd")
					if without := u.hook("claude", payload); with != (answer{}) || without != (answer{}) {
						t.Errorf("%s printed %+v, and without cwd %+v", event, with, without)
					}
				}
				for _, event := range []rpc.Event{{Name: rpc.EventSessionStart}, {Name: rpc.EventPrompt}, {Name: rpc.EventStop}} {
					for _, event.Cwd = range []string{u.Dir, "", u.UserHome} {
						event.Prompt, event.Settings = brokerQuestion, everywhere
						if got := u.tell(event, tr); got != (rpc.EventResult{}) {
							t.Errorf("%s in %q was answered: %+v", event.Name, event.Cwd, got)
						}
					}
				}
				u.wantIn(u.run(1, "ingest", tr.Path), "pause")
				u.restart()
				if status := u.sync(); status.Sessions != 1 || status.Exchanges != 31 {
					t.Errorf("%d sessions and %d exchanges are stored", status.Sessions, status.Exchanges)
				}
				u.wantNoTrace("zqsecret")
			}
		})
	}
}

// rawCall sends params that the typed client has no field for, and returns the reply.
func (u *user) rawCall(method string, params object) string {
	u.t.Helper()
	conn, err := net.Dial("unix", filepath.Join(u.Home, "run", "rpc.sock"))
	u.must(err)
	defer conn.Close()
	u.must(conn.SetDeadline(time.Now().Add(world.Patience)))
	request, err := json.Marshal(object{"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
	u.must(err)
	_, err = fmt.Fprintf(conn, "Content-Length: %d\r\n\r\n%s", len(request), request)
	u.must(err)
	reader := textproto.NewReader(bufio.NewReader(conn))
	_, err = reader.ReadMIMEHeader()
	u.must(err)
	var reply json.RawMessage
	u.must(json.NewDecoder(reader.R).Decode(&reply))
	return string(reply)
}

func TestDestructiveMethodsRefuseUnknownFields(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.teach("a", u.folder("ledger", true))
	for method, params := range map[string]object{
		"memory/forget":  {"session_id": tr.ID, "confirm": true},
		"project/purge":  {"project": "ledger", "confirm": true},
		"project/move":   {"project": "ledger", "name": "other", "confirm": true},
		"capture/pause":  {},
		"capture/resume": {},
	} {
		params["only_before"] = "2020-01-01"
		u.wantIn(u.rawCall(method, params), "-32602", "only_before")
	}
	if status := u.sync(); status.Exchanges != 31 || len(status.Pauses) > 0 || u.projects()[0].Name != "ledger" {
		t.Errorf("something changed: %+v", status)
	}
}
