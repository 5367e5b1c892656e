package term

import (
	"bufio"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"aforesaid/rpc"
)

func shown(t *testing.T, width int, color bool, draw func(*Screen)) string {
	t.Helper()
	var out strings.Builder
	s := &Screen{Writer: bufio.NewWriter(&out), Width: width, color: color}
	draw(s)
	if err := s.Flush(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestHighlightsSurviveRemovedEscapes(t *testing.T) {
	raw := "\x1b[31mé\x1b[0m \n\t 日本 retry\x1b]0;x\a limit"
	at := strings.Index(raw, "retry")
	draw := func(s *Screen) { s.Snippet("> ", raw, []rpc.Span{{Start: at, End: at + 5}, {Start: 900, End: 901}}) }
	if got, want := shown(t, 80, true, draw), "> é 日本 \x1b[1;33mretry\x1b[0m limit\n"; got != want {
		t.Errorf("terminal: got %q, want %q", got, want)
	}
	if got, want := shown(t, 0, false, draw), "> é 日本 retry limit\n"; got != want {
		t.Errorf("pipe: got %q, want %q", got, want)
	}
}

func TestWrappingCountsColumns(t *testing.T) {
	for text, want := range map[string]string{
		"one two three four":  "one two\nthree four\n",
		"abcdefghijklm":       "abcdefghij\nklm\n",
		"修复了连接池的问题":           "修复了连接\n池的问题\n",
		"if a {\n\tb\n\n}\n":  "if a {\n    b\n\n}\n",
		"e\u0301 234567 90 x": "e\u0301 234567\n90 x\n",
	} {
		if got := shown(t, 10, false, func(s *Screen) { s.Block("", Normal, text) }); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestTableAlignsAndClips(t *testing.T) {
	got := shown(t, 16, false, func(s *Screen) {
		s.Table([][]Cell{
			{{Text: "日本"}, {Text: "1", Right: true}, {Text: "a long title"}},
			{{Text: "a"}, {Text: "22", Right: true}, {Text: "short"}},
		})
	})
	if want := "日本   1  a lon…\na     22  short\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestJSONEscapesControlsAndKeepsTheValue(t *testing.T) {
	const text = "a\x1b\u009b\x7f\u202e<é>"
	got := shown(t, 0, false, func(s *Screen) {
		if err := s.JSON(text); err != nil {
			t.Fatal(err)
		}
	})
	var back string
	if err := json.Unmarshal([]byte(got), &back); err != nil || back != text || got != `"a\u001b\u009b\u007f\u202e<é>"`+"\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestFigures(t *testing.T) {
	now := time.Now()
	for want, got := range map[string]string{
		"just now":           Age(now.Add(time.Minute), now),
		"1 minute ago":       Age(now.Add(-90*time.Second), now),
		"3 days ago":         Age(now.Add(-80*time.Hour), now),
		"3 months ago":       Age(now.Add(-100*24*time.Hour), now),
		"undated":            Age(time.Time{}, now),
		"1,234,567 memories": Count(1234567, "memory"),
		"1.0 MB":             Size(999_999),
		"…/c/d":              ClipStart("/a/b/c/d", 5),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestCallsNamesToolsWithoutTheirServers(t *testing.T) {
	parts := []rpc.Part{{Role: "tool", Tool: "mcp__browser__click", Outcome: "failed"}, {Role: "tool", Tool: "Edit", Changed: []string{"/a/b.go"}}}
	if got, want := Calls(rpc.Memory{Parts: parts}), "2 tool calls (Edit, click), 1 failed; changed b.go"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
