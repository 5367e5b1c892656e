package release

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"aforesaid/internal/testenv/world"
)

const (
	taughtPrompt = "Which broker should the invoice queue use, quokka or another?"
	taughtReply  = "We chose the wombat broker for the invoice queue, since quokka drops messages on restart."
	question     = "What did we decide last time: which broker should the invoice queue use, quokka or another?"

	historySettings = "save_interval = 2\nredact_patterns = ['ACME-\\d+']\nexclude = ['~/excluded']\ningest_dirs = ['~/papers']\n"
)

// makeHistory stores the kept words, and erases or withholds the others.
var (
	keptWords = []string{
		"wombat", "zqcommand", "zqfailure", "zqedited", "池塘", "zqsummary", "zqcodex", "zqhooked", "zqobserved",
		"zqdocument", "zqwatched", "zqhandoff", "zqoutdated", "zqdecision", "zqfact", "zqhandwritten", "zqmoved",
	}
	absentWords = []string{"zqerased", "zqsession", "zqpurged", "zqpaused", "zqresumed", "zqignored", "zqexcluded", "ACME-42"}
)

// pastSession is newSession for a day that is long over.
func (u *user) pastSession(folder string) *world.Transcript {
	session := u.newSession(folder)
	session.Clock = time.Date(2025, 3, 14, u.sessions, 0, 0, 0, time.UTC)
	return session
}

func (u *user) say(session *world.Transcript, word string) *world.Transcript {
	u.t.Helper()
	u.must(session.Append(session.Exchange("Tell me about "+word+" and what it is for.", "It is "+word+".")))
	return session
}

// sayByHooks makes a turn of a session that has no transcript.
func (u *user) sayByHooks(session, folder, word, output string) {
	for _, payload := range []object{
		{"hook_event_name": "UserPromptSubmit", "prompt": "Tell me about " + word},
		{"hook_event_name": "PostToolUse", "tool_use_id": word, "tool_name": "Bash", "tool_input": object{"command": "make"}, "tool_response": output},
		{"hook_event_name": "Stop", "last_assistant_message": "It is " + word + "."},
	} {
		payload["session_id"], payload["cwd"] = session, u.folder(folder)
		u.hook("generic", payload)
	}
}

// teach stores the answer to question, among other work.
func (u *user) teach() *world.Transcript {
	session := u.pastSession("ledger")
	for i := range 30 {
		u.must(session.Append(session.Exchange(fmt.Sprintf("Rename field%d in table%d.", i, i), fmt.Sprintf("Renamed it to column%d.", i))))
	}
	u.must(session.Append(session.Exchange(taughtPrompt, taughtReply)))
	return session
}

// useStub has the stub give a handoff, recall a memory and ask for a summary.
func (u *user) useStub() {
	u.t.Helper()
	u.eventually("a new session gets the handoff", func() bool {
		return strings.Contains(u.hook("claude", u.newSession("ledger").Payload("SessionStart", object{"source": "startup"})), "additionalContext")
	})
	var session *world.Transcript
	u.eventually("a prompt gets its memory", func() bool {
		session = u.newSession("ledger")
		return strings.Contains(u.hook("claude", session.Payload("UserPromptSubmit", object{"prompt": question})), "wombat")
	})
	u.must(session.Append(session.Exchange(question, "As before.")))
	var request string
	u.eventually("a summary is asked for", func() bool {
		u.say(session, "zqstep")
		request = u.hook("claude", session.Payload("Stop", nil))
		return strings.Contains(request, "[aforesaid checkpoint]")
	})
	reason, _ := u.decode(request)["reason"].(string)
	u.must(session.Append(session.User("Stop hook feedback:\n"+reason, object{"isMeta": true}), session.Reply("The zqsummary work is done.")))
	u.hook("claude", session.Payload("SessionEnd", nil))
	u.json("sync")
}

// A history has the sessions that a check goes on with.
type history struct {
	open, paused, forgotten *world.Transcript
}

