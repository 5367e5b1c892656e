package e2e

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"aforesaid/transcript"
)

func TestACursorChatThatIsStoredTwiceCountsOnce(t *testing.T) {
	t.Parallel()
	const chat = "0b6f3c1e-52aa-4d0e-9a57-7d1c2f0e8b11"
	inTranscript := func(u *user) {
		u.write(filepath.Join(u.UserHome, ".cursor", "projects", "ledger", "agent-transcripts", chat, chat+".jsonl"),
			`{"role":"user","message":{"content":[{"type":"text","text":"<user_query>\nDiscuss zqtwice\n</user_query>"}]}}`+"\n")
	}
	inDatabase := func(u *user) {
		for _, root := range transcript.Roots(u.UserHome, func(string) string { return "" }) {
			if root.Agent == "cursor" && transcript.HoldsSessions(root.Dir) {
				u.must(os.MkdirAll(filepath.Dir(root.Dir), 0o700))
				db, err := sql.Open("sqlite", root.Dir)
				u.must(err)
				_, err = db.Exec(`CREATE TABLE cursorDiskKV (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB); INSERT INTO cursorDiskKV VALUES
					('composerData:` + chat + `', '{"fullConversationHeadersOnly":[{"bubbleId":"b1"}]}'),
					('bubbleId:` + chat + `:b1', '{"type":1,"text":"Discuss zqtwice"}')`)
				u.must(errors.Join(err, db.Close()))
			}
		}
	}
	for name, order := range map[string][2]func(*user){"transcript first": {inTranscript, inDatabase}, "database first": {inDatabase, inTranscript}} {
		t.Run(name, func(t *testing.T) {
			u := withDaemon(t)
			for _, write := range order {
				write(u)
				u.sync()
				if id := u.only("zqtwice").MessageID; (id == "b1") != (name == "database first") || u.session(chat).HumanMessages != 1 {
					t.Errorf("message %q, in %+v", id, u.sessions())
				}
			}
		})
	}
	t.Run("forgotten before the database is read", func(t *testing.T) {
		u := withDaemon(t)
		inTranscript(u)
		u.sync()
		u.run(0, "forget", u.only("zqtwice").ID, "--yes")
		inDatabase(u)
		u.sync()
		u.wantNoTrace("zqtwice")
	})
	t.Run("both there at the start", func(t *testing.T) {
		u := newUser(t)
		inTranscript(u)
		inDatabase(u)
		u.must(u.Start())
		if u.sync(); u.only("zqtwice").MessageID != "b1" {
			t.Error("the transcript was preferred")
		}
	})
}
