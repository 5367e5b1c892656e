package transcript

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// The fixtures are invented, in the shapes that public samples have.
func exportFixture(agent string) string {
	return string(must(os.ReadFile(filepath.Join("testdata", "exports", agent, "conversations.json"))))
}

// zipped takes names and contents in turn.
func zipped(files ...string) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for ; len(files) > 0; files = files[2:] {
		must(io.WriteString(must(archive.Create(files[0])), files[1]))
	}
	must(0, archive.Close())
	return out.String()
}

// exportOutline starts each session with its agent. It leaves out what only matters after an earlier export.
func exportOutline(t *testing.T, name, content string) (lines []string, err error) {
	sessions, _, err := List(put(t, filepath.Join(t.TempDir(), name), content, os.O_TRUNC), Mark{})
	for _, session := range sessions {
		r := readAll(t, session.Path)
		lines = append(append(lines, fmt.Sprint(r.last.Agent, " skipping ", r.last.Skipped)), r.outline()...)
	}
	return slices.DeleteFunc(lines, func(line string) bool { return line == "restore" }), err
}

func TestExports(t *testing.T) {
	for agent, want := range map[string][]string{
		"chatgpt": {
			"chatgpt skipping 0",
			"prompt Which queue suits a small shop?", "reply Use Postgres, as in the café.", "title Choosing a queue",
			"prompt How many brokers?", "reply Three.", "rewind",
			"prompt Divide 1 by 2", "reply A half.", "rewind",
			"prompt Divide 1 by 0", "tool input: print(1 / 0) [] -> ZeroDivisionError (failed)", "reply That cannot be done.",
			"chatgpt skipping 0",
			"prompt [attachment]", "reply It is a wiring diagram.", "title Diagram",
		},
		"claude-web": {
			"claude-web skipping 0",
			"prompt Plan the bakup", "reply Do you mean a backup?", "rewind",
			"prompt Plan the backup of the café's ledger", "tool query: pg_dump schedule [] -> Run it from cron.",
			"reply Let me look.\n\nDump it nightly.\n\n0 3 * * * pg_dump ledger", "title Nightly backups",
			"prompt [attachment]", "reply The dump worked.",
			"claude-web skipping 0",
			"prompt Name the shop", "reply Corner Ledger.", "prompt Thanks",
			"claude-web skipping 0",
		},
	} {
		list := exportFixture(agent)
		for name, content := range map[string]string{
			"conversations.json":     list,
			"conversations (1).json": "\ufeff" + strings.ReplaceAll(list, "\n", "\r\n"),
			"data #2.ZIP":            zipped("user.json", "{}", "__MACOSX/._conversations.json", "\x00", "export/conversations.json", list),
			"shards.zip":             zipped("conversations-000.json", "[]", "conversations-001.json", list, "conversations-002.json", list),
			"portal.zip":             zipped("Activity/Files__1.zip", "not read", "Activity/Conversations__1.zip", zipped("conversations-000.json", list)),
		} {
			equal(t, agent+" "+name, must(exportOutline(t, name, content)), want)
		}
	}
}

func TestWrongExportsAreRefused(t *testing.T) {
	list := exportFixture("chatgpt")
	whole := zipped("conversations.json", list)
	checksum := strings.LastIndex(whole, "PK\x01\x02") + 16

	var huge bytes.Buffer
	archive := zip.NewWriter(&huge)
	must(archive.CreateRaw(&zip.FileHeader{Name: "conversations.json", UncompressedSize64: maxUnpacked + 1}))
	must(0, archive.Close())

	for _, wrong := range [][3]string{
		{"a.zip", whole[:len(whole)/2], "cut short or is not a zip"},
		{"a.zip", "", "cut short or is not a zip"},
		{"a.zip", whole[:checksum] + "1234" + whole[checksum+4:], "conversations.json is cut short or damaged (zip: checksum error)"},
		{"a.zip", zipped("photo.jpg", "x"), "has no conversations.json"},
		{"a.zip", zipped("conversations.json", `{"chats":[]}`), "conversations.json is not a list of ChatGPT's or Claude.ai's"},
		{"a.zip", huge.String(), "over 16 GB"},
		{"conversations.json", list[:len(list)-40], "it is cut short or damaged"},
		{"conversations.json", list[:len(list)-2], "it is cut short or damaged"},
		{"conversations.json", list + list, "more follows the list"},
		{"conversations.json", `[{"name":"x"}]`, "it is not a list of"},
		{"conversations.json", "<html>", "it is not a list of"},
	} {
		if _, err := exportOutline(t, wrong[0], wrong[1]); err == nil || !strings.Contains(err.Error(), wrong[2]) {
			t.Errorf("got %v, want %q", err, wrong[2])
		}
	}
}