// makeHistory uses every feature that stores something, apart from vectors,
// the spool and install. It needs a daemon that has historySettings.
func (u *user) makeHistory(old release) (h history) {
	u.t.Helper()
	u.Dir = u.folder("ledger")
	u.write("ledger/.aforesaid.toml", "workspace = 'acme'\n[capture]\nignore_paths = ['private/**']\n")
	u.teach()
	work := u.pastSession("ledger")
	u.must(work.Append(work.Prompt("Mend the 池塘 <b>\"parser\"</b> for ACME-42."), work.Command("make zqcommand", "ok"), work.FailedCommand("make test", "zqfailure"),
		work.Command("cat private/a.txt", "zqignored"), work.Edit(u.path("ledger/zqedited.go"), "x"), work.Reply("Mended.")))
	h.open = u.say(u.say(u.Transcript(world.Codex, "codex", u.folder("shop")), "zqerased"), "zqcodex")
	h.forgotten = u.say(u.pastSession("shop"), "zqsession")
	u.say(u.pastSession("purged"), "zqpurged")
	u.say(u.pastSession("excluded"), "zqexcluded")
	u.say(u.pastSession("before"), "zqmoved")
	u.sayByHooks("hooks only", "shop", "zqhooked", "zqobserved")
	u.write("papers/watched.md", "The zqwatched paper.")
	u.json("ingest", u.write("ledger/plan.md", "# Plan\n\nzqdocument "+strings.Repeat("Some filler prose. ", 250)))

	// These add the other agents, forks and sub-agents.
	u.must(os.CopyFS(u.path("recorded"), os.DirFS(filepath.Join(old.source, "transcript", "testdata"))))
	u.json("ingest", u.path("recorded"))
	u.json("sync")

	u.json("forget", "--query", "zqerased", "--dry-run")
	u.json("forget", "--query", "zqerased", "--yes")
	u.json("forget", "--session", h.forgotten.ID, "--yes")
	u.json("project purge", "purged", "--yes")
	u.json("project move", u.path("before"), u.folder("after"), "--name", "renamed", "--yes")

	outdated := u.json("remember", "The zqoutdated release is cut on Fridays.")["id"].(string)
	u.json("remember", "The zqdecision is for Mondays.", "--kind", "decision", "--supersedes", outdated)
	u.json("remember", "A zqfact for all.", "--global", "--subject", "billing", "--relation", "is owned by", "--object", "payments")
	u.write(".aforesaid/vault/mine.md", "---\ntags: [mine]\n---\nA zqhandwritten note.\n")
	u.json("handoff", "Go on with the zqhandoff work.")

	resumed := u.newSession("shop")
	u.json("pause", "--project="+u.path("shop"))
	// Each record is a second later than the clock, and must fall within the pause.
	resumed.Clock = time.Now().UTC().Add(-time.Second + time.Millisecond)
	u.must(resumed.Append(resumed.Prompt("Tell me about zqresumed.")))
	u.json("sync")
	u.json("resume", "--project="+u.path("shop"))
	h.paused = u.newSession("shop")
	u.json("pause", "--session", h.paused.ID)
	u.say(h.paused, "zqpaused")

	u.json("sync")
	u.useStub()
	u.wantWords()
	return h
}

func (u *user) wantWords() {
	u.t.Helper()
	for _, word := range keptWords {
		if len(u.found(word)) == 0 {
			u.t.Errorf("%s is not found", word)
		}
	}
	u.wantAbsent(absentWords...)
}

func (u *user) wantAbsent(words ...string) {
	u.t.Helper()
	archive := fmt.Sprint(u.export())
	for _, word := range words {
		if strings.Contains(archive, word) {
			u.t.Errorf("%s is stored", word)
		}
	}
}

// export writes archive.jsonl, and returns the records between its header and trailer.
func (u *user) export() (records []object) {
	u.t.Helper()
	u.json("export", u.path("archive.jsonl"))
	for line := range strings.Lines(u.read("archive.jsonl")) {
		records = append(records, u.decode(line))
	}
	return records[1 : len(records)-1]
}
