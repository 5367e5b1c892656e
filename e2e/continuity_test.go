package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

// event calls the daemon as the stub would, but with no deadline to miss.
func (u *user) event(tr *world.Transcript, name string, change func(*rpc.Event)) rpc.EventResult {
	u.t.Helper()
	event := rpc.Event{Name: name, Agent: tr.Agent(), SessionID: tr.ID, TranscriptPath: tr.Path, Cwd: tr.Cwd}
	if change != nil {
		change(&event)
	}
	return call(u, rpc.HookEvent, event)
}

func (u *user) starts(tr *world.Transcript, source string) string {
	u.t.Helper()
	return u.event(tr, rpc.EventSessionStart, func(e *rpc.Event) { e.Source = source }).Context
}

// midTask writes a session with a goal, a constraint, two edits and a failing test.
func (u *user) midTask(name string) *world.Transcript {
	tr := u.claude(name)
	tr.Clock = time.Now().Add(-26 * time.Hour)
	u.must(tr.Append(
		tr.Exchange("Add idempotency keys to the payout endpoint. Never change the public schema.", "I will start with the store."),
		tr.Prompt("yes"), tr.Edit(filepath.Join(tr.Cwd, "payout", "keys.go"), "keys"), tr.Edit(filepath.Join(tr.Cwd, "payout", "handler.go"), "handler"),
		tr.FailedCommand("go vet ./...", "vet: unused variable"), tr.Command("go vet ./... 2>&1", ""),
		tr.FailedCommand("go test ./payout", "--- FAIL: TestReplay\n    want one transfer, got two"),
		tr.Reply("We decided to store keys in Postgres. Next, make the replay path reuse the first transfer."),
	))
	return tr
}

var workingState = []string{
	"idempotency keys", "Never change the public schema", "payout/keys.go", "payout/handler.go",
	"Failing: `go test ./payout`: --- FAIL: TestReplay", "Passed: `go vet ./...`", "reuse the first transfer",
}

func TestSaveModesWriteTheirCheckpoints(t *testing.T) {
	t.Parallel()
	for mode, want := range map[string]struct{ requests, checkpoints int }{"ask": {3, 3}, "quiet": {0, 3}, "off": {0, 0}} {
		t.Run(mode, func(t *testing.T) {
			u := withDaemon(t)
			u.must(u.Configure(fmt.Sprintf("save_mode = %q", mode)))
			tr, requests := u.claude("s"), 0
			for n := 1; n <= 45; n++ {
				u.must(tr.Append(exchanges(tr, n, n)))
				if u.event(tr, rpc.EventStop, nil).SaveRequest != "" {
					requests++
				}
			}
			u.event(tr, rpc.EventSessionEnd, nil)
			u.sync()
			found := call(u, rpc.MemorySearch, rpc.SearchParams{Kind: "checkpoint"}).Hits
			if saves := u.session(tr.ID).Saves; requests != want.requests || len(saves) != want.checkpoints || len(found) != want.checkpoints {
				t.Errorf("%d requests, saves %+v, %d checkpoints; want %+v", requests, saves, len(found), want)
			}
		})
	}
}

func TestSessionsShowWhichRequestsWereAnswered(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	u.must(u.Configure("save_interval = 2"))
	tr := u.claude("s")
	u.must(tr.Append(exchanges(tr, 1, 2)))
	request := u.event(tr, rpc.EventStop, nil).SaveRequest
	u.must(tr.Append(tr.User("Stop hook feedback:\n"+request, object{"isMeta": true}), tr.Reply("Diary: renamed the pelican helpers."), exchanges(tr, 3, 4)))
	u.event(tr, rpc.EventStop, nil)
	u.sync()
	saves := u.session(tr.ID).Saves
	if len(saves) != 2 || !saves[0].Answered || !saves[1].Asked || saves[1].Answered {
		t.Fatalf("saves are %+v", saves)
	}
	u.wantIn(u.run(0, "sessions"), "2 (1/2 answered)")
	u.wantIn(call(u, rpc.MemoryGet, rpc.GetParams{ID: saves[1].Checkpoint}).Text, "Messages 3-4.", marker(3))
	if note := u.only("pelican"); note.Kind != "note" {
		t.Errorf("the summary is a %s", note.Kind)
	}
}

