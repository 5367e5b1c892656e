package transcript

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"aforesaid/internal/testenv"
)

const (
	firstSession = "ses_d522e7f0affenPLOe0t7TSPFNc"
	shopSession  = "ses_0000000000000000shop000001"
)

// recordedStore makes a database from testdata/AGENT/VERSION.sql.
func recordedStore(t testing.TB, name string) string {
	file := filepath.Join(t.TempDir(), "a b#", filepath.Dir(name)+".db")
	if err := os.Mkdir(filepath.Dir(file), 0o700); err != nil {
		t.Fatal(err)
	}
	return change(t, file, "PRAGMA journal_mode = WAL; BEGIN;"+string(must(os.ReadFile("testdata/"+name+".sql")))+"COMMIT")
}

func change(t testing.TB, file, script string) string {
	t.Helper()
	db := must(sql.Open("sqlite", file))
	_, err := db.Exec("PRAGMA synchronous = OFF;" + script)
	if err := errors.Join(err, db.Close()); err != nil {
		t.Fatal(err)
	}
	return file
}

func listAll(t testing.TB, file string, since Mark) (ids []string, next Mark) {
	t.Helper()
	sessions, next, err := List(file, since)
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range sessions {
		_, id := SplitPath(s.Path)
		ids = append(ids, id)
	}
	return slices.Sorted(slices.Values(ids)), next
}

func TestRecordedStores(t *testing.T) {
	// Each session has its human messages, the copies among them, and its reports.
	for name, want := range map[string]map[string][3]int{
		"opencode/1.19.5":          {"SPFNc": {5, 0, 0}, "kjy4Q": {0, 0, 1}, "x9q9O": {6, 5, 0}},
		"opencode/2.2.5":           {"00001": {6, 0, 0}, "Gv35f": {0, 0, 1}, "wCcgQ": {6, 5, 0}},
		"opencode/1.19.5-to-2.2.5": {"SPFNc": {8, 0, 0}, "kjy4Q": {0, 0, 1}, "x9q9O": {6, 5, 0}},
		"kilo/7.7.9":               {"B6lez": {2, 0, 0}},
	} {
		agent := filepath.Dir(name)
		check := func(t *testing.T, file string) {
			counts := map[string][3]int{}
			ids, _ := listAll(t, file, Mark{})
			for _, id := range ids {
				got := readAll(t, SessionPath(file, id))
				copies := slices.DeleteFunc(slices.Clone(got.list), func(r *row) bool { return r.Kind != Prompt || !r.Copy })
				counts[id[len(id)-5:]] = [3]int{len(got.texts(Prompt)), len(copies), len(got.texts(Report))}
				equal(t, id, []any{got.last.Agent, got.last.Dir, got.last.Skipped, got.last.Unrecognised}, []any{agent, "/home/dev/shop", 0, false})
				equal(t, "session is its own", got.last.Session == id, !got.last.SubAgent)
				equal(t, "entries after reading twice", got.emitted, got.sync(t, SessionPath(file, id)).emitted)
			}
			equal(t, "counts", counts, want)
		}
		t.Run(name, func(t *testing.T) {
			file := recordedStore(t, name)
			check(t, file)
			equal(t, "files", len(must(os.ReadDir(filepath.Dir(file)))), 1)
		})
		t.Run(name+" whole", func(t *testing.T) {
			check(t, filepath.Join(testenv.Reference(t, "transcripts"), "stores", name, agent+".db"))
		})
	}
}

func TestOpenCodeVersionsReadAlike(t *testing.T) {
	want := []string{
		"prompt Why does the importer fail?", "reply Let me run it.", "tool python3 -c 'import ratesdb' [] (failed)",
		"tool /home/dev/shop/config.py [/home/dev/shop/config.py]", "reply The ratesdb module is missing; install it first.",
		"prompt Raise the retry limit to 5", "tool /home/dev/shop/config.py [/home/dev/shop/config.py]", "reply Retries are now 5.",
	}
	for name, session := range map[string]string{"opencode/1.19.5": firstSession, "opencode/2.2.5": shopSession} {
		got := readAll(t, SessionPath(recordedStore(t, name), session))
		equal(t, name+" error", strings.Contains(got.list[2].Output, "No module named 'ratesdb'"), true)
		equal(t, name+" diff", strings.Contains(got.list[6].Diff, "+RETRIES = 5"), true)
		for _, r := range got.list {
			r.Output = ""
		}
		outline := strings.ReplaceAll(strings.Join(got.outline(), "\n"), " -> ", "")
		equal(t, name, strings.Split(outline, "\n")[:len(want)], want)
		equal(t, name+" has what was injected, or run with !", containsAny(outline, "MARK_", "echo hello"), false)
		equal(t, name+" title and compactions", []any{got.texts(Title), len(got.texts(Compaction))}, []any{[]string{"Done."}, 1})
	}
}

