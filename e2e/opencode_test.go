package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

// openCode makes a database with one session, "ses_a".
func (u *user) openCode() *world.OpenCode {
	o := u.OpenCode()
	u.t.Cleanup(func() { u.must(o.Err); u.must(o.Close()) })
	o.Begin("ses_a", u.folder("ledger", true), "New session - 2026-01-01")
	return o
}

func (u *user) found(word string) {
	u.t.Helper()
	u.eventually(word+" is found", func() bool { return len(u.search(word)) == 1 })
}

func (u *user) warnings() string { return strings.Join(u.sync().Warnings, "\n") }

// No step waits for a sync: the daemon must notice each change by itself.
func TestOpenCodeIsFollowedLive(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	u.sync()
	o := u.openCode()
	o.Say("ses_a", "user", "Rotate zqfirst, with password=hunter2hunter2Xy")
	reply := o.Say("ses_a", "assistant", "", o.Command("make zqtarget", "no rule", 2))
	u.found("zqtarget")
	u.wantIn(u.run(0, "show", u.only("zqfirst").ID), "failed")
	u.wantNoTrace("hunter2hunter2Xy")

	o.Do("UPDATE part SET data = json_set(data, '$.text', 'It is zqfinished.') WHERE message_id = ? AND data->>'type' = 'text'", reply)
	u.found("zqfinished")
	o.Do("UPDATE session SET title = 'Key rotation'")
	o.Count("ses_a")
	u.eventually("it has its title", func() bool { return u.session("ses_a").Title == "Key rotation" })

	second := o.Say("ses_a", "user", "Try zqsecond")
	u.found("zqsecond")
	for _, revert := range []any{`{"messageID":"` + second + `"}`, nil} {
		o.Do("UPDATE session SET revert = ?", revert)
		o.Count("ses_a")
		u.eventually(fmt.Sprint("it follows ", revert), func() bool { return u.only("zqsecond").Undone == (revert != nil) })
	}

	// The client exits, which removes the log, and starts again.
	u.sync()
	u.must(o.Close())
	o.Open()
	o.Do("DELETE FROM message WHERE id = ?", second)
	o.Say("ses_a", "user", "Try zqinstead")
	u.found("zqinstead")
	if !u.only("zqsecond").Undone || u.only("zqfirst").Undone || u.session("ses_a").HumanMessages != 3 {
		t.Errorf("after a revert: %+v", u.session("ses_a"))
	}

	o.Do("DELETE FROM session; DELETE FROM event_sequence")
	u.eventually("it has no source", func() bool { return u.session("ses_a").SourceMissing })
	u.wantKept("zqfirst")
}

func TestOpenCodeIsNeitherHeldUpNorTouched(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	o := u.openCode()
	o.Do("CREATE TABLE credential AS SELECT 'zqcredential' AS value")
	for n := range 300 { // none of these writes would wait for a lock
		o.Say("ses_a", "user", "Rename "+marker(n))
		if n%30 == 0 {
			u.sync()
		}
	}
	o.Do("BEGIN IMMEDIATE")
	o.Say("ses_a", "user", "Rename zquncommitted")
	if warnings := u.warnings(); warnings != "" || u.session("ses_a").HumanMessages != 300 {
		t.Errorf("beside a writer: %+v\n%s", u.session("ses_a"), warnings)
	}
	o.Do("ROLLBACK")
	u.must(u.Stop())
	o.Say("ses_a", "user", "Rename zqwhiledown")

	// A copy of the three files is what a client leaves when it is killed.
	killed := map[string]string{}
	for _, suffix := range []string{"", "-wal", "-shm"} {
		content, err := os.ReadFile(o.Path + suffix)
		u.must(err)
		killed[u.write(filepath.Join(u.UserHome, "killed", "opencode.db"+suffix), string(content))] = string(content)
	}
	u.must(o.Close())
	u.must(os.Rename(o.Path, o.Path+".aside"))
	u.must(u.Start())
	u.run(0, "ingest", filepath.Join(u.UserHome, "killed"))
	u.wantKept("zqwhiledown")
	for path, before := range killed {
		if after, err := os.ReadFile(path); string(after) != before {
			t.Errorf("%s has changed: %v", path, err)
		}
	}

	u.must(os.Rename(o.Path+".aside", o.Path))
	u.sync()
	if files, err := os.ReadDir(filepath.Dir(o.Path)); len(files) != 1 || u.session("ses_a").HumanMessages != 301 {
		t.Errorf("beside the closed database: %v, %v; %+v", files, err, u.session("ses_a"))
	}
	u.wantNoTrace("zqcredential", "zquncommitted")
}