func TestACompactedSessionGetsItsStateBackOnce(t *testing.T) {
	t.Parallel()
	for _, agent := range []string{"claude", "codex", "qwen", "gemini", "copilot"} {
		t.Run(agent, func(t *testing.T) {
			u := withDaemon(t)
			tr, other := u.midTask("s"), u.claude("other")
			u.must(other.Append(other.Exchange("Tune the walrus cache eviction.", "Tuned.")))
			u.sync()
			as := func(e *rpc.Event) { e.Agent, e.Source, e.Prompt = agent, "compact", "continue" }
			next := rpc.EventSessionStart
			if agent == "gemini" || agent == "copilot" {
				next = rpc.EventPrompt
			}
			for range 2 {
				u.event(tr, rpc.EventPreCompact, as)
				if got := u.event(other, rpc.EventPrompt, as).Context; got != "" {
					t.Errorf("another session was given %q", got)
				}
				state := u.event(tr, next, as).Context
				u.wantIn(state, workingState...)
				if len(state) > 4000 || strings.Contains(state, "walrus") {
					t.Errorf("the state has %d bytes:\n%s", len(state), state)
				}
				if again := u.event(tr, next, as).Context + u.event(tr, rpc.EventPrompt, as).Context; again != "" {
					t.Errorf("it came again: %s", again)
				}
			}
			if saves := u.session(tr.ID).Saves; len(saves) != 1 || saves[0].Reason != "compaction" {
				t.Errorf("saves are %+v", saves)
			}
		})
	}
}

func TestTheLatestSessionOfTheRepositoryIsHandedOver(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	u.write(filepath.Join(u.project(), ".git", "HEAD"), "ref: refs/heads/elsewhere\n")
	web := filepath.Dir(u.write(filepath.Join(u.project(), "web", "app.ts"), ""))
	fresh := u.Transcript(world.Codex, "fresh", web)
	if got := u.starts(fresh, "startup"); got != "" {
		t.Errorf("with no history it was told %q", got)
	}
	old := u.Transcript(world.Claude, "old", web)
	u.must(old.Append(old.Exchange("Restyle the walrus banner.", "Restyled.")))
	u.midTask("yesterday")
	idle := u.claude("idle")
	idle.Clock = time.Now()
	u.must(idle.Append(idle.Exchange("thanks", "You're welcome.")))
	u.sync()

	handoff := u.starts(fresh, "startup")
	checkFrame(t, handoff)
	u.wantIn(handoff, append(workingState, "claude, 1 day ago", "Recent work:")...)
	if before, _, _ := strings.Cut(handoff, "Recent work:"); strings.Contains(before, "walrus") || strings.Contains(before, "running") {
		t.Errorf("the handoff is:\n%s", handoff)
	}
	if again := u.starts(fresh, "startup"); again != "" {
		t.Errorf("a second hook was told %q", again)
	}
	u.wantIn(u.starts(u.claude("another"), "startup"), "idempotency keys")
	u.wantIn(u.run(0, "usage"), "Handoffs  2,")
}

func TestAHandoffPrefersTheBranchAndMarksARunningSession(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	head := filepath.Join(u.project(), ".git", "HEAD")
	u.write(head, "ref: refs/heads/tariffs\n")
	var latest *world.Transcript
	for i, branch := range []string{"tariffs", "banner"} {
		latest = u.claude(branch)
		latest.Clock = time.Now().Add(time.Duration(i-1) * 72 * time.Hour).Add(-time.Minute)
		u.must(latest.Append(latest.User("Rework the "+branch+" importer.", object{"gitBranch": branch}), latest.Reply("Reworked.")))
	}
	u.sync()
	get := func() rpc.HandoffResult { return call(u, rpc.HandoffGet, rpc.HandoffParams{Cwd: u.project()}) }
	u.wantIn(get().Text, "Goal: Rework the tariffs", "on branch tariffs")

	u.write(head, "ref: refs/heads/banner\n")
	u.wantIn(get().Text, "Goal: Rework the banner", "still running")
	if u.event(latest, rpc.EventSessionEnd, nil); get().Running {
		t.Error("a session that has ended is shown as running")
	}
}

