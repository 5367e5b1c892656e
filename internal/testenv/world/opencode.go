package world

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	_ "modernc.org/sqlite" // the driver

	"aforesaid/internal/testenv"
)

// OpenCode writes a database the way OpenCode 1 does. Its methods do nothing after an error, which Err keeps.
type OpenCode struct {
	*sql.DB
	Path string
	Err  error
	rows int
}

// OpenCode makes a database in the default place, with the recorded tables and no rows.
func (w *World) OpenCode() *OpenCode {
	o := &OpenCode{Path: filepath.Join(w.UserHome, ".local", "share", "opencode", "opencode.db")}
	recorded, err := os.ReadFile(filepath.Join(testenv.Checkout(), "transcript", "testdata", "opencode", "1.19.5.sql"))
	if o.Err = errors.Join(err, os.MkdirAll(filepath.Dir(o.Path), 0o700)); o.Err != nil {
		return o
	}
	o.Open()
	var tables strings.Builder
	for line := range strings.Lines(string(recorded)) {
		if strings.HasPrefix(line, "CREATE") {
			tables.WriteString(line)
		}
	}
	o.Do("BEGIN;" + tables.String() + "COMMIT")
	return o
}

// Open connects again after Close. A write fails at once if anything is in its way.
func (o *OpenCode) Open() {
	if o.Err == nil {
		o.DB, o.Err = sql.Open("sqlite", o.Path+"?_pragma=journal_mode(wal)&_pragma=synchronous(off)")
		o.SetMaxOpenConns(1)
	}
}

// Do runs SQL.
func (o *OpenCode) Do(statement string, args ...any) {
	if o.Err == nil {
		_, o.Err = o.Exec(statement, args...)
	}
}

// Begin adds a session.
func (o *OpenCode) Begin(session, dir, title string) {
	o.Do("INSERT INTO session (id, project_id, slug, directory, title, version, time_created, time_updated) VALUES (?, '', '', ?, ?, '', ?4, ?4)",
		session, dir, title, time.Now().UnixMilli())
	o.Count(session)
}

// Count notes a change to a session.
func (o *OpenCode) Count(session string) {
	o.Do("INSERT INTO event_sequence VALUES (?, 0, NULL) ON CONFLICT DO UPDATE SET seq = seq + 1", session)
}

// Say adds a message with a text and other parts, and returns its id.
func (o *OpenCode) Say(session, role, text string, parts ...Object) string {
	o.rows++
	id, now := fmt.Sprintf("msg_%022d", o.rows), time.Now().UnixMilli()
	o.Do("SAVEPOINT say")
	o.Do("INSERT INTO message VALUES (?, ?, ?3, ?3, json_object('role', ?4))", id, session, now, role)
	for i, part := range append([]Object{{"type": "text", "text": text}}, parts...) {
		data, err := json.Marshal(part)
		o.Err = errors.Join(o.Err, err)
		o.Do("INSERT INTO part VALUES (?, ?, ?, ?4, ?4, ?5)", fmt.Sprintf("prt_%020d%02d", o.rows, i), id, session, now, string(data))
	}
	o.Count(session)
	o.Do("RELEASE say")
	return id
}

// Command returns the part for a shell command that has ended.
func (o *OpenCode) Command(command, output string, exit int) Object {
	o.rows++
	return Object{"type": "tool", "tool": "bash", "callID": fmt.Sprintf("call_%024d", o.rows), "state": Object{
		"status": "completed", "input": Object{"command": command}, "output": output, "metadata": Object{"exit": exit},
	}}
}
