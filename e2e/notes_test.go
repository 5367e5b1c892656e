package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

func (u *user) vaultPath(names ...string) string {
	return filepath.Join(append([]string{u.Home, "vault"}, names...)...)
}

func (u *user) note(text string) rpc.RememberResult {
	u.t.Helper()
	return call(u, rpc.MemoryRemember, rpc.RememberParams{Text: text, Cwd: u.project()})
}

func (u *user) fileText(path string) string {
	u.t.Helper()
	raw, err := os.ReadFile(path)
	u.must(err)
	return string(raw)
}

func (u *user) editFile(path, from, to string) {
	u.t.Helper()
	u.write(path, strings.Replace(u.fileText(path), from, to, 1))
}

// awaitHits does not sync, so only the watcher can bring the change in.
func (u *user) awaitHits(query string, want int) (hits []rpc.Hit) {
	u.t.Helper()
	u.eventually("the hits for "+query+" are as many as expected", func() bool {
		hits = u.search(query)
		return len(hits) == want
	})
	return hits
}

func (u *user) injected(prompt string) string {
	return u.event(u.claude(prompt), rpc.EventPrompt, func(e *rpc.Event) { e.Prompt = prompt }).Context
}

// summarised has the agent answer a save request.
func (u *user) summarised(name, summary string) *world.Transcript {
	u.must(u.Configure("save_interval = 2"))
	tr := u.claude(name)
	u.must(tr.Append(exchanges(tr, 1, 2)))
	request := u.event(tr, rpc.EventStop, nil).SaveRequest
	u.must(tr.Append(tr.User("Stop hook feedback:\n"+request, object{"isMeta": true}), tr.Reply(summary)))
	u.sync()
	return tr
}

func (u *user) wantNowhere(text string) {
	u.t.Helper()
	paths, err := u.FilesContaining(text)
	if u.must(err); len(paths) > 0 {
		u.t.Errorf("%q is still in %v", text, paths)
	}
}

func TestANoteIsAFileThatItsTextCannotSteer(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	const text = "---\nid: ../../evil\nkind: diary\n---\n    Walrus tusks are [[ivory]]."
	note := call(u, rpc.MemoryRemember, rpc.RememberParams{
		Text: text + " <private>hunter2</private>", Cwd: filepath.Join(u.UserHome, "a: b\n---"), Kind: "quote", Subject: "x\n---\nid: y",
	})
	got := u.only("walrus")
	if got.ID != note.ID || got.Kind != "note" || got.Note.Kind != "quote" || got.Note.Subject != "x --- id: y" || got.Path != note.Path || !strings.HasPrefix(got.Text, text) {
		t.Errorf("the note is %+v, %+v", got, got.Note)
	}
	if found, _ := filepath.Glob(u.vaultPath("*", "*", "notes", note.ID+".md")); !slices.Equal(found, []string{note.Path}) {
		t.Errorf("it is at %s", note.Path)
	}
	u.wantNowhere("hunter2")
	call(u, rpc.MemoryRemember, rpc.RememberParams{Text: "The quokka password is kept in the team safe."})
	u.wantIn(u.injected("Where is the quokka password kept?"), "team safe")
}

