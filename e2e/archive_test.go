package e2e

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	_ "modernc.org/sqlite" // the driver

	"aforesaid/internal/memory/archive"
	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

func (u *user) export() (path string) {
	u.t.Helper()
	return printed[rpc.ExportResult](u, 0, "export", filepath.Join(u.t.TempDir(), "archive.jsonl")).Path
}

func (u *user) imports(path string, flags ...string) rpc.ImportResult {
	u.t.Helper()
	return printed[rpc.ImportResult](u, 0, append([]string{"import", path}, flags...)...)
}

// records returns the lines of an archive between its header and its trailer.
func (u *user) records(path string) []string {
	u.t.Helper()
	content, err := os.ReadFile(path)
	u.must(err)
	lines := strings.Split(strings.TrimSpace(string(content)), "\n")
	return lines[1 : len(lines)-1]
}

func (u *user) wantRecords(want []string) {
	u.t.Helper()
	got := u.records(u.export())
	for _, line := range want {
		if !slices.Contains(got, line) {
			u.t.Errorf("this record is gone or changed: %s", line)
		}
	}
	for _, line := range got {
		if !slices.Contains(want, line) {
			u.t.Errorf("this record is new: %s", line)
		}
	}
}

// answerSave has the session asked for a summary, and give one.
func (u *user) answerSave(tr *world.Transcript, summary string) {
	u.t.Helper()
	request := u.tell(rpc.Event{Name: rpc.EventStop, Cwd: tr.Cwd, Settings: map[string]string{"save_interval": "1"}}, tr).SaveRequest
	u.must(tr.Append(tr.User("Stop hook feedback:\n"+request, object{"isMeta": true}), tr.Reply(summary)))
}

// tellTurn reports an exchange by hooks alone.
func (u *user) tellTurn(tr *world.Transcript, prompt string) {
	u.t.Helper()
	for _, event := range []rpc.Event{{Name: rpc.EventPrompt, Prompt: prompt}, {Name: rpc.EventStop, Reply: "Done."}} {
		event.ID, event.Time, event.Agent, event.SessionID, event.Cwd = event.Name+prompt, time.Now(), tr.Agent(), tr.ID, tr.Cwd
		call(u, rpc.HookEvent, event)
	}
}

// furnishedWords lead to what furnish stores, and furnishedGone to what it forgets or withholds.
var (
	furnishedWords = []string{"quokka", "zqcommand", "zqfailure", "zqedited", "zqforked", "zqcodex", "zqdocument", "zqhandoff", "zqsummary", "zqnote", "zqglobal", "zqhooked", "池塘"}
	furnishedGone  = []string{"zqerased", "zqpurged", "zqpaused", "zqignored"}
)

// furnish gives a home something of all that a home can hold.
func (u *user) furnish() (transcripts []*world.Transcript) {
	u.t.Helper()
	dir := u.folder("ledger", true)
	u.write("ledger/.aforesaid.toml", "workspace = 'acme'\n[capture]\nignore_paths = ['private/**']\n")
	teacher, tr := u.teach("teacher", dir), u.claude("work")
	u.must(tr.Append(tr.Prompt("Mend the 池塘 <b>\"parser\"</b>\u2028\\ \x1b[0m"), tr.Command("make zqcommand", "ok"), tr.FailedCommand("make test", "zqfailure"),
		tr.Command("cat private/a.txt", "zqignored"), tr.Edit(filepath.Join(dir, "zqedited.go"), "x"), tr.Reply("Mended.")))
	u.answerSave(tr, "Diary: the zqsummary parser is mended.")
	u.tell(rpc.Event{Name: rpc.EventSessionStart, Cwd: dir, Source: "compact"}, tr)
	u.tell(rpc.Event{Name: rpc.EventSessionEnd, Cwd: dir}, tr)
	fork, codex := u.fork(tr, "fork"), u.Transcript(world.Codex, "codex", u.folder("shop", true))
	purged, paused := u.Transcript(world.Claude, "purged", u.folder("gone", true)), u.claude("paused")
	u.must(fork.Append(fork.Exchange("Discuss zqforked", "Done.")))
	u.must(codex.Append(codex.Exchange("Discuss zqcodex", "Done."), codex.Exchange("Discuss zqerased", "Done.")))
	u.must(purged.Append(purged.Exchange("Discuss zqpurged", "Done.")))
	call(u, rpc.CapturePause, rpc.PauseParams{SessionID: paused.ID})
	u.say(paused, "Discuss zqpaused")
	u.run(0, "ingest", u.write("ledger/plan.md", "# One\n\nzqdocument "+strings.Repeat("Some filler prose. ", 250)))
	call(u, rpc.HandoffPut, rpc.HandoffPutParams{Cwd: dir, Text: "Go on with the zqhandoff work."})
	u.tellTurn(&world.Transcript{ID: "hooks-only", Cwd: dir}, "Discuss zqhooked")
	outdated := u.note("Releases are cut on Fridays.")
	call(u, rpc.MemoryRemember, rpc.RememberParams{Cwd: dir, Text: "The zqnote says Mondays.", Kind: "decision", Supersedes: outdated.ID})
	call(u, rpc.MemoryRemember, rpc.RememberParams{Text: "The zqglobal note is in no project."})
	u.sync()
	if !u.recallsIn(dir) {
		u.t.Fatal("nothing is recalled")
	}
	call(u, rpc.MemoryMute, rpc.MuteParams{ID: u.only("zqcodex").ID})
	call(u, rpc.MemoryForget, rpc.ForgetParams{Query: "zqerased", Confirm: true})
	call(u, rpc.ProjectPurge, rpc.PurgeParams{Project: "gone", Confirm: true})
	u.sync()
	return []*world.Transcript{teacher, tr, fork, codex, purged, paused}
}