func TestOpenCodeUpgradeKeepsEveryKey(t *testing.T) {
	described := func(script string) (lines []string) {
		for _, e := range readAll(t, SessionPath(change(t, recordedStore(t, "opencode/1.19.5-to-2.2.5"), script), firstSession)).list {
			if e.Kind != Title {
				lines = append(lines, fmt.Sprint(e.Kind, e.Key, e.Exchange, e.Origin, e.Text, e.Output, e.Failed))
			}
		}
		return lines
	}
	both, old := described(""), described("DROP TABLE session_v2")
	equal(t, "with the old tables dropped", described("DROP TABLE session"), both)
	equal(t, "before the upgrade", old, both[:len(old)])
	// Going back to version 1 leaves messages in the old tables alone.
	equal(t, "merged", described("DELETE FROM session_message WHERE seq IN (24, 25)"), both)
}

func TestOpenCodeRowsChangeInPlace(t *testing.T) {
	const lastPrompt, lastReply = "msg_2add23230001e4RHw68lP4ubLA", "msg_2add23307001hlTqKpvkQVm5fy"
	file := recordedStore(t, "opencode/1.19.5")
	path := SessionPath(file, firstSession)
	r := readAll(t, path)
	after := func(script string) (given []string) {
		t.Helper()
		change(t, file, script)
		for _, e := range r.sync(t, path).last.Entries {
			what := map[Kind]string{Reply: "reply", ToolCall: "call", ToolResult: "result", Rewind: "rewind", Restore: "restore"}[e.Kind]
			if e.Failed {
				what = "failed"
			} else if e.Unfinished {
				what = "unfinished"
			}
			given = append(given, strings.TrimSpace(what+" "+e.Text))
		}
		return given
	}
	equal(t, "an old reply", after(`UPDATE part SET data = replace(data, 'Let me run it.', 'I will run it now.')`), []string{"reply I will run it now."})
	equal(t, "a call's arguments arrive", after(`INSERT INTO part VALUES ('prt_z', '`+lastReply+`', '`+firstSession+`', 1, 1,
		'{"type":"tool","tool":"bash","callID":"0","state":{"status":"pending","input":{}}}')`), nil)
	equal(t, "it runs", after(`UPDATE part SET data = json_set(data, '$.state.status', 'running', '$.state.input.command', 'make') WHERE id = 'prt_z'`),
		[]string{"call make", "unfinished"})
	equal(t, "it fails", after(`UPDATE part SET data = json_set(data, '$.state.status', 'error', '$.state.error', 'no rule') WHERE id = 'prt_z'`),
		[]string{"failed no rule"})

	undo := `UPDATE session SET revert = '{"messageID":"` + lastPrompt + `"}';`
	equal(t, "undo", after(undo), []string{"rewind"})
	equal(t, "what is undone", r.last.Entries[0].Exchange, lastPrompt)
	equal(t, "redo", after("UPDATE session SET revert = NULL"), []string{"restore"})
	equal(t, "undo, and go on", after("DELETE FROM message WHERE id >= '"+lastPrompt+"'"), []string{"rewind"})

	for range 2 { // the warning lasts
		after(`UPDATE part SET data = '{"type":"text","te' WHERE data LIKE '%Retries are now 5%'`)
		equal(t, "malformed rows", r.last.Skipped, 1)
	}
	after(`UPDATE message SET data = '{"role":"person"}' WHERE id = 'msg_2add22ea500122w9zXLvaFJtte'`)
	equal(t, "unrecognised", r.sync(t, path).last.Unrecognised, true)

	change(t, file, "DELETE FROM session")
	if _, err := Read(path, r.last.Next); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a deleted session: %v", err)
	}
}

func TestOpenCodeKeepsPartsInATableOfTheirOwn(t *testing.T) {
	file := recordedStore(t, "opencode/2.2.5")
	want := readAll(t, SessionPath(file, shopSession)).outline()
	change(t, file, `INSERT INTO session_part SELECT m.id, session_id, p.key, p.value->>'type', NULL, 1, 1, p.value
		FROM session_message m, json_each(data, '$.content') p; UPDATE session_message SET data = json_replace(data, '$.content', json('[]'))`)
	equal(t, "rows", readAll(t, SessionPath(file, shopSession)).outline(), want)
}

func TestLongOpenCodeSessionComesInChunks(t *testing.T) {
	file := change(t, recordedStore(t, "opencode/2.2.5"), `WITH RECURSIVE n(i) AS (VALUES (1000) UNION ALL SELECT i + 1 FROM n WHERE i < 1039)
		INSERT INTO session_message SELECT 'msg_' || i, '`+shopSession+`', 'user', i, 1798213000000 + i, 1,
		json_object('text', i || printf('%.*c', 100000, 'x')) FROM n`)
	path := SessionPath(file, shopSession)
	if first := must(Read(path, Cursor{})); !first.More || first.Next.Offset > 2*chunkSize {
		t.Errorf("the first read gave %d bytes", first.Next.Offset)
	}
	previous, prompts := "", 0
	for _, e := range readAll(t, path).list {
		equal(t, "a rewind", e.Kind == Rewind, false)
		if e.Kind == Prompt {
			equal(t, "previous", e.Previous, previous)
			previous, prompts = e.Key, prompts+1
		}
	}
	equal(t, "prompts", prompts, 46)
}

