package e2e

import (
	"testing"
	"time"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

// These tests are about what is not a person's current work: undone turns, copies, and other programs' sessions.

func TestARewoundTurnIsMarkedAndNeverCurrent(t *testing.T) {
	t.Parallel()
	for _, shape := range []world.Shape{world.Claude, world.CodexLegacy} {
		u := withDaemon(t)
		tr := u.Transcript(shape, "rewound", u.project())
		u.must(tr.Append(tr.Exchange("Speed up the balance report.", "The slow part is the sum.")))
		rewind := tr.Mark()
		u.must(tr.Append(tr.Exchange("Cache the balances in memcached.", "We decided to cache the balances in memcached.")))
		u.wantIn(u.handoffIn(tr.Cwd), "memcached")
		if shape == world.Claude {
			rewind()
		} else {
			u.must(tr.Append(tr.Event(object{"type": "thread_rolled_back", "num_turns": 1})))
		}
		u.must(tr.Append(tr.Exchange("Add an index on postings.account.", "The index is added.")))
		u.wantNotIn(u.handoffIn(tr.Cwd), "memcached")
		u.wantNotIn(u.injected("Why did we cache the balances in memcached?"), "memcached")
		u.wantHumans(tr, 3)

		u.restart() // which deletes the page that is out of date
		for _, view := range append(u.views(u.only("memcached").ID), u.run(0, "search", "memcached")) {
			u.wantIn(view, "undone")
		}
		u.wantNotIn(u.run(0, "search", "postings"), "undone")
	}
}

// importOf writes Codex's copy of another agent's exchange, dated now.
func (u *user) importOf(prompt string, replies ...string) *world.Transcript {
	u.t.Helper()
	tr := u.Transcript(world.CodexLegacy, "import of "+prompt, u.project())
	tr.Clock = time.Now().Add(-time.Minute)
	lines := tr.Event(object{"type": "task_started", "turn_id": "external-import-turn-1"}) + tr.Prompt(prompt)
	for _, reply := range append(replies, "<EXTERNAL SESSION IMPORTED>") {
		lines += tr.Reply(reply)
	}
	u.must(tr.Append(lines, tr.Event(object{"type": "task_complete", "turn_id": "external-import-turn-1"})))
	u.sync()
	return tr
}

func TestAnImportedSessionIsACopy(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	const prompt, reply = "Which library should parse the statements?", "We chose kestrel for the statements."
	later := u.claude("later")
	later.Clock = later.Clock.AddDate(0, 1, 0)
	u.must(later.Append(later.Exchange("Replace the statement parser.", "It is replaced.")))
	u.importOf(prompt, reply)
	handoff := u.handoffIn(u.project())
	u.wantIn(handoff, "Goal: Replace the statement parser.")
	u.wantNotIn(handoff, "kestrel", "IMPORTED")
	for _, view := range append(u.views(u.only("kestrel").ID), u.run(0, "search", "kestrel")) {
		u.wantIn(view, "imported")
	}

	original := u.claude("original")
	u.must(original.Append(original.Exchange(prompt, reply)))
	u.sync()
	if m := u.only("kestrel"); m.SessionID != original.ID || m.Imported || m.Time.Year() != original.Clock.Year() {
		t.Errorf("with its original there, it is %+v", m.Hit)
	}
}

func TestAnImportBringsBackNothingForgottenOrIgnored(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	u.write("ledger/.aforesaid.toml", "[capture]\nignore_paths = ['private/**']\n")
	const prompt = "Compare the zqsalaries with the budget."
	tr := u.claude("original")
	u.must(tr.Append(tr.Prompt(prompt), tr.Command("cat private/pay.txt", "zqconfidential"), tr.Reply("They fit.")))
	u.sync()
	u.run(0, "forget", "--yes", "--session", tr.ID)
	u.importOf(prompt, "[external_agent_tool_call: Bash]\ncommand: cat private/pay.txt\n[/external_agent_tool_call]",
		"[external_agent_tool_result]\nzqconfidential\n[/external_agent_tool_result]", "They fit.")
	u.wantNoTrace("zqsalaries", "zqconfidential")
}

func TestAThrowawayRunDoesNotTakeTheHandoff(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	work, printed, executed := u.claude("work"), u.claude("print"), u.Transcript(world.CodexLegacy, "exec", u.project())
	u.must(work.Append(work.Exchange("Move the accruals to the new calendar.", "Half are moved.")))
	u.sync()
	call(u, rpc.HandoffPut, rpc.HandoffPutParams{Cwd: u.project(), Text: "Go on with February."})
	printed.Clock, executed.Clock = time.Now(), time.Now()
	u.must(printed.Append(printed.User("Write a commit message for this diff.", object{"entrypoint": "sdk-cli"}), printed.Reply("Count leap days")))
	u.must(executed.Append(executed.Header(object{"source": "exec", "originator": "codex_exec"}), executed.Exchange("Print a verdict on the staged changes.", "Fine.")))
	handoff := u.handoffIn(u.project())
	u.wantIn(handoff, "Go on with February.", "Goal: Move the accruals")
	u.wantNotIn(handoff, "commit message", "verdict")
	u.wantHumans(printed, 1)
	u.wantHumans(executed, 1)
}

func TestObserversAndApprovalVerdictsAreNotHistory(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	work := u.Transcript(world.CodexLegacy, "work", u.project())
	u.must(work.Append(work.Exchange("Publish the statements.", "Published.")))
	for name, parent := range map[string]any{"linked": work.ID, "unlinked": nil} {
		tr := u.Transcript(world.CodexLegacy, name, u.project())
		u.must(tr.Append(tr.Header(object{"source": object{"subagent": object{"other": "guardian"}}, "parent_thread_id": parent}),
			tr.Exchange("Assess this action: make zqupload", `{"risk_level":"low","outcome":"allow","rationale":"It is zqharmless."}`)))
	}
	observer := u.claude("observer")
	u.must(observer.Append(observer.User("Take notes.\n<observed_from_primary_session>\nzqobserved\n</observed_from_primary_session>", object{"entrypoint": "sdk-ts"}),
		observer.Reply("<observation>zqnoted</observation>")))
	u.sync()
	u.wantNoTrace("zqupload", "zqharmless", "zqobserved", "zqnoted")
	if sessions := u.sessions(); len(sessions) != 1 || sessions[0].SessionID != work.ID {
		t.Errorf("the sessions are %+v", sessions)
	}
}
