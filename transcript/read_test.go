package transcript

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"aforesaid/internal/base/disk"
)

func TestRoots(t *testing.T) {
	env := map[string]string{"CODEX_HOME": "~/cx"}
	roots := Roots("h", func(name string) string { return env[name] })
	for _, want := range []Root{{"claude", "h/.claude/projects"}, {"codex", "h/cx/sessions"}, {"codex", "h/cx/archived_sessions"}} {
		equal(t, want.Dir, slices.Contains(roots, Root{want.Agent, filepath.FromSlash(want.Dir)}), true)
	}
	env["CLAUDE_CONFIG_DIR"] = "cl"
	equal(t, "first root", Roots("h", func(name string) string { return env[name] })[0], Root{"claude", filepath.Join("cl", "projects")})
	for path, want := range map[string]bool{"a/b.jsonl": true, "a/b.meta.json": false, "a/._b.jsonl": false, "a/subagents/w/journal.jsonl": false} {
		equal(t, path, Candidate(path), want)
	}
}

func TestEachAgentsFolder(t *testing.T) {
	for variable, want := range map[string][3]string{
		"GEMINI_CLI_HOME":             {"gemini", "h/.gemini/tmp", "x/.gemini/tmp"},
		"QWEN_HOME":                   {"qwen", "h/.qwen/projects", "x/projects"},
		"QWEN_RUNTIME_DIR":            {"qwen", "h/.qwen/projects", "x/projects"},
		"COPILOT_HOME":                {"copilot", "h/.copilot/session-state", "x/session-state"},
		"CURSOR_DATA_DIR":             {"cursor", "h/.cursor/projects", "x/projects"},
		"PI_CODING_AGENT_DIR":         {"pi", "h/.pi/agent/sessions", "x/sessions"},
		"PI_CODING_AGENT_SESSION_DIR": {"pi", "h/.pi/agent/sessions", "x"},
	} {
		for i, env := range []map[string]string{nil, {variable: "x"}} {
			roots := Roots("h", func(name string) string { return env[name] })
			equal(t, variable+" "+want[i+1], slices.Contains(roots, Root{want[0], filepath.FromSlash(want[i+1])}), true)
		}
	}
}

func TestCandidatesLeaveOutOtherFiles(t *testing.T) {
	const session = "/c/session-state/a0a2fa52-ec6c-4f52-bca2-ec56fdab3728/"
	for path, want := range map[string]bool{
		"/x/rollout.jsonl.zst": true, "/x/rollout.jsonl.zst.tmp": false, "/x/backup.tar.zst": false,
		"/.gemini/tmp/p/chats/session-2025-10-01T09-00-1a2b3c4d.json": true, "/.gemini/tmp/p/chats/id/sub.jsonl": true,
		"/.gemini/tmp/p/logs.json": false, "/.gemini/tmp/p/logs/session-1.jsonl": false, "/x/session-settings.json": false,
		"/.qwen/projects/p/chats/a.jsonl": true, "/.qwen/projects/p/chats/a.ledger.jsonl": false, "/.qwen/projects/p/workflows/w/journal.jsonl": false,
		session + "events.jsonl": true, session + "files/data.jsonl": false,
		"/.cursor/projects/p/agent-transcripts/a/a.jsonl": true, "/.cursor/projects/p/agent-tools/a.jsonl": false,
	} {
		equal(t, path, Candidate(filepath.FromSlash(path)), want)
	}
}

func TestFilesAreReadAgainByBetterReaders(t *testing.T) {
	path := tempFile(t, jsonl(piHeader, piSays("user", 1, "hello")))
	current := readAll(t, path).last.Next
	earlier := func(change func(*state)) Cursor {
		s, _ := decodeState(current)
		s.Readers--
		change(&s)
		return Cursor{Offset: current.Offset, State: must(json.Marshal(s))}
	}
	for name, c := range map[string]struct {
		from     Cursor
		outdated bool
	}{
		"current":    {current, false},
		"understood": {earlier(func(*state) {}), true},
		"unclaimed":  {earlier(func(s *state) { s.Agent, s.Unclaimed = "", true }), true},
		"bad lines":  {earlier(func(s *state) { s.Agent, s.Skipped = "", 2 }), true},
		"drifted":    {earlier(func(s *state) { s.Thread.Missed = true }), true},
	} {
		b := must(Read(path, c.from))
		for _, e := range b.Entries {
			equal(t, name+" again", e.Again, name == "understood")
		}
		equal(t, name, []bool{c.from.Outdated(), len(b.Entries) == 1, b.Next.Outdated()}, []bool{c.outdated, c.outdated, false})
	}
	unknown := readAll(t, tempFile(t, jsonl(`{"text":"hello"}`))).last
	equal(t, "still unknown", []bool{unknown.Unrecognised, unknown.Next.Outdated(), Cursor{}.Outdated()}, []bool{true, false, false})
}