func TestUnreadableOpenCodeWarnsAndCatchesUp(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	o := u.openCode()
	for n, step := range []struct{ spoil, warning, mend string }{
		{"ALTER TABLE session RENAME TO other", "a newer aforesaid may read it", "ALTER TABLE other RENAME TO session"},
		{"PRAGMA locking_mode = EXCLUSIVE; UPDATE session SET cost = 1", "locked", "PRAGMA locking_mode = NORMAL; UPDATE session SET cost = 2"},
	} {
		u.must(u.Stop())
		o.Say("ses_a", "user", "Rename "+marker(n))
		o.Do(step.spoil)
		u.must(u.Start())
		u.wantIn(u.warnings(), "opencode.db", step.warning)
		o.Do(step.mend)
		u.found(marker(n))
		if warnings := u.warnings(); warnings != "" || u.session("ses_a").HumanMessages != n+1 {
			t.Errorf("once mended: %+v\n%s", u.session("ses_a"), warnings)
		}
	}
}

func TestWhatIsKeptOutOfOpenCodeStaysOut(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	o := u.openCode()
	private := u.folder("private", true)
	u.write(filepath.Join(private, ".aforesaid.toml"), "enabled = false\n")
	o.Begin("ses_private", private, "About zqprivate")
	o.Say("ses_private", "user", "Discuss zqprivate")
	o.Say("ses_a", "user", "Discuss zqerased")
	o.Do("UPDATE session SET title = 'About zqerased' WHERE id = 'ses_a'")
	o.Say("ses_a", "user", "Discuss zqbefore")
	u.sync()
	u.run(0, "forget", u.only("zqerased").ID, "--yes")
	u.run(0, "pause")
	o.Say("ses_a", "user", "Discuss zqpaused")
	u.run(0, "resume")
	o.Say("ses_a", "user", "Discuss zqafter")

	// Every row changes, and a fork copies them all.
	o.Do("UPDATE part SET data = json_set(data, '$.text', (data->>'text') || ' again')")
	u.sync()
	o.Do("UPDATE part SET data = replace(data, ' again', '')")
	o.Begin("ses_fork", u.project(), "Fork")
	o.Do(`INSERT INTO message SELECT id || 'f', 'ses_fork', time_created, time_updated, data FROM message WHERE session_id = 'ses_a';
		INSERT INTO part SELECT id || 'f', message_id || 'f', 'ses_fork', 1, 1, data FROM part WHERE session_id = 'ses_a'`)
	u.restart()
	u.sync()
	u.only("zqbefore")
	u.only("zqafter")
	u.wantNoTrace("zqerased", "zqpaused", "zqprivate", "ses_private")
}

func TestAHookFindsItsSessionInTheDatabase(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	turn := func(session, prompt string) {
		for _, event := range []rpc.Event{{Name: rpc.EventPrompt, Prompt: prompt}, {Name: rpc.EventStop, Reply: "Done."}} {
			event.Agent, event.SessionID, event.Cwd = "opencode", session, u.project()
			call(u, rpc.HookEvent, event)
		}
		u.sync()
	}
	o := u.openCode()
	id := o.Say("ses_a", "user", "Discuss zqstored")
	turn("ses_a", "Discuss zqstored")
	if got := u.only("zqstored").MessageID; got != id {
		t.Errorf("the message is %q, want %q", got, id)
	}

	turn("ses_late", "Discuss zqlate")
	u.only("zqlate")
	o.Begin("ses_late", u.project(), "Late")
	id = o.Say("ses_late", "user", "Discuss zqlate")
	u.sync()
	if got := u.only("zqlate").MessageID; got != id {
		t.Errorf("what the hooks built was not replaced: %q, want %q", got, id)
	}
}