// adopt gives u a copy of another user's transcript.
func (u *user) adopt(from *user, tr *world.Transcript) *world.Transcript {
	u.t.Helper()
	copied := *tr
	copied.Path = u.write(u.UserHome+strings.TrimPrefix(tr.Path, from.UserHome), from.contentOf(tr))
	return &copied
}

func TestAnArchiveRestoresEverythingOnce(t *testing.T) {
	t.Parallel()
	old, u := withDaemon(t), withDaemon(t)
	transcripts := old.furnish()
	path := old.export()
	if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the archive is %v (%v)", info.Mode(), err)
	}

	preview := u.imports(path, "--dry-run")
	u.wantRecords(nil)
	done := u.imports(path)
	if preview.Done || !done.Done || done.Added != preview.Added || done.Present+done.LeftOut+done.Erased > 0 {
		t.Errorf("the preview is %+v, and the result %+v", preview, done)
	}
	for _, kind := range archive.Types() {
		if done.Records[kind] == 0 && kind != "sender" && kind != "stamp" { // which only remotes have
			t.Errorf("furnish stores no %s", kind)
		}
	}
	u.wantKept(furnishedWords...)
	u.wantRecords(old.records(path))
	got, want := u.sessions(), old.sessions()
	for i := range want {
		want[i].Resume = nil // only the machine that has the transcript can resume
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("the sessions are\n%+v, want\n%+v", got, want)
	}
	for _, command := range [][]string{{"usage"}, {"project", "list"}} {
		if got, want := u.run(0, append(command, "--json")...), old.run(0, append(command, "--json")...); got != want {
			t.Errorf("%v prints\n%s, want\n%s", command, got, want)
		}
	}

	for _, again := range []*user{u, old} {
		if result := again.imports(path); result.Present != done.Added || result.Added+result.LeftOut+result.Erased > 0 {
			t.Errorf("importing what is there: %+v", result)
		}
		again.wantRecords(old.records(path))
	}
	for _, tr := range transcripts {
		u.adopt(old, tr)
	}
	if got, want := u.sync(), old.sync(); got.Sessions != want.Sessions || got.Exchanges != want.Exchanges || got.Observations != want.Observations {
		t.Errorf("with the transcripts too there is %+v, want %+v", got, want)
	}
	u.wantNoTrace(furnishedGone...)
	// The ledger came too, so the session that has asked is not told twice.
	if u.recallsIn(old.project()) || !u.recallsIn(old.project()) {
		t.Error("want silence for the first session, and recall for a new one")
	}
}

// rowCounts stops the daemon, and counts the rows of each table.
func (u *user) rowCounts() map[string]int {
	u.t.Helper()
	counts := map[string]int{}
	for table := range strings.FieldsSeq(u.queryDatabase("SELECT group_concat(name, ' ') FROM sqlite_schema WHERE type = 'table'")) {
		n, err := strconv.Atoi(u.queryDatabase("SELECT count(*) FROM " + table))
		u.must(err)
		counts[table] = n
	}
	return counts
}

