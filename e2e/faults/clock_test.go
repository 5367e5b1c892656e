package faults

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"aforesaid/internal/delivery"
	"aforesaid/internal/launch"
	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

// No test sets a clock. Each leaves behind the times that a wrong one would have.

func year(n int) time.Time { return time.Date(n, 6, 1, 0, 0, 0, 0, time.UTC) }

func TestFilesAndRecordsFromAWrongClock(t *testing.T) {
	t.Parallel()
	v := newVictim(t)
	live := v.history("ledger", 1, 40)[0]
	v.must(v.Start())
	for _, n := range []int{1971, 2199} {
		tr := v.session("ledger", fmt.Sprint(n))
		tr.Clock = year(n)
		// The file grows while its time stands still, or goes back.
		for i, written := range []time.Time{year(n), year(n), time.Unix(0, 0)} {
			name := word(vocabulary + n + i)
			v.must(tr.Append(tr.Exchange("Discuss "+name, "Done.")))
			v.must(os.Chtimes(tr.Path, written, written))
			v.eventually("the append is found", func() bool { return v.finds(name) })
		}
	}
	v.wantOutput("sessions", 0, "ledger")
	if text := call(v, rpc.HandoffGet, rpc.HandoffParams{Cwd: live.Cwd}).Text; !strings.Contains(text, "Explain") || strings.Contains(text, "2199") {
		t.Errorf("a session from the future is handed over for ever:\n%s", text)
	}
	v.wantAsClean()
}

// turnClockBack moves the times that the record keeps of the user's commands ahead.
func (v *victim) turnClockBack(by time.Duration) {
	v.t.Helper()
	v.must(v.Stop())
	db, err := sql.Open("sqlite", v.path("memory.db"))
	v.must(err)
	_, err = db.Exec(fmt.Sprintf(`UPDATE pauses SET since = since + %d, until = iif(until, until + %[1]d, 0);
		UPDATE projects SET purged_at = purged_at + %[1]d WHERE purged_at; UPDATE purges SET time = time + %[1]d`, by.Milliseconds()))
	v.must(err)
	v.must(db.Close())
	v.must(v.Start())
}

func TestPausesAndPurgesWhenTheClockGoesBack(t *testing.T) {
	t.Parallel()
	v := newVictim(t)
	tr := v.history("ledger", 1, 1)[0]
	say := func(name string, kept bool) {
		t.Helper()
		tr.Clock = time.Now()
		v.must(tr.Append(tr.Exchange("Discuss the "+name, "Done.")))
		if v.sync(); v.finds(name) != kept {
			t.Fatalf("%s: kept should be %v", name, kept)
		}
	}
	v.must(v.Start())
	v.wantOutput("project purge ledger --yes", 0)
	v.turnClockBack(365 * 24 * time.Hour)
	say("quokka", true)
	call(v, rpc.CapturePause, rpc.PauseParams{})
	v.turnClockBack(time.Hour)
	say("wombat", false)
	call(v, rpc.CaptureResume, rpc.PauseParams{})
	say("numbat", true)
	if v.sync().Exchanges != 2 {
		t.Error("what was purged or paused is back")
	}
}

func TestHooksFromAWrongClock(t *testing.T) {
	t.Parallel()
	v := newVictim(t)
	v.history("ledger", 1, 40)
	v.must(launch.EnableOnDemand(v.Home, v.CLI))
	var spooled []*world.Transcript
	for _, at := range []time.Time{year(1971), year(2199)} {
		tr := v.session("ledger", at.String())
		tr.Path = filepath.Join(v.UserHome, "elsewhere", tr.ID+".jsonl")
		v.talk(tr, 1)
		event, _ := json.Marshal(rpc.Event{Name: rpc.EventStop, Agent: "claude", SessionID: tr.ID, TranscriptPath: tr.Path, Cwd: tr.Cwd, Time: at, Deadline: at, Passive: true})
		v.must(delivery.Spool(v.Home).Put(tr.ID, at, event))
		spooled = append(spooled, tr)
	}
	// The last start on demand seems to lie ahead.
	v.must(world.WriteFile(v.path("run", "demanded"), nil))
	v.must(os.Chtimes(v.path("run", "demanded"), year(2199), year(2199)))
	v.eventually("a hook starts the daemon", func() bool {
		v.RunHook("claude", world.Object{"hook_event_name": "SessionEnd", "cwd": v.UserHome})
		return v.status().PID != 0
	})
	if status := v.sync(); status.Exchanges != 42 || status.Delivery.Dropped.Count > 0 {
		t.Fatalf("%+v", status)
	}

	// A hook whose time seems to be up loses its answer, and not the save.
	tr := spooled[0]
	v.talk(tr, 20)
	stop := rpc.Event{Name: rpc.EventStop, Agent: "claude", SessionID: tr.ID, TranscriptPath: tr.Path, Cwd: tr.Cwd, Deadline: year(1971)}
	late := call(v, rpc.HookEvent, stop)
	if stop.Deadline = year(2199); late.SaveRequest != "" || call(v, rpc.HookEvent, stop).SaveRequest == "" {
		t.Errorf("the save was not kept for a hook that listens: %+v", late)
	}
}
