package transcript

import (
	"fmt"
	"testing"
)

// Claude Code can write the end of a quick first turn before its beginning.
func TestRecordsWrittenAheadOfTheFirstAreNoRewind(t *testing.T) {
	link := func(uuid, parent string) string {
		return fmt.Sprintf(`"isSidechain":false,"uuid":%q,"parentUuid":%q`, uuid, parent)
	}
	lines := []string{
		`{"type":"system","subtype":"stop_hook_summary",` + link("summary", "reply") + `}`,
		`{"type":"system","subtype":"turn_duration",` + link("end", "summary") + `}`,
		`{"type":"attachment","attachment":{"type":"hook_success"},"uuid":"root","parentUuid":null}`,
		user("Rename the mailer.", link("first", "root")),
		assistant("Renamed.", link("reply", "first")),
		user("Commit it.", link("second", "end")),
	}
	equal(t, "rewinds", len(readAll(t, tempFile(t, jsonl(lines...))).texts(Rewind)), 0)
	lines = append(lines, user("Rename the logger instead.", link("third", "root")))
	equal(t, "rewinds after going back to the start", len(readAll(t, tempFile(t, jsonl(lines...))).texts(Rewind)), 2)
}