func TestAHandoffSaysWhereAnInterruptedSessionStopped(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.summarised("s", "Diary: chose the pelican queue.")
	u.must(tr.Append(
		tr.Prompt("Port the payout worker.\nfatal: no access\nPlease make sure you have the correct access rights"), tr.Command("go test ./payout", "ok"),
		tr.Edit(filepath.Join(tr.Cwd, "worker.go"), "x"), tr.Reply("Perfect! Committed:\n```\nabc1234 Port the worker\n```\n::git-push{cwd=x}"),
		tr.Exchange("thanks", "Welcome."), tr.Prompt("Now deploy the payout worker."), tr.Command("kubectl apply -f worker.yaml", "applied"),
	))
	u.sync()
	text := call(u, rpc.HandoffGet, rpc.HandoffParams{Cwd: u.project()}).Text
	u.wantIn(text, "Its own summary: Diary: chose the pelican queue.", "Passed: `go test ./payout` (files have changed since)",
		"After its last edit: Committed:\n  `abc1234 Port the worker`\nLast answer", "no final answer. Its last step: run `kubectl apply -f worker.yaml`")
	if strings.Contains(text, "Constraints") {
		t.Errorf("pasted output became a constraint:\n%s", text)
	}
}

func TestCheckpointsRankBelowTheirExchangesAndAreNotInjected(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.claude("s")
	u.must(tr.Append(tr.Exchange("Which port does the walrus gateway use?", "The walrus gateway uses port 7001.")))
	u.event(tr, rpc.EventSessionEnd, nil)
	u.sync()
	hits := u.search("walrus gateway port")
	if len(hits) != 2 || hits[1].Kind != "checkpoint" {
		t.Fatalf("the hits are %+v", hits)
	}
	if told := u.injected("What is the walrus gateway port?"); !strings.Contains(told, hits[0].ID) || strings.Contains(told, hits[1].ID) {
		t.Errorf("it was told:\n%s", told)
	}
}

func TestAnExplicitHandoffLeadsUntilLaterWork(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	u.midTask("s")
	u.must(os.MkdirAll(u.project(), 0o700))
	u.Dir = u.project()
	u.run(0, "handoff", "Ask finance about the quokka rounding first. <private>hunter2</private>")
	text := u.run(0, "handoff")
	if u.wantIn(text, "quokka rounding", "idempotency keys"); !strings.HasPrefix(text, "Handoff written") || strings.Contains(text, "hunter2") {
		t.Errorf("the handoff is:\n%s", text)
	}
	later := u.claude("later")
	later.Clock = time.Now().Add(time.Minute)
	u.must(later.Append(later.Exchange("Tune the walrus cache eviction.", "Tuned.")))
	if u.sync(); strings.Contains(u.run(0, "handoff"), "quokka") {
		t.Error("an overtaken handoff is still offered")
	}
}

func TestGeneratedPagesAreInertAndComeBack(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.Transcript(world.Claude, "s", filepath.Join(u.UserHome, "a: b\n---"))
	tr.ID = "../../evil\n---"
	u.must(tr.Append(tr.Prompt("---\nid: x\n---\n```\n![x](http://example.invalid/walrus.png)"), tr.Command("make quokka", "built"), tr.Reply("Done.")))
	vault := filepath.Join(u.Home, "vault")
	page := func() string {
		var paths []string
		u.eventually("the page is written", func() bool {
			u.sync()
			paths, _ = filepath.Glob(filepath.Join(vault, "*", "*", "sessions", "????????????.md"))
			return len(paths) == 1
		})
		text, err := os.ReadFile(paths[0])
		u.must(err)
		return string(text)
	}
	first := page()
	u.wantIn(first, "````text\n---\nid: x\n---\n```\n![x]", "make quokka\nbuilt")
	front := strings.Split(strings.SplitN(first, "---\n", 3)[1], "\n")
	if len(front) != 9 || !slices.Contains(front, `agent: "claude"`) {
		t.Errorf("the front matter is %q", front)
	}
	before := u.only("walrus")

	u.must(u.Stop())
	u.must(os.RemoveAll(vault))
	u.must(os.RemoveAll(filepath.Join(u.Home, "index")))
	u.must(os.Remove(tr.Path))
	u.must(u.Start())
	if again := page(); again != first || u.only("walrus").Text != before.Text {
		t.Errorf("the page came back as:\n%s", again)
	}
	index, err := os.ReadFile(filepath.Join(vault, "index.md"))
	u.must(err)
	u.wantIn(string(index), `a\: b ---`, u.sessions()[0].ProjectID)
}
