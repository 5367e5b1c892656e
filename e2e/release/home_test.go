package release

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

// derived are the fields that are worked out from what is stored, which a later release may do better.
// wantPlainOutcomes holds the outcomes that leave no room for that.
var derived = []string{"title", "snippet", "highlights", "score", "source_missing", "outcome"}

func (u *user) wantPlainOutcomes() {
	u.t.Helper()
	outcomes := map[any]any{}
	for _, part := range list(u.json("show", u.found("zqcommand")[0])["parts"]) {
		outcomes[part["input"]] = part["outcome"]
	}
	if outcomes["make zqcommand"] != "ok" || outcomes["make test"] != "failed" {
		u.t.Errorf("the outcomes are %v", outcomes)
	}
}

// stored is all that a home holds, as its programs report it.
type stored struct {
	records []object
	// answers has the output of each command line.
	answers map[string]object
	// found has the ids that each of keptWords leads to.
	found map[string][]string
}

func (u *user) stored() stored {
	u.t.Helper()
	s := stored{u.export(), map[string]object{}, map[string][]string{}}
	lines := []string{"sessions", "project list", "usage", "why -k 1000", "search --entity billing", "search --file zqedited.go"}
	for _, record := range s.records {
		if slices.Contains([]any{"memory", "note", "handoff"}, record["type"]) {
			lines = append(lines, fmt.Sprint("show ", record["id"]))
		}
		for _, section := range list(record["sections"]) {
			lines = append(lines, fmt.Sprint("show ", section["id"]))
		}
	}
	for _, line := range lines {
		s.answers[line] = u.answer(line)
	}
	for _, word := range keptWords {
		s.found[word] = u.found(word)
	}
	return s
}

// answer gives a memory's text as a list of lines, since the text grows with the parts.
func (u *user) answer(command string) object {
	u.t.Helper()
	answer := u.decode(u.run(command, "--json"))
	if text, ok := answer["text"].(string); ok {
		var lines []any
		for line := range strings.SplitSeq(text, "\n") {
			lines = append(lines, line)
		}
		answer["text"] = lines
	}
	return answer
}

func (u *user) wantStored(old stored) {
	u.t.Helper()
	u.wantRecords(old.records, derived)
	for _, line := range slices.Sorted(maps.Keys(old.answers)) {
		if lost := difference(old.answers[line], u.answer(line), derived); lost != "" {
			u.t.Errorf("%s: %s", line, lost)
		}
	}
	for word, ids := range old.found {
		found := u.found(word)
		for _, id := range ids {
			if !slices.Contains(found, id) {
				u.t.Errorf("a search for %s no longer finds %s", word, id)
			}
		}
	}
	u.wantAbsent(absentWords...)
}

func (u *user) wantRecords(old []object, ignored []string) {
	u.t.Helper()
	u.wantPlainOutcomes()
	records := u.export()
	for _, want := range old {
		if !slices.ContainsFunc(records, func(record object) bool { return difference(want, record, ignored) == "" }) {
			u.t.Errorf("this record is gone or changed: %v", want)
		}
	}
	u.t.Logf("%d records compared", len(old))
}

// An oldHome was made by a release, whose daemon has stopped.
type oldHome struct {
	*user
	history
	endpoint *endpoint
	before   stored
	// files has the settings and the notes.
	files map[string]string
}

func makeOldHome(t *testing.T, old release) oldHome {
	u := old.newUser(t)
	u.must(u.Configure(historySettings))
	u.must(u.Start())
	h := oldHome{user: u, history: u.makeHistory(old), endpoint: newEndpoint(u)}
	u.must(u.Configure(historySettings + h.endpoint.settings()))
	u.restart() // so that no late hook is still being stored
	if len(u.embedded(h.endpoint)) == 0 {
		t.Fatal("the release embedded nothing")
	}
	h.before = u.stored()
	h.files = map[string]string{".aforesaid/config.toml": u.read(".aforesaid/config.toml")}
	for _, answer := range h.before.answers {
		if answer["note"] != nil {
			name := strings.TrimPrefix(answer["path"].(string), u.UserHome)
			h.files[name] = u.read(name)
		}
	}
	u.must(u.Stop())
	u.sayByHooks("spooled", "spooled", "zqspooled", "zqwaited")
	u.must(os.RemoveAll(u.path("recorded")))
	return h
}

func (u *user) restart() {
	u.t.Helper()
	u.must(u.Stop())
	u.must(u.Start())
}

// upgrade starts today's daemon, and checks that the home is whole.
func (h oldHome) upgrade() {
	h.t.Helper()
	h.Binaries = h.today
	h.must(h.Start())
	if again := h.embedded(h.endpoint); len(again) > 0 {
		h.t.Errorf("embedded again: %q", again)
	}
	if warnings := words(h.json("sync")["warnings"]); len(warnings) > 0 {
		h.t.Errorf("warnings: %q", warnings)
	}
	h.wantStored(h.before)
	for name, text := range h.files {
		if now := h.read(name); now != text {
			h.t.Errorf("%s was\n%s\nand is\n%s", name, text, now)
		}
	}
	for _, word := range []string{"zqspooled", "zqwaited"} {
		if len(h.found(word)) == 0 {
			h.t.Errorf("%s was in the spool, and is not found", word)
		}
	}
}

// carryOn checks that the sessions, the rules and the release's stub still work.
func (h oldHome) carryOn(old release) {
	h.t.Helper()
	h.say(h.open, "zqlater")
	h.say(h.paused, "zqpaused")
	h.say(h.forgotten, "zqsession")
	h.say(h.newSession("before"), "zqarrived")
	h.json("sync")
	h.wantAbsent(absentWords...)
	if ids := h.found("zqlater"); len(ids) != 1 {
		h.t.Errorf("a new exchange of an old session is found as %v", ids)
	}
	if len(h.found("zqarrived", "--project", "renamed")) != 1 {
		h.t.Error("work in a project's former folder is not in that project")
	}
	h.Hook = old.Hook
	h.Env = append(h.Env, "AFORESAID_EMBEDDER=none") // the endpoint's vectors mean nothing
	h.useStub()
}

func checkHomeWithoutTranscripts(t *testing.T, old release) {
	h := makeOldHome(t, old)
	agents := []string{".claude", ".codex"}
	for _, folder := range agents {
		h.must(os.Rename(h.path(folder), h.path(folder+".aside")))
	}
	h.must(os.Remove(h.path("ledger/plan.md")))
	h.upgrade()

	// As new files they are read from the start, so only tombstones and pauses keep text out.
	for _, folder := range agents {
		h.must(os.CopyFS(h.path(folder), os.DirFS(h.path(folder+".aside"))))
	}
	h.json("sync")
	h.wantStored(h.before)
	h.carryOn(old)
}

func checkHomeWithTranscripts(t *testing.T, old release) {
	h := makeOldHome(t, old)
	h.upgrade()
	h.carryOn(old)
}

func checkArchive(t *testing.T, old release) {
	before, now := old.newUser(t), newUser(t)
	before.must(before.Configure(historySettings))
	before.must(before.Start())
	before.makeHistory(old)
	records := before.export()
	now.json("import", before.path("archive.jsonl"))
	now.wantRecords(records, []string{"outcome"})
	now.wantWords()
}