func TestListingGivesWhatHasChanged(t *testing.T) {
	file := change(t, recordedStore(t, "opencode/2.2.5"), `WITH RECURSIVE n(i) AS (VALUES (10) UNION ALL SELECT i + 1 FROM n WHERE i < 49)
		INSERT INTO session_v2 (id, project_id, slug, directory, version, time_created, time_updated) SELECT 's' || i, '', '', '/', '', i, i FROM n;
		INSERT OR IGNORE INTO event_sequence SELECT id, 1, NULL FROM session_v2`)
	ids, mark := listAll(t, file, Mark{})
	equal(t, "sessions", len(ids), 43)
	for _, step := range []struct {
		script string
		want   []string
	}{
		{"", nil},
		{"UPDATE event_sequence SET seq = 2 WHERE aggregate_id = 's11'", []string{"s11"}},
		{"INSERT INTO session_message VALUES ('m', 's12', 'user', 1, 1, 1, '{}')", []string{"s12"}},
		{"DELETE FROM session_v2 WHERE id = 's13'; UPDATE event_sequence SET seq = 2 WHERE aggregate_id = 's14'; DELETE FROM event_sequence WHERE aggregate_id = 's13'",
			[]string{"s13", "s14"}},
	} {
		if step.script != "" {
			change(t, file, step.script)
		}
		ids, mark = listAll(t, file, mark)
		equal(t, step.script, ids, step.want)
	}
	ids, mark = listAll(t, change(t, file, "DELETE FROM session_message WHERE id = 'm'; INSERT INTO session_message VALUES ('m', 's20', 'user', 1, 1, 1, '{}');"+
		"UPDATE event_sequence SET seq = 3 WHERE aggregate_id = 's11'"), mark)
	equal(t, "after a row's number was used again", slices.Contains(ids, "s20"), true)
	ids, _ = listAll(t, change(t, file, fmt.Sprintf("CREATE TABLE other AS SELECT zeroblob(%d)", smallDatabase)), mark)
	equal(t, "after a write to a large database that left no sign", len(ids), latestLen)
}

func TestOldSessionOfASmallDatabaseChangesWithNoSign(t *testing.T) {
	file := change(t, recordedStore(t, "opencode/1.19.5"), `WITH RECURSIVE n(i) AS (VALUES (10) UNION ALL SELECT i + 1 FROM n WHERE i < 29)
		INSERT INTO session (id, project_id, slug, directory, title, version, time_created, time_updated) SELECT 's' || i, '', '', '/', '', '', i, 2e12 FROM n`)
	revision := func(since Mark) (int64, Mark) {
		sessions, next, err := List(file, since)
		i := slices.IndexFunc(sessions, func(s Listed) bool { return s.Path == SessionPath(file, firstSession) })
		if err != nil || i < 0 {
			t.Fatalf("the session is not listed: %v", err)
		}
		return sessions[i].Revision, next
	}
	before, mark := revision(Mark{})
	change(t, file, `UPDATE part SET data = replace(data, 'Let me run it.', 'I will run it now.')`)
	for name, since := range map[string]Mark{"while it is followed": mark, "after a restart": {}} {
		after, _ := revision(since)
		equal(t, "has changed "+name, after != before, true)
	}
}

func TestOpenCodeNeedsNoTitleOrUndo(t *testing.T) {
	file := change(t, recordedStore(t, "opencode/1.19.5"), "ALTER TABLE session DROP revert; ALTER TABLE session DROP title")
	equal(t, "prompts", len(readAll(t, SessionPath(file, firstSession)).texts(Prompt)), 5)
}

func TestUnreadableDatabasesSayWhy(t *testing.T) {
	for want, spoil := range map[string]func(file string){
		"not the known ones": func(file string) { change(t, file, "DROP TABLE session") },
		"no such column":     func(file string) { change(t, file, "ALTER TABLE session RENAME time_updated TO updated") },
		"only partly copied": func(file string) { put(t, file, string(must(os.ReadFile(file))[:20000]), os.O_TRUNC) },
		"is damaged":         func(file string) { put(t, file, strings.Repeat("text ", 999), os.O_TRUNC) },
		"half-written":       func(file string) { put(t, file+"-journal", "pages", os.O_TRUNC) },
		"no -shm":            func(file string) { put(t, file+"-wal", "pages", os.O_TRUNC) },
	} {
		file := recordedStore(t, "kilo/7.7.9")
		spoil(file)
		_, _, listErr := List(file, Mark{})
		_, readErr := Read(SessionPath(file, "ses_d52273ddbffe8IoS01p3bB6lez"), Cursor{})
		for _, err := range []error{listErr, readErr} {
			if !strings.Contains(fmt.Sprint(err), want) || errors.Is(err, fs.ErrNotExist) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}