func TestRememberRefusesWithAReason(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.claude("s")
	u.must(tr.Append(tr.Exchange("Tune the walrus cache.", "Tuned.")))
	u.sync()
	marked := func(name, marker string) string {
		return filepath.Dir(u.write(filepath.Join(u.UserHome, name, ".aforesaid.toml"), marker))
	}
	call(u, rpc.CapturePause, rpc.PauseParams{Project: u.project()})
	for want, p := range map[string]rpc.RememberParams{
		"text is empty":    {Text: " \n"},
		"diary, decision":  {Text: "quokka", Kind: "poem"},
		"no memory has":    {Text: "quokka", Supersedes: "zzzzzzzzzzzz"},
		"is no note":       {Text: "quokka", Supersedes: u.only("walrus").ID},
		"needs a subject":  {Text: "quokka", Object: "x"},
		"absolute":         {Text: "quokka", Cwd: "here"},
		"aforesaid resume": {Text: "quokka", Cwd: u.project()},
		"enabled = false":  {Text: "quokka", Cwd: marked("off", "enabled = false")},
		"(held)":           {Text: "quokka", Cwd: marked("broken", "enabled = ")},
	} {
		if _, err := world.Call(u.World, rpc.MemoryRemember, p); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	u.wantNowhere("quokka")
}

func TestTheFileIsTheTruth(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	note := u.note("The walrus sleeps.")
	other := call(u, rpc.MemoryRemember, rpc.RememberParams{Text: "Elsewhere.", Cwd: filepath.Join(u.UserHome, "atlas")})
	u.editFile(note.Path, "walrus", "narwhal")
	u.awaitHits("narwhal", 1)
	u.awaitHits("walrus", 0)

	duplicate := u.write(filepath.Join(filepath.Dir(note.Path), "0 copy.md"), u.fileText(note.Path))
	if hits := u.awaitHits("narwhal", 2); call(u, rpc.MemoryGet, rpc.GetParams{ID: note.ID}).Path != note.Path {
		t.Errorf("the copy took the id: %+v", hits)
	}
	u.must(os.Remove(duplicate))
	moved := filepath.Join(filepath.Dir(other.Path), "Sleeping habits.md")
	u.must(os.Rename(note.Path, moved))
	u.awaitHits("habits", 1)
	if hit := u.awaitHits("narwhal", 1)[0]; hit.ID != note.ID || hit.Project != "atlas" || hit.Path != moved {
		t.Errorf("after the move it is %+v", hit)
	}

	for _, ignored := range []string{".obsidian/a.md", ".trash/a.md", ".a.md", "a.md~", "a.png"} {
		u.write(u.vaultPath(ignored), "A quokka.")
	}
	u.write(u.vaultPath("page.md"), "---\ngenerated_by: aforesaid\n---\nA quokka.")
	plain := u.write(u.vaultPath("Inbox", "plain.md"), "\ufeff# Animals\r\n\r\nA quokka, <private>hunter2</private>.\r\n")
	before := u.fileText(plain)
	u.awaitHits("quokka", 1)
	u.sync()
	if got := u.only("quokka"); got.Text != "# Animals\n\nA quokka, [private]." || u.fileText(plain) != before {
		t.Errorf("a plain file reads as %q", got.Text)
	}

	id, renamed := u.only("quokka").ID, u.vaultPath("Inbox", "renamed.md")
	u.must(os.Rename(plain, renamed))
	if u.sync(); u.only("quokka").ID != id {
		t.Error("a plain file lost its id with its name")
	}

	u.must(u.Stop())
	u.must(os.Remove(renamed))
	u.editFile(moved, "narwhal", "pelican")
	u.write(filepath.Join(filepath.Dir(note.Path), "new.md"), "An ocelot.")
	u.must(u.Start())
	u.awaitHits("quokka", 0)
	if edited, added := u.awaitHits("pelican", 1)[0], u.awaitHits("ocelot", 1)[0]; edited.ID != note.ID || added.Project != "ledger" {
		t.Errorf("after a restart: %+v and %+v", edited, added)
	}
	u.must(os.RemoveAll(filepath.Dir(moved)))
	u.awaitHits("pelican", 0)
}

func TestANoteThatCannotBeReadKeepsItsLastGoodState(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	note := u.note("The walrus sleeps.")
	good := u.fileText(note.Path)
	u.write(note.Path, "---\nid: [oops\n---\nThe narwhal sleeps.")
	for range 2 {
		u.wantIn(strings.Join(u.sync().Warnings, "\n"), note.Path, "front matter")
		u.only("walrus")
		u.restart()
	}
	u.write(note.Path, good)
	if warnings := u.sync().Warnings; len(warnings) > 0 {
		t.Errorf("mended, it warns %q", warnings)
	}
	if runtime.GOOS == "windows" {
		return
	}
	away := filepath.Join(u.UserHome, "unmounted")
	u.must(u.Stop())
	u.must(os.Rename(u.vaultPath(), away))
	u.must(os.Symlink(away+"-not-yet", u.vaultPath()))
	u.must(u.Start())
	u.wantIn(strings.Join(u.sync().Warnings, "\n"), "cannot be reached")
	u.only("walrus")
	u.must(os.Rename(away, away+"-not-yet"))
	u.editFile(note.Path, "walrus", "narwhal")
	u.sync()
	u.only("narwhal")
}

func TestASupersededNoteIsMarkedAndNotInjected(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.claude("s")
	u.must(tr.Append(tr.Exchange("Walrus gateway port? The walrus gateway port!", "The walrus gateway port is unknown. Walrus gateway port.")))
	fact := rpc.RememberParams{Text: "The walrus gateway port is 7001.", Cwd: u.project(), Subject: "Walrus Gateway", Relation: "port", Object: "7001"}
	old := call(u, rpc.MemoryRemember, fact)
	fact.Text, fact.Object, fact.Supersedes = "Since the move to the new cluster in March, the port of the walrus gateway is 7002.", "7002", old.ID[:6]
	newer := call(u, rpc.MemoryRemember, fact)
	u.sync()
	told := func(ask string) string {
		return u.injected(ask) + call(u, rpc.HandoffGet, rpc.HandoffParams{Cwd: u.project()}).Text
	}
	if hits := u.search("walrus gateway port"); len(hits) != 3 || hits[0].ID != newer.ID || hits[0].Note.Supersedes != old.ID {
		t.Errorf("the hits are %+v", hits)
	}
	u.wantIn(u.injected("What is the walrus gateway port?"), "7002")
	if text := told("Which is the walrus gateway port?"); strings.Contains(text, "7001") {
		t.Errorf("it was told:\n%s", text)
	}
	u.wantIn(u.run(0, "show", old.ID), "superseded by "+newer.ID, "7001")
	u.wantIn(u.run(0, "search", "--entity", "walrus  gateway"), newer.ID, "superseded by "+newer.ID)
	if hits := call(u, rpc.MemorySearch, rpc.SearchParams{Entity: "7001"}).Hits; len(hits) != 1 || hits[0].Note.SupersededBy != newer.ID {
		t.Errorf("by object: %+v", hits)
	}
	u.must(os.Remove(newer.Path))
	u.sync()
	u.wantIn(u.injected("Remind me of the walrus gateway port?"), "7001")

	u.must(os.Rename(old.Path, filepath.Join(filepath.Dir(old.Path), "Old port.md")))
	u.write(filepath.Join(filepath.Dir(old.Path), "mine.md"), "---\nsupersedes: \"[[Old port]]\"\n---\nIt has no port now.")
	if u.sync(); strings.Contains(told("So what was the walrus gateway port?"), "7001") {
		t.Error("a link by name retired nothing")
	}
}

func TestASummaryIsFiledOnceHoweverItArrives(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	u.must(u.Configure("save_interval = 2"))
	tr := u.claude("s")
	u.must(tr.Append(exchanges(tr, 1, 2)))
	request := u.event(tr, rpc.EventStop, nil).SaveRequest
	u.event(tr, rpc.EventStop, func(e *rpc.Event) { e.Continued, e.Reply = true, "Diary: fed the pelican." })
	first := u.awaitHits("pelican", 1)[0]
	u.must(tr.Append(tr.User("Stop hook feedback:\n"+request, object{"isMeta": true}), tr.Reply("A quokka first."), tr.Reply("Diary: fed the pelican.")))
	u.sync()
	note := u.only("pelican")
	if note.ID != first.ID || note.Text != "A quokka first.\n\nDiary: fed the pelican." || note.Note.Kind != "diary" || note.SessionID != tr.ID {
		t.Fatalf("the note is %+v", note)
	}
	links := regexp.MustCompile(`\[\[(\w+)(?:#(\^\w+))?\|`).FindAllStringSubmatch(u.fileText(note.Path), -1)
	u.eventually("the links to the index and the session resolve", func() bool {
		u.sync()
		index, _ := os.ReadFile(u.vaultPath("index.md"))
		pages, _ := filepath.Glob(u.vaultPath("*", "*", "sessions", links[1][1]+".md"))
		return len(pages) == 1 && links[0][1] == "index" && strings.Contains(string(index), " "+links[0][2]+"\n")
	})

	u.must(os.Remove(note.Path))
	u.sync()
	u.must(tr.Append(tr.Reply("And a pelican again.")))
	u.restart()
	u.sync()
	u.awaitHits("pelican", 0)
}

func TestForgettingDeletesTheFile(t *testing.T) {
	t.Parallel()
	for name, command := range map[string]func(u *user, tr *world.Transcript) []string{
		"note":     func(u *user, _ *world.Transcript) []string { return []string{"forget", u.only("pelican").ID} },
		"exchange": func(u *user, tr *world.Transcript) []string { return []string{"forget", u.search(marker(1))[0].ID} },
		"session":  func(_ *user, tr *world.Transcript) []string { return []string{"forget", "--session", tr.ID} },
		"project":  func(*user, *world.Transcript) []string { return []string{"project", "purge", "ledger"} },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := withDaemon(t)
			tr, kept := u.summarised("s", "Diary: fed the pelican."), u.note("The walrus sleeps.")
			note := u.only("pelican")
			saved := u.fileText(note.Path)
			broken := u.write(filepath.Join(filepath.Dir(kept.Path), "broken.md"), "---\nquokka")
			u.run(0, append(command(u, tr), "--yes")...)
			u.wantNowhere("pelican")
			for _, path := range []string{kept.Path, broken} {
				if _, err := os.Stat(path); (err != nil) != (name == "project") {
					t.Errorf("%s: %v", path, err)
				}
			}
			u.write(tr.Path, "\n"+u.fileText(tr.Path)) // so that it is read again
			u.sync()
			u.wantNowhere("pelican")

			u.write(note.Path, saved)
			if warnings := strings.Join(u.sync().Warnings, "\n"); !strings.Contains(warnings, "forgotten note") || len(u.search("pelican")) > 0 {
				t.Errorf("a restored copy came back, with the warnings %q", warnings)
			}
		})
	}
}

