package e2e

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	_ "modernc.org/sqlite"

	"aforesaid/internal/testenv/world"
	"aforesaid/internal/text/ownoutput"
	"aforesaid/rpc"
)

// converse ends each of the numbered exchanges with a Stop, and checks which of
// those ask for a save.
func (u *user) converse(tr *world.Transcript, first, last int, want ...int) error {
	u.t.Helper()
	var asked []int
	for n := first; n <= last; n++ {
		u.must(tr.Append(exchanges(tr, n, n)))
		if a := u.stop(tr, false); a.asksToSave() {
			asked = append(asked, n)
		} else if a != (answer{}) {
			u.t.Fatalf("Stop printed %+v", a)
		}
	}
	if !slices.Equal(asked, want) {
		return fmt.Errorf("asked to save after messages %v, want %v", asked, want)
	}
	return nil
}

func TestSaveModeDecidesWhetherToAsk(t *testing.T) {
	for mode, want := range map[string][]int{"ask": {15, 30, 45}, "quiet": nil, "off": nil} {
		t.Run(mode, func(t *testing.T) {
			inTime(t, func(u *user) error {
				u.must(u.Configure(fmt.Sprintf("save_mode = %q\n", mode)))
				tr := u.claude("a")
				err := u.converse(tr, 1, 45, want...)
				u.wantHumans(tr, 45)
				return err
			})
		})
	}
}

func TestHookEnvironmentOverridesSettingsForThatCall(t *testing.T) {
	inTime(t, func(u *user) error {
		u.must(u.Configure("save_reason = \"Write it in the wiki.\"\n"))
		tr := u.Transcript(world.Codex, "a", u.project())
		u.must(tr.Append(exchanges(tr, 1, 2)))
		u.sync()
		ordinary := u.Env
		u.Env = append(slices.Clip(ordinary), "AFORESAID_SAVE_INTERVAL=2")
		if got, want := u.stop(tr, false).Reason, ownoutput.SavePrefix+" Write it in the wiki."; got != want {
			return fmt.Errorf("the reason is %q, want %q", got, want)
		}
		u.Env = ordinary
		return u.converse(tr, 3, 6)
	})
}

func TestOneMessageAsksOnceAcrossRepeatsAndRestarts(t *testing.T) {
	inTime(t, func(u *user) error {
		tr := u.claude("a")
		u.must(tr.Append(exchanges(tr, 1, 15)))
		u.sync()
		for range 10 {
			if a := u.stop(tr, true); a != (answer{}) {
				t.Fatalf("answered %+v while stop_hook_active", a)
			}
		}
		asked := 0
		for i := range 10 {
			if i == 5 {
				u.restart()
			}
			if u.stop(tr, false).asksToSave() {
				asked++
			}
		}
		switch {
		case asked > 1:
			t.Fatalf("asked %d times", asked)
		case asked == 0:
			return fmt.Errorf("never asked")
		}
		return nil
	})
}

func TestRacingStopsAskOnce(t *testing.T) {
	u := withDaemon(t)
	tr := u.claude("a")
	u.must(tr.Append(exchanges(tr, 1, 15)))
	event := rpc.Event{Name: rpc.EventStop, Agent: "claude", SessionID: tr.ID, TranscriptPath: tr.Path, Cwd: tr.Cwd}
	var asked atomic.Int32
	u.eventually("a save is asked for", func() bool {
		var racers sync.WaitGroup
		for range 8 {
			racers.Go(func() {
				if result, err := world.Call(u.World, rpc.HookEvent, event); err == nil && result.SaveRequest != "" {
					asked.Add(1)
				}
			})
		}
		racers.Wait()
		return asked.Load() > 0
	})
	if n := asked.Load(); n != 1 {
		t.Errorf("asked %d times", n)
	}
}

func TestSaveStaysDueWhileTheDatabaseCannotBeWritten(t *testing.T) {
	inTime(t, func(u *user) error {
		tr := u.claude("a")
		u.must(tr.Append(exchanges(tr, 1, 15)))
		u.sync()

		db, err := sql.Open("sqlite", filepath.Join(u.Home, "memory.db"))
		u.must(err)
		defer db.Close()
		db.SetMaxOpenConns(1)
		_, err = db.Exec("PRAGMA busy_timeout = 60000; BEGIN IMMEDIATE")
		u.must(err)
		if a := u.stop(tr, false); a != (answer{}) {
			t.Fatalf("answered %+v with nothing committed", a)
		}
		u.late = 0 // that one had to wait
		_, err = db.Exec("ROLLBACK")
		u.must(err)

		return u.converse(tr, 16, 31, 16, 31)
	})
}