// queryDatabase stops the daemon, and returns a query's one value.
func (u *user) queryDatabase(query string) (value string) {
	u.t.Helper()
	u.must(u.Stop())
	db, err := sql.Open("sqlite", filepath.Join(u.Home, "memory.db"))
	u.must(err)
	defer db.Close()
	u.must(db.QueryRow(query).Scan(&value))
	return value
}

// A new table fails this until archives carry it and furnish fills it, or it is listed here.
func TestAnArchiveCarriesEveryTable(t *testing.T) {
	t.Parallel()
	local := []string{"sqlite_sequence", "meta", "files", "changes", "chunks", "contexts", "turns", "doomed_files", "deleted_notes", "uncorrected", "embedders", "vectors"}
	local = append(local, "remotes", "machines", "written", "segments", "holdings", "stamps", "exchange_stamps", "removed", "travelling_purges")
	old, u := withDaemon(t), withDaemon(t)
	old.furnish()
	u.imports(old.export())
	got := u.rowCounts()
	for table, want := range old.rowCounts() {
		if !slices.Contains(local, table) && (want == 0 || got[table] != want) {
			t.Errorf("%s had %d rows, and after an import has %d", table, want, got[table])
		}
	}
}

func TestImportMergesAndMapsPaths(t *testing.T) {
	t.Parallel()
	old, u := withDaemon(t), withDaemon(t)
	tr := old.teach("shared", old.folder("ledger", true))
	old.must(tr.Append(tr.Prompt("Discuss zqunfinished"), tr.Edit(filepath.Join(tr.Cwd, "store.go"), "x")))
	old.run(0, "ingest", old.write("ledger/plan.md", "zqplan"))
	early := old.export()
	old.must(tr.Append(tr.Reply("It is zqfinished."), tr.Exchange("Discuss zqlater", "Done.")))
	late := old.export()
	old.must(os.RemoveAll(old.project()))

	dir := u.folder("code/ledger", true)
	u.say(u.Transcript(world.Claude, "own", dir), "Discuss zqown")
	mapping := "--map=" + old.UserHome + "=~/code"
	u.wantIn(u.run(0, "import", early, "--dry-run"), "lacks the folder of 1 project", old.project(), "--map")
	u.wantIn(u.run(1, "import", early, "--map="+old.UserHome+"x=~/code"), "nothing was imported", old.project())
	u.imports(early, mapping)
	if result := u.imports(late, mapping); result.Added != 1 || len(result.MissingRoots) > 0 {
		t.Errorf("%+v", result)
	}
	u.imports(early, mapping)
	u.wantKept("zqown", "zqlater")
	if m := u.only("zqfinished"); m.ID != old.only("zqunfinished").ID || !slices.Equal(m.Files, []string{filepath.Join(dir, "store.go")}) {
		t.Errorf("%+v", m)
	}
	if !u.recallsIn(dir) || u.only("zqplan").Path != filepath.Join(dir, "plan.md") {
		t.Errorf("the paths are not mapped: %+v", u.only("zqplan"))
	}

	// The transcripts go on naming the old folder.
	u.say(u.adopt(old, tr), "Discuss zqresumed")
	u.run(0, "ingest", u.write("code/ledger/plan.md", "zqplan, revised"))
	u.sync()
	u.wantIn(u.only("zqplan").Text, "revised")
	if list := u.projects(); len(list) != 1 || list[0].Root != dir || list[0].Sessions != 2 || list[0].Exchanges != 35 {
		t.Errorf("%+v", list)
	}
	u.run(2, "import", late, "--map", "nowhere")
	u.wantIn(u.run(1, "import", late, "--map", "relative=/x"), "absolute")
}

