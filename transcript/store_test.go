package transcript

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// withChats adds a kind of store, {SESSION: [[KEY, PROMPT, REPLY], …]}, and returns a path for one.
func withChats(t *testing.T) string {
	load := func(file string) (chats map[string][][3]string, err error) {
		err = json.Unmarshal(must(os.ReadFile(file)), &chats)
		return chats, err
	}
	before := stores
	t.Cleanup(func() { stores = before })
	stores = append(slices.Clip(stores), store{
		agent: "chats", deletesUndone: true,
		claims: func(path string) bool { return strings.HasSuffix(path, ".chats") },
		list: func(file string, _ any) (sessions []listed, _ any, err error) {
			chats, err := load(file)
			for _, name := range slices.Sorted(maps.Keys(chats)) {
				sessions = append(sessions, listed{id: name})
			}
			return sessions, nil, err
		},
		read: func(c *conversation, s *storedSession) error {
			chats, err := load(s.file)
			if err == nil && chats[s.id] == nil {
				return fs.ErrNotExist
			}
			for _, said := range chats[s.id] {
				c.open(Entry{Kind: Prompt, Key: said[0], Text: said[1]})
				c.reply("", "", said[2])
			}
			return err
		},
	})
	return filepath.Join(t.TempDir(), "a#b.chats")
}

func TestStoreGivesWhatHasChanged(t *testing.T) {
	file := put(t, withChats(t), `{"x/#1": [["a", "hello", "Hi"], ["b", "next", "Half"]], "y": [["a", "other", ""]]}`, os.O_TRUNC)
	sessions, _, err := List(file, Mark{})
	if err != nil || len(sessions) != 2 {
		t.Fatalf("listed %v: %v", sessions, err)
	}
	path := sessions[0].Path
	r := readAll(t, path)
	equal(t, "session", r.last.Session, "x/#1")
	equal(t, "entries after reading twice", r.sync(t, path).emitted, 4)
	if strings.Contains(string(r.last.Next.State), "hello") {
		t.Errorf("the cursor holds conversation text: %s", r.last.Next.State)
	}

	put(t, file, `{"x/#1": [["a", "hel`, os.O_TRUNC)
	if _, err := Read(path, r.last.Next); err == nil {
		t.Error("a half-written file was read")
	}
	put(t, file, `{"x/#1": [["a", "hello", "Hi"], ["b", "next", "Half, and the rest"]]}`, os.O_TRUNC)
	equal(t, "entries after a correction", r.sync(t, path).emitted, 5)
	put(t, file, `{"x/#1": [["a", "hello", "Hi"], ["c", "instead", ""]]}`, os.O_TRUNC)
	equal(t, "rows", r.sync(t, path).outline(),
		[]string{"prompt hello", "reply Hi", "prompt next", "reply Half, and the rest", "prompt instead", "rewind (in b)"})
	if _, err := Read(sessions[1].Path, Cursor{}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a deleted session: %v", err)
	}
}

func TestLongSessionInAStoreComesInChunks(t *testing.T) {
	var chat [][3]string
	for _, key := range strings.Fields("a b c d e f g h") {
		chat = append(chat, [3]string{key, key, strings.Repeat("word ", chunkSize/5)})
	}
	file := put(t, withChats(t), string(must(json.Marshal(map[string]any{"x": chat}))), os.O_TRUNC)
	equal(t, "more after one read", must(Read(SessionPath(file, "x"), Cursor{})).More, true)
	r := readAll(t, SessionPath(file, "x"))
	equal(t, "prompts", r.texts(Prompt), strings.Fields("a b c d e f g h"))
	equal(t, "entries", r.emitted, 16)
}