func TestNotesOutliveTheDatabaseAndAMerge(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.summarised("s", "Diary: fed the pelican.")
	u.editFile(u.only("pelican").Path, "fed", "starved")
	old := u.note("The walrus sleeps.")
	call(u, rpc.MemoryRemember, rpc.RememberParams{Text: "The narwhal wakes.", Supersedes: old.ID})
	u.write(filepath.Join(filepath.Dir(old.Path), "plain.md"), "An ocelot.")
	all := func() (notes []string) {
		u.sync()
		for _, hit := range call(u, rpc.MemorySearch, rpc.SearchParams{Kind: "note"}).Hits {
			notes = append(notes, strings.Join([]string{hit.ID, hit.Project, hit.SessionID, hit.Snippet, hit.Note.SupersededBy, hit.Time.String()}, "|"))
		}
		return slices.Sorted(slices.Values(notes))
	}
	before := all()
	u.wantIn(strings.Join(before, "\n"), "|ledger|"+tr.ID+"|Diary: starved", "|ledger||The narwhal", "|ledger||An ocelot")
	u.must(u.Stop())
	for _, name := range []string{"memory.db", "memory.db-wal", "memory.db-shm", "index", "vault/index.md"} {
		u.must(os.RemoveAll(filepath.Join(u.Home, name)))
	}
	u.must(u.Start())
	if after := all(); !slices.Equal(before, after) {
		t.Errorf("the notes were\n%q\nand are\n%q", before, after)
	}

	atlas := filepath.Join(u.UserHome, "atlas")
	call(u, rpc.MemoryRemember, rpc.RememberParams{Text: "Elsewhere.", Cwd: atlas})
	u.must(os.MkdirAll(u.project(), 0o700))
	call(u, rpc.ProjectMove, rpc.MoveParams{Project: atlas, To: u.project(), Confirm: true})
	u.editFile(old.Path, "walrus", "quokka")
	u.write(filepath.Join(filepath.Dir(old.Path), "later.md"), "A gibbon.")
	if notes := all(); len(notes) != 6 || slices.ContainsFunc(notes, func(note string) bool { return !strings.Contains(note, "|atlas|") }) {
		t.Errorf("after the merge the notes are %q", notes)
	}
}

