package transcript

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

// rows applies batches the way a store does.
type rows struct {
	last    Batch
	list    []*row
	byKey   map[string]*row
	emitted int
}

type row struct {
	Entry
	Session string
	Output  string
}

// sync reads path to its end from where the last call stopped.
func (r *rows) sync(t testing.TB, path string) *rows {
	t.Helper()
	if r.byKey == nil {
		r.byKey = map[string]*row{}
	}
	for {
		b, err := Read(path, r.last.Next)
		if err != nil {
			t.Fatal(err)
		}
		r.last = b
		r.emitted += len(b.Entries)
		for _, e := range b.Entries {
			if b.Session == "" || e.Key == "" || !utf8.ValidString(e.Text+e.Key+e.Dir+e.Branch+e.Tool+b.Session) {
				t.Fatalf("session %q has a bad entry: %+v", b.Session, e)
			}
			old := r.byKey[b.Session+" "+e.Key]
			switch {
			case e.Kind == ToolResult || e.Kind == DelegatedResult:
				if old != nil {
					old.Output, old.Failed, old.Unfinished = e.Text, e.Failed, e.Unfinished
				}
			case old != nil:
				old.Entry = e
			default:
				r.list = append(r.list, &row{Entry: e, Session: b.Session})
				r.byKey[b.Session+" "+e.Key] = r.list[len(r.list)-1]
			}
		}
		if !b.More {
			return r
		}
	}
}

func readAll(t testing.TB, path string) *rows {
	t.Helper()
	return new(rows).sync(t, path)
}

func (r *rows) texts(kind Kind) []string {
	var texts []string
	for _, e := range r.list {
		if e.Kind == kind {
			texts = append(texts, e.Text)
		}
	}
	return texts
}

// outline gives a line for each row. A row outside the exchange that was opened
// last names its own.
func (r *rows) outline() []string {
	names := map[Kind]string{Prompt: "prompt", Command: "command", Reply: "reply", ToolCall: "tool", Report: "report", Compaction: "compaction", Summary: "summary",
		DelegatedCall: "delegated", Rewind: "rewind", Title: "title", PullRequest: "pull request", Restore: "restore"}
	var lines []string
	open := beforeFirstPrompt
	for _, e := range r.list {
		line := strings.TrimSpace(names[e.Kind] + " " + e.Text)
		switch e.Kind {
		case Prompt, Command:
			open = e.Key
		case ToolCall, DelegatedCall:
			line += fmt.Sprintf(" %v -> %s", e.Files, e.Output)
		}
		if e.Failed {
			line += " (failed)"
		}
		if e.Unfinished {
			line += " (unfinished)"
		}
		if e.Copy {
			line += " (copy)"
		}
		if e.Kind != Report && e.Exchange != open {
			line += " (in " + e.Exchange + ")"
		}
		lines = append(lines, line)
	}
	return lines
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func quote(text string) string { return string(must(json.Marshal(text))) }

func jsonl(lines ...string) string { return strings.Join(lines, "\n") + "\n" }

func put(t testing.TB, path, content string, flag int) string {
	t.Helper()
	f := must(os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flag, 0o600))
	must(f.WriteString(content))
	if err := f.Close(); err != nil {
		t.Fatal(err)
	}
	return path
}

func tempFile(t testing.TB, content string) string {
	t.Helper()
	return put(t, filepath.Join(t.TempDir(), "café 日本.jsonl"), content, os.O_TRUNC)
}

func fixtures(t testing.TB) []string {
	t.Helper()
	var paths []string
	err := filepath.WalkDir("testdata", func(path string, _ fs.DirEntry, err error) error {
		if Candidate(path) && storeOf(path).read == nil {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil || len(paths) == 0 {
		t.Fatalf("no fixtures: %v", err)
	}
	return paths
}

func fixture(t testing.TB, parts ...string) string {
	t.Helper()
next:
	for _, path := range fixtures(t) {
		for _, part := range parts {
			if !strings.Contains(path, part) {
				continue next
			}
		}
		return path
	}
	t.Fatalf("no fixture matches %q", parts)
	return ""
}

type shape struct {
	name         string
	lines        []string
	want         []string
	unrecognised bool
}

// checkShapes reads each shape whole, and again a line at a time.
func checkShapes(t *testing.T, shapes []shape) {
	for _, s := range shapes {
		t.Run(s.name, func(t *testing.T) {
			whole := readAll(t, tempFile(t, jsonl(s.lines...)))
			equal(t, "rows", whole.outline(), s.want)
			equal(t, "unrecognised", whole.last.Unrecognised, s.unrecognised)
			equal(t, "skipped", whole.last.Skipped, 0)
			path, stepped := tempFile(t, ""), new(rows)
			for _, line := range s.lines {
				stepped.sync(t, put(t, path, line+"\n", os.O_APPEND))
				if state := string(stepped.last.Next.State); strings.Contains(state, "hello") {
					t.Fatalf("the cursor holds conversation text: %s", state)
				}
			}
			equal(t, "rows read line by line", stepped.list, whole.list)
		})
	}
}
