package transcript

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
)

// A cursor comes back from a database, which may be damaged or another version's.
func FuzzCursor(f *testing.F) {
	contents := []string{
		jsonl(user("a", `"version":"2.0.1"`), enqueue("b"), remove, toolUse("1", "Bash", `{"command":"ls"}`), userBlocks(resultBlock("1", "x")), assistant("r")),
		jsonl(header, userItem("a"), userEvent("a"), functionCall("1", "shell", `{"command":["ls"]}`), functionOutput("1", "x"), agentItem("r")),
	}
	for _, shapes := range [][]shape{geminiShapes, qwenShapes, copilotShapes, cursorShapes, piShapes} {
		contents = append(contents, jsonl(shapes[0].lines...))
	}
	var paths []string
	var saved []Cursor
	for i, content := range contents {
		path := put(f, filepath.Join(f.TempDir(), "fuzz.jsonl"), content[:len(content)*2/3], os.O_TRUNC)
		cursor := readAll(f, path).last.Next
		paths, saved = append(paths, put(f, path, content[len(content)*2/3:], os.O_APPEND)), append(saved, cursor)
		f.Add(uint8(i), cursor.Offset, cursor.State)
	}
	f.Fuzz(func(t *testing.T, which uint8, offset int64, raw []byte) {
		i := int(which) % len(paths)
		from := Cursor{Offset: offset, State: raw}
		from.Outdated()
		// Each run has files of its own, and a saved input must still name them.
		if s, ok := decodeState(from); ok {
			own, _ := decodeState(saved[i])
			s.Identity = own.Identity
			from.State = must(json.Marshal(&s))
		}
		got := (&rows{last: Batch{Next: from}}).sync(t, paths[i])
		if got.last.Next.Offset != int64(len(contents[i])) {
			t.Errorf("stopped at %d of %d bytes", got.last.Next.Offset, len(contents[i]))
		}
		if before := got.emitted; got.sync(t, paths[i]).emitted != before {
			t.Error("an unchanged file gave more entries")
		}
	})
}