func TestErasuresTravelWithAnArchiveAndOutlastOne(t *testing.T) {
	t.Parallel()
	for name, erase := range map[string]func(tr *world.Transcript) []string{
		"memory":  func(*world.Transcript) []string { return []string{"forget", "--query", "zqsecret zqoutput"} },
		"session": func(tr *world.Transcript) []string { return []string{"forget", "--session", tr.ID} },
		"project": func(*world.Transcript) []string { return []string{"project", "purge", "ledger"} },
	} {
		t.Run(name, func(t *testing.T) {
			a, b := withDaemon(t), withDaemon(t)
			a.folder("ledger", true)
			tr := a.claude("a")
			a.must(tr.Append(tr.Prompt("Why does the zqsecret importer drop rows?"), tr.Command("make", "zqoutput"), tr.Reply("No key."), exchanges(tr, 1, 1)))
			a.say(a.Transcript(world.Claude, "bystander", a.folder("shop", true)), "Discuss zqbystander")
			b.imports(a.export())
			// Only b has this checkpoint and summary, so no tombstone of a's names them.
			b.answerSave(b.adopt(a, tr), "Diary: mended the zqsecret importer.")
			b.sync()
			if hits := b.search("zqsecret"); len(hits) != 3 {
				t.Fatalf("want the exchange, its checkpoint and a note: %+v", hits)
			}
			a.run(0, append(erase(tr), "--yes")...)

			if result := a.imports(b.export()); result.LeftOut < 3 || result.Added > 0 {
				t.Errorf("%+v", result)
			}
			a.wantNoTrace("zqsecret", "zqoutput")

			after := a.export()
			b.wantIn(b.run(1, "import", after), "Would erase", "zqsecret", "--yes")
			b.wantKept("zqsecret")
			b.wantIn(b.run(0, "import", after, "--yes"), "Erased")
			b.wantNoTrace("zqsecret", "zqoutput")
			b.fork(b.adopt(a, tr), "fork")
			b.sync()
			b.wantNoTrace("zqsecret", "zqoutput")
			b.wantKept("zqbystander")
		})
	}
}

func TestAnArchiveOfHooksMeetsTheirTranscript(t *testing.T) {
	t.Parallel()
	hooked, transcribed := withDaemon(t), withDaemon(t)
	tr := transcribed.claude("s")
	for _, prompt := range []string{"Discuss zqkept", "Discuss zqsecret"} {
		hooked.tellTurn(tr, prompt)
		transcribed.say(tr, prompt)
	}
	if result := transcribed.imports(hooked.export()); result.Added > 0 || result.Present != 2 {
		t.Errorf("%+v", result)
	}
	hooked.run(0, "forget", "--query", "zqsecret", "--yes")
	hooked.imports(transcribed.export())
	transcribed.imports(hooked.export(), "--yes")
	for _, u := range []*user{hooked, transcribed} {
		u.wantKept("zqkept")
		u.wantNoTrace("zqsecret")
	}
}

// rewrite passes an archive's text through change, and gives it a sound trailer.
func (u *user) rewrite(path string, change *strings.Replacer) string {
	u.t.Helper()
	content, err := os.ReadFile(path)
	u.must(err)
	_, _, err = archive.WriteFile(path, "", func(put func(archive.Record) error) error {
		_, err := archive.Read(bytes.NewReader(content), func(r archive.Record, _ int) error {
			line, err := json.Marshal(r)
			u.must(err)
			u.must(json.Unmarshal([]byte(change.Replace(string(line))), r))
			return put(r)
		})
		return err
	})
	u.must(err)
	return path
}

func TestImportObeysTheRulesHere(t *testing.T) {
	t.Parallel()
	old, u := withDaemon(t), withDaemon(t)
	dir := old.folder("open", true)
	tr := old.Transcript(world.Claude, "open", dir)
	old.must(tr.Append(tr.Prompt("Use TOKENHERE for ticket ACME-4471 of zqkept"), tr.FailedCommand("cat private/zqfilename.txt", "zqcontent"),
		tr.Edit(filepath.Join(dir, "private", "zqedited.md"), "x"), tr.Command("env", "zqpublic TOKENHERE"), tr.Reply("Done.")))
	old.tell(rpc.Event{Name: rpc.EventSessionEnd, Cwd: dir}, tr)
	old.write("open/plan.md", "zqplan TOKENHERE")
	old.write("open/private/diary.md", "zqdiary")
	old.run(0, "ingest", dir)
	for _, name := range []string{"open", "off", "excluded", "paused"} {
		call(old, rpc.HandoffPut, rpc.HandoffPutParams{Cwd: old.folder(name, true), Text: "zq" + name + " TOKENHERE"})
		old.say(old.Transcript(world.Claude, "in "+name, old.folder(name, true)), "Discuss zq"+name)
		u.folder(name, true)
	}
	// As an archive from a version that knew no such token would have it.
	token := strings.Repeat("7Kp2Xw9R", 5)[:36]
	path, mapping := old.rewrite(old.export(), strings.NewReplacer("TOKENHERE", "ghp_"+token)), "--map="+old.UserHome+"=~"

	marker := u.write("open/.aforesaid.toml", "[capture\n")
	u.wantIn(u.run(1, "import", path, mapping), "nothing was imported", marker)
	u.write(marker, "[capture]\nignore_paths = ['private/**']\n")
	u.run(0, "pause")
	u.wantIn(u.run(1, "import", path, mapping), "nothing was imported", "resume")
	u.run(0, "resume")
	u.wantNoTrace("zqkept")

	u.write("off/.aforesaid.toml", "enabled = false")
	u.must(u.Configure("exclude = ['~/excluded']\nredact_patterns = ['ACME-\\d+']\n"))
	u.run(0, "pause", "--project", "~/paused")
	preview := u.imports(path, mapping, "--dry-run")
	// Two memories in each of three projects, the diary, and the checkpoint that quotes ignored calls.
	if result := u.imports(path, mapping); result.LeftOut != 8 || preview.LeftOut != 8 {
		t.Errorf("the preview is %+v, and the result %+v", preview, result)
	}
	u.wantKept("zqkept", "zqpublic", "zqplan", "zqopen")
	u.wantNoTrace(token, "ACME-4471", "zqfilename", "zqcontent", "zqedited", "zqdiary", "zqoff", "zqexcluded", "zqpaused")
}