func TestForkedCopiesAreFoundOnceAndBringNoSaveForward(t *testing.T) {
	inTime(t, func(u *user) error {
		parent, fork := u.claude("parent"), u.claude("fork")
		history := exchanges(parent, 1, 20)
		u.must(parent.Append(history))
		u.sync()
		fork.Clock = parent.Clock
		u.must(fork.Append(strings.ReplaceAll(history, parent.ID, fork.ID)))
		if err := u.converse(fork, 21, 22); err != nil {
			t.Fatal(err)
		}
		u.wantHumans(parent, 20)
		u.wantHumans(fork, 22)
		if got := u.sync().Exchanges; got != 22 {
			t.Errorf("%d exchanges, want 22", got)
		}
		for n := 1; n <= 22; n++ {
			u.only(marker(n))
		}
		return u.converse(fork, 23, 35, 35)
	})
}

func TestToolResultsAreNotHumanMessages(t *testing.T) {
	u := withDaemon(t)
	tr := u.claude("a")
	for n := range 10 {
		if n == 3 {
			image := object{"type": "image", "source": object{"type": "base64", "media_type": "image/png", "data": "iVBORw0KGgo="}}
			u.must(tr.Append(tr.User([]object{{"type": "text", "text": "[Image #1] What is wrong here?"}, image}, object{"origin": object{"kind": "human"}})))
		} else {
			u.must(tr.Append(tr.Prompt("Check " + marker(n))))
		}
		for range 5 {
			u.must(tr.Append(tr.Command("go vet", "no findings")))
		}
	}
	u.wantHumans(tr, 10)
	if a := u.stop(tr, false); a != (answer{}) {
		t.Errorf("Stop printed %+v", a)
	}
}

func TestOnlyTypedTextCounts(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.claude("a")
	const notification = "<task-notification>\n<status>completed</status>\n</task-notification>"
	queued := func(text, mode string) string {
		return tr.Record("queue-operation", object{"operation": "enqueue", "content": text}) +
			tr.Record("queue-operation", object{"operation": "remove"}) +
			tr.Record("attachment", object{"attachment": object{"type": "queued_command", "prompt": text, "commandMode": mode}})
	}
	u.must(tr.Append(
		tr.Exchange("Start the build.", "Started."),
		queued(notification, "task-notification"),
		tr.User(notification, object{"origin": object{"kind": "task-notification"}}),
		tr.User("Follow this checklist.", object{"isMeta": true}),
		tr.User("This session is being continued from a previous conversation.", object{"isCompactSummary": true}),
		tr.User("Find the retry constant.", object{"isSidechain": true}),
		queued("Also log the row count.", "prompt"),
	))
	u.wantHumans(tr, 2)
}

func TestEachCodexShapeCountsOnceAndANewOneWarns(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	for _, shape := range []world.Shape{world.Codex, world.CodexLegacy} {
		tr := u.Transcript(shape, fmt.Sprint(shape), u.project())
		u.must(tr.Append(exchanges(tr, 1, 20)))
		u.wantHumans(tr, 20)
	}
	if warnings := u.sync().Warnings; len(warnings) > 0 {
		t.Fatalf("known shapes raise %q", warnings)
	}

	tr := u.Transcript(world.Codex, "future", u.project())
	u.must(tr.Append(strings.NewReplacer("item_completed", "utterance", "UserMessage", "Human", "AgentMessage", "Model").Replace(exchanges(tr, 1, 20))))
	if warnings := u.sync().Warnings; len(warnings) == 0 {
		t.Error("an unknown shape raises no warning")
	}
}

func TestTheSaveWaitsWhileTheAgentAsksSomething(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	u.must(u.Configure("save_interval = 2\n"))
	tr := u.claude("a")
	for n, turn := range []struct {
		reply           string
		inPayload, asks bool
	}{
		{"Renamed it.", true, false},
		{"Shall I rename its test too?", true, false},
		{"Which name?\n\n1. parse\n2. decode", false, false},
		{"It is called decode now.", true, true},
		{"Committed.", true, false},
	} {
		stop := eventOf(tr, rpc.EventStop)
		u.must(tr.Append(tr.Prompt("Go on with " + marker(n))))
		if turn.inPayload {
			stop.Reply = turn.reply
		} else {
			u.must(tr.Append(tr.Reply(turn.reply)))
		}
		if got := call(u, rpc.HookEvent, stop).SaveRequest; (got != "") != turn.asks || len(got) > 2*80 {
			t.Errorf("after %q the request is %q", turn.reply, got)
		}
	}
}