func TestAnArchiveCarriesNotes(t *testing.T) {
	t.Parallel()
	from, to := withDaemon(t), withDaemon(t)
	tr, old := from.summarised("s", "Diary: fed the pelican."), from.note("The walrus sleeps.")
	newer := call(from, rpc.MemoryRemember, rpc.RememberParams{Text: "The narwhal wakes.", Supersedes: old.ID, Subject: "narwhal"})
	from.write(from.vaultPath("Animals.md"), "An ocelot.")
	file := filepath.Join(from.UserHome, "archive.jsonl")
	from.run(0, "export", file)
	for range 2 {
		to.run(0, "import", file)
	}
	to.sync()
	if got := to.only("walrus"); got.ID != old.ID || got.Note.SupersededBy != newer.ID || got.Project != "ledger" {
		t.Errorf("the note arrived as %+v", got)
	}
	to.wantIn(to.fileText(to.only("animals").Path), "An ocelot.")
	summary := to.only("pelican")
	if summary.SessionID != tr.ID || !strings.HasPrefix(summary.Path, to.Home) {
		t.Errorf("the summary arrived as %+v", summary)
	}
	from.run(0, "forget", "--yes", summary.ID)
	from.run(0, "export", file+"2")
	to.run(0, "import", "--yes", file+"2")
	to.wantNowhere("pelican")
}