func TestABadArchiveChangesNothingAndSaysWhy(t *testing.T) {
	t.Parallel()
	old, u := withDaemon(t), withDaemon(t)
	tr := old.teach("a", old.folder("ledger", true))
	u.imports(old.export())
	before := u.records(u.export())
	old.run(0, "forget", "--query", "quokka", "--yes")
	old.must(tr.Append(exchanges(tr, 31, 600))) // more than one step of an import
	content, err := os.ReadFile(old.export())
	u.must(err)
	text := string(content)
	for cause, bad := range map[string]string{
		"cut short":         text[:len(text)-20],
		"no trailer":        text[:strings.LastIndex(text, `{"type":"trailer"`)],
		"checksum":          strings.Replace(text, marker(600), "edited", 1),
		"upgrade aforesaid": strings.Replace(text, fmt.Sprintf(`"version":%d`, archive.Version), `"version":99`, 1),
		"aforesaid ingest":  old.contentOf(tr),
	} {
		u.wantIn(u.run(1, "import", u.write("bad.jsonl", bad), "--yes"), "nothing was imported", "bad.jsonl, line ", cause)
	}
	u.wantIn(u.run(1, "import", "absent.jsonl"), "absent.jsonl")
	u.wantIn(u.run(1, "import", u.UserHome), "not a regular file")
	u.wantRecords(before)

	if result := u.imports(u.write("notepad.jsonl", "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")), "--yes"); result.Added != 570 || result.Erased != 1 {
		t.Errorf("%+v", result)
	}
}

func TestExportReplacesOnlyAnArchiveOutsideTheHome(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.teach("a", u.folder("ledger", true))
	before := u.contentOf(tr)
	u.wantIn(u.run(1, "export", tr.Path), "not an archive")
	u.wantIn(u.run(1, "export", filepath.Join(u.Home, "logs", "copy.jsonl")), "inside aforesaid's home")
	u.wantIn(u.run(1, "export", "absent/copy.jsonl"), "folder that exists")
	u.wantIn(u.run(1, "export", "ledger"), "not a regular file")
	for range 2 {
		u.wantIn(u.run(0, "export", "copy.jsonl"), "31 memories, from 1 session")
	}
	if u.contentOf(tr) != before {
		t.Error("the transcript was changed")
	}
}

func TestAnArchiveIsOneStateOfEightWritingSessions(t *testing.T) {
	t.Parallel()
	old, u := withDaemon(t), withDaemon(t)
	var path string
	writers, before, after := old.amidWriters(slices.Repeat([]string{old.folder("ledger", true)}, 8), func() { path = old.export() })
	u.imports(path)
	for i, w := range writers {
		if stored := u.storedOf(w); len(stored) < before[i] || len(stored) > after[i]+1 || !slices.Equal(stored, span(0, len(stored))) {
			t.Errorf("session %d has %v, but the export ran from %d to %d", i, stored, before[i], after[i])
		}
	}
}

func TestAnImportThatIsKilledIsFinishedByAnother(t *testing.T) {
	t.Parallel()
	old, u := withDaemon(t), withDaemon(t)
	old.bulk()
	path := old.export()
	running := u.Spawn("import", path)
	for !running.Exited() && call(u, rpc.Status, rpc.Empty{}).Exchanges == 0 {
		time.Sleep(time.Millisecond)
	}
	u.must(u.Kill())
	running.Wait()
	u.must(u.Start())
	u.imports(path)
	u.wantRecords(old.records(path))
	u.wantKept(marker(1), marker(600))
}