func TestNotAFile(t *testing.T) {
	if _, err := Read(filepath.Join(t.TempDir(), "gone"), Cursor{}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
	if _, err := Read(t.TempDir(), Cursor{}); err == nil {
		t.Error("a directory was read")
	}
}

func utf16(order unicode.Endianness, bom unicode.BOMPolicy, text string) string {
	return must(unicode.UTF16(order, bom).NewEncoder().String(text))
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	// In UTF-16, the bytes of ਊĀਊ hold a newline out of alignment.
	clean := jsonl(user("<command-name>/ਊĀਊ</command-name>"), assistant("💴"), user("b"))
	want := readAll(t, tempFile(t, clean)).list
	equal(t, "rows", len(want), 3)
	for name, content := range map[string]string{
		"BOM and CRLF":       "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR alone":           strings.ReplaceAll(clean, "\n", "\r"),
		"LF, then CR":        strings.Replace(strings.ReplaceAll(clean, "\n", "\r\r"), "\r", "\n", 1),
		"blank lines":        "\n" + strings.ReplaceAll(clean, "\n", "\n \n"),
		"no newline":         strings.TrimSpace(clean),
		"NUL padding":        strings.ReplaceAll(clean, "\n", "\x00\x00\x00"),
		"UTF-16LE":           utf16(unicode.LittleEndian, unicode.UseBOM, clean),
		"UTF-16BE":           utf16(unicode.BigEndian, unicode.UseBOM, clean),
		"UTF-16, no newline": utf16(unicode.LittleEndian, unicode.UseBOM, strings.TrimSpace(clean)),
	} {
		whole, path, stepped := readAll(t, tempFile(t, content)), tempFile(t, ""), new(rows)
		for i := range len(content) {
			stepped.sync(t, put(t, path, content[i:i+1], os.O_APPEND))
		}
		equal(t, name, whole.list, want)
		equal(t, name+", byte by byte", stepped.list, want)
		equal(t, name+", skipped", whole.last.Skipped+stepped.last.Skipped, 0)
	}
	equal(t, "invalid UTF-8", readAll(t, tempFile(t, strings.Replace(user("a?b"), "?", "\xff", 1))).texts(Prompt), []string{"a\uFFFDb"})
}

func TestUTF16WithoutAMarkIsRefusedUnlessPartlyRead(t *testing.T) {
	for stored, order := range map[int]unicode.Endianness{1: unicode.LittleEndian, 2: unicode.BigEndian} {
		first := utf16(order, unicode.IgnoreBOM, jsonl(user("a")))
		path := tempFile(t, first+utf16(order, unicode.IgnoreBOM, jsonl(user("b"))))
		if _, err := Read(path, Cursor{}); !errors.Is(err, disk.ErrZeroBytes) {
			t.Errorf("got %v", err)
		}
		// The first release read such files, and its cursors name the encoding.
		src := must(openSource(path))
		defer src.file.Close()
		saved := fmt.Appendf(nil, `{"v":2,"readers":1,"offset":%d,"file":%d,"encoding":%d,"agent":"claude","parser":{}}`, len(first), src.identity(), stored)
		rest := &rows{last: Batch{Next: Cursor{int64(len(first)), saved}}}
		equal(t, "prompts", rest.sync(t, path).texts(Prompt), []string{"a", "b"})
	}
}

func numbered(word string, from, to int) string {
	var b strings.Builder
	for n := from; n < to; n++ {
		b.WriteString(jsonl(user(fmt.Sprint(word, n), fmt.Sprintf(`"uuid":"%s%d"`, word, n)), assistant("ok")))
	}
	return b.String()
}

func TestAppendAndRewrite(t *testing.T) {
	path := tempFile(t, numbered("a", 0, 5))
	got := readAll(t, path).sync(t, put(t, path, numbered("a", 5, 10), os.O_APPEND)).sync(t, path)
	equal(t, "entries emitted", got.emitted, 20)

	expect := func(what string, prompts int) {
		t.Helper()
		equal(t, what, len(got.sync(t, path).texts(Prompt)), prompts)
	}
	put(t, path, numbered("b", 0, 2), os.O_TRUNC)
	expect("shorter", 12)
	put(t, path, numbered("c", 0, 30), os.O_TRUNC)
	expect("longer", 42)
	put(t, path, strings.ReplaceAll(numbered("c", 0, 30), "c15", "d15"), os.O_TRUNC)
	if err := os.Chtimes(path, time.Time{}, time.Now().Add(time.Hour)); err != nil {
		t.Fatal(err)
	}
	expect("same length", 43)
	if err := os.Rename(put(t, path+".new", strings.ReplaceAll(numbered("c", 0, 31), "c15", "e15"), 0), path); err != nil {
		t.Fatal(err)
	}
	expect("replaced", 45)
	got.last.Next.State = []byte("damaged")
	expect("damaged cursor", 45)
}

func TestBadLinesCostOnlyThemselves(t *testing.T) {
	long := strings.Repeat("word ", chunkSize/2) + "end"
	path := tempFile(t, jsonl(user("before"), `{"type":"user","mess`, `{"a":`+strings.Repeat("[", 8<<20)+"}", user(long))+`{"pad":"`)
	got, megabyte := readAll(t, path), strings.Repeat("x", 1<<20)
	for range 70 {
		put(t, path, megabyte, os.O_APPEND)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got.sync(t, path)
	got.sync(t, put(t, path, megabyte+jsonl(`"}`, user("after")), os.O_APPEND))
	runtime.ReadMemStats(&after)
	if n := after.TotalAlloc - before.TotalAlloc; n > MaxLine/2 {
		t.Errorf("skipping allocated %d bytes", n)
	}
	for _, r := range []*rows{got, readAll(t, path)} {
		equal(t, "prompts", slices.Equal(r.texts(Prompt), []string{"before", long, "after"}), true)
		equal(t, "skipped", r.last.Skipped, 3)
	}
}

// checkCuts writes content in pieces, reading after each, and expects what one
// reading of the whole gives.
func checkCuts(t *testing.T, path, content string, cuts []int) {
	t.Helper()
	got, done := readAll(t, put(t, path, "", os.O_TRUNC)), 0
	for _, cut := range append(cuts, len(content)) {
		got.sync(t, put(t, path, content[done:cut], os.O_APPEND))
		done = cut
	}
	want := readAll(t, path)
	equal(t, path+" outline", got.outline(), want.outline())
	equal(t, path+" rows", got.list, want.list)
	equal(t, path+" entries emitted", got.emitted, want.emitted)
	got.last.Entries, want.last.Entries, got.last.Next.State, want.last.Next.State = nil, nil, nil, nil
	equal(t, path+" batch", got.last, want.last)
}

func TestCutAtAnyByte(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, path := range fixtures(t) {
		content := string(must(os.ReadFile(path)))
		var cuts []int
		for i := range len(content) {
			if random.IntN(500) == 0 || content[i] == '\n' && random.IntN(2) == 0 {
				cuts = append(cuts, i)
			}
		}
		checkCuts(t, filepath.Join(t.TempDir(), filepath.Base(path)), content, cuts)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(jsonl(user("a", `"version":"2.0.1"`), enqueue("b"), remove, toolUse("1", "Bash", `{"command":"ls"}`), userBlocks(resultBlock("1", "x")), assistant("r", side)), 90)
	f.Add(jsonl(header, userItem("a"), userEvent("a"), functionCall("1", "shell", `{"command":["ls"]}`), functionOutput("1", "x"), agentItem("r")), 120)
	for _, shapes := range [][]shape{geminiShapes, qwenShapes, copilotShapes, cursorShapes, piShapes} {
		for _, s := range shapes {
			f.Add(jsonl(s.lines...), 100)
		}
	}
	f.Add(geminiOldDocument("hello"), 40)
	f.Add(compress(jsonl(header, userEvent("a"))), 20)
	f.Add(utf16(unicode.BigEndian, unicode.UseBOM, jsonl(user("a"))), 7)
	path := filepath.Join(f.TempDir(), "fuzz.jsonl")
	f.Fuzz(func(t *testing.T, content string, cut int) {
		cut = min(max(cut, 0), len(content))
		for _, part := range []string{content[:cut], content} {
			if _, err := Read(put(t, path, part, os.O_TRUNC), Cursor{}); err != nil && (isZstd([]byte(part[:signatureLen])) || errors.Is(err, disk.ErrZeroBytes)) {
				return // a damaged compressed file is refused, and so is UTF-16 without a mark
			}
		}
		got := readAll(t, put(t, path, content[:cut], os.O_TRUNC)).sync(t, put(t, path, content[cut:], os.O_APPEND))
		// A record that is read before its newline may be spoilt by what follows.
		if want := readAll(t, path); want.last.Skipped == 0 && got.last.Skipped == 0 && got.last.Next.Offset == want.last.Next.Offset {
			equal(t, "rows", got.list, want.list)
		}
	})
}

func TestTimesAsPeopleSpellThem(t *testing.T) {
	for _, text := range []string{"2026-01-01 01:00:00.000Z", "2026-01-01T02:00:00.000+0100"} {
		equal(t, text, object{{"at", quote(text)}}.time("at"), time.Date(2026, 1, 1, 1, 0, 0, 0, time.UTC))
	}
}

func TestUTF16LinesEndedByCRAloneAreReported(t *testing.T) {
	equal(t, "unrecognised", readAll(t, tempFile(t, utf16(unicode.LittleEndian, unicode.UseBOM, user("a")+"\r"+assistant("b")+"\r"))).last.Unrecognised, true)
}