func TestOddConversations(t *testing.T) {
	node := func(key, parent, role string) string {
		return fmt.Sprintf(`%q:{"parent":%q,"message":{"author":{"role":%q},"content":{"content_type":"text","parts":[%[1]q]}}}`, key, parent, role)
	}
	nodes := []string{node("a", "", "user"), node("b", "lost", "user"), node("c", "b", "assistant"), node("x", "y", "assistant"), node("y", "x", "assistant")}
	got := must(exportOutline(t, "conversations.json", `[{"id":"1","current_node":"x","mapping":{`+strings.Join(nodes, ",")+`}},null,{"id":"2","mapping":null}]`))
	equal(t, "rows", got, []string{"chatgpt skipping 0", "prompt a", "prompt b", "reply c", " skipping 1", "chatgpt skipping 0"})
}

func TestUnknownSenderInAnExportIsReported(t *testing.T) {
	for agent, sender := range map[string]string{"chatgpt": `"user"`, "claude-web": `"human"`} {
		for renamed, want := range map[string]bool{sender: false, `"person"`: true} {
			file := put(t, filepath.Join(t.TempDir(), "conversations.json"), strings.ReplaceAll(exportFixture(agent), sender, renamed), os.O_TRUNC)
			sessions, _, _ := List(file, Mark{})
			equal(t, agent+renamed, readAll(t, sessions[0].Path).last.Unrecognised, want)
		}
	}
}

func TestExportIsReadInAnyOrder(t *testing.T) {
	file := put(t, filepath.Join(t.TempDir(), "a.zip"), zipped("conversations-0.json", exportFixture("chatgpt"), "conversations-1.json", exportFixture("claude-web")), os.O_TRUNC)
	sessions, mark, _ := List(file, Mark{})
	for _, want := range [][2]int{{3, 2}, {1, 1}, {0, 4}, {0, 4}, {2, 3}} {
		equal(t, "prompts", len(readAll(t, sessions[want[0]].Path).texts(Prompt)), want[1])
	}
	if again, _, err := List(file, mark); len(again) > 0 || err != nil {
		t.Errorf("an unchanged export gave %v, %v", again, err)
	}
	if _, err := Read(SessionPath(file, "gone"), Cursor{}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a conversation that is not there: %v", err)
	}
}

func TestExportsWithFewFields(t *testing.T) {
	for agent, list := range map[string]string{
		"chatgpt": `[{"id":"c","mapping":{"a":{"message":{"author":{"role":"user"},"content":{"parts":["hello"]}}},
			"b":{"parent":"a","message":{"author":{"role":"assistant"},"content":{"parts":["Hi"]}}}}}]`,
		"claude-web": `[{"uuid":"c","chat_messages":[{"sender":"human","text":"hello"},{"sender":"assistant","text":"Hi"}]}]`,
	} {
		equal(t, agent, must(exportOutline(t, "conversations.json", list)), []string{agent + " skipping 0", "prompt hello", "reply Hi"})
	}
}

func TestPromptsThatShareOnlyAnIDAreNoCopies(t *testing.T) {
	origin := func(text string) string {
		list := `[{"uuid":"c","chat_messages":[{"uuid":"1","sender":"human","text":"` + text + `"}]}]`
		return readAll(t, SessionPath(put(t, filepath.Join(t.TempDir(), "conversations.json"), list, os.O_TRUNC), "c")).list[0].Origin
	}
	first := origin("hello")
	equal(t, "shared with a copy, and with another", []bool{first == origin("hello"), first == origin("bye")}, []bool{true, false})
}
