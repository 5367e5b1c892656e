package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

func (u *user) checkOut(branch string) {
	u.t.Helper()
	u.must(world.WriteFile(filepath.Join(u.project(), ".git", "HEAD"), []byte("ref: refs/heads/"+branch+"\n")))
}

// workedOn stores a session of one exchange on a branch, some days after the usual start.
func (u *user) workedOn(branch string, day int, prompt, reply string, files ...string) {
	u.t.Helper()
	tr := u.claude(fmt.Sprint(branch, day))
	tr.Clock = tr.Clock.Add(time.Duration(day) * 24 * time.Hour)
	u.must(tr.Append(tr.User(prompt, object{"gitBranch": branch})))
	for _, file := range files {
		u.must(tr.Append(tr.Edit(filepath.Join(tr.Cwd, file), "x")))
	}
	u.must(tr.Append(tr.Reply(reply)))
	u.sync()
}

// told sends an event with no deadline, which could pass for silence.
func (u *user) told(tr *world.Transcript, event rpc.Event) string {
	u.t.Helper()
	event.Agent, event.SessionID, event.TranscriptPath, event.Cwd = tr.Agent(), tr.ID, tr.Path, tr.Cwd
	return call(u, rpc.HookEvent, event).Context
}

func (u *user) toldFor(tr *world.Transcript, prompt string) string {
	u.t.Helper()
	return u.told(tr, rpc.Event{Name: rpc.EventPrompt, Prompt: prompt})
}

func TestWorkIsLikelierToHelpOnItsOwnBranch(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	u.checkOut("refund-limits")
	u.workedOn("report-export", 1, "Export the quarterly report as CSV", "Empty reports are rejected.", "export.go")
	u.workedOn("refund-limits", 40, "Cap refunds at the amount captured", "Refund limits are checked in the validation step. Partial captures are not handled.", "refund.go", "limits.go", "refund_test.go")
	const prompt = "There are review comments about the validation on this branch, please have a look"
	got := u.explain(u.project(), prompt)
	u.wantIn(got.Context, "Partial captures", "on this branch")
	if len(got.Candidates) == 0 || !strings.Contains(got.Candidates[0].Reason, "carries on") {
		t.Errorf("%s: %s", got.Outcome, signals(got))
	}
	for _, branch := range []string{"main", "dark-theme"} {
		u.checkOut(branch)
		if got := u.explain(u.project(), prompt); got.Context != "" {
			t.Errorf("on %s: %s", branch, signals(got))
		}
	}
}

func TestADirectQuestionIsAnsweredLateInASessionHoweverOldTheMemory(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	u.checkOut("dark-theme")
	u.workedOn("queue-choice", 0, "Pick a broker for the invoice exports", "We chose the walrus broker, because invoice exports must survive a restart.")
	tr := u.claude("now")
	tr.Clock = tr.Clock.AddDate(1, 0, 0)
	u.must(tr.Append(exchanges(tr, 1, 20)))
	u.sync()
	u.wantIn(u.toldFor(tr, "Why did we choose the walrus broker?"), "must survive a restart")
	u.wantIn(u.run(0, "why"), "it answers a direct question")
}

func TestMutedMemoriesAndApprovedPlansGetSilence(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	u.plant(factPrompt, factReply)
	if got := u.explain(u.project(), "Implement the following plan:\n\n# Plan: "+factPrompt+"\n\n"+factAgain); got.Outcome != "plan" || got.Context != "" {
		t.Errorf("a plan is %s:\n%s", got.Outcome, got.Context)
	}
	id := u.only("quokka").ID
	u.run(0, "mute", id)
	if got := u.explain(u.project(), factAgain).Context + u.handoffIn(u.project()); strings.Contains(got, factReply) {
		t.Errorf("a muted memory is given:\n%s", got)
	}
	u.run(0, "unmute", id)
	u.wantIn(u.explain(u.project(), factAgain).Context, factReply)
}

func TestAMutedExchangeGivesNoThreadItsTitle(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	u.checkOut("main")
	tr := u.claude("earlier")
	u.must(tr.Append(tr.Exchange("Trace the lemur cache eviction", "It evicts early."), tr.Exchange("Restyle the walrus banner", "Restyled.")))
	u.workedOn("main", 3, "Export the quarterly report as CSV", "Exported.")
	u.run(0, "mute", u.only("lemur").ID)
	if got := u.handoffIn(u.project()); strings.Contains(got, "lemur") || !strings.Contains(got, "walrus") {
		t.Errorf("the session is told:\n%s", got)
	}
}

func TestAYesIsQuotedWithWhatItAnswered(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.claude("s")
	u.must(tr.Append(tr.Exchange("The nightly job is slow", "It scans every row. Should I partition the ledger table by month?"),
		tr.Prompt("yes"), tr.Reply("Let me check the schema first."), tr.Command("make migrate", "ok"),
		tr.Reply("The narwhal partitions are created a quarter ahead, by a trigger.")))
	u.sync()
	got := u.explain(u.project(), "How did we create the narwhal partitions?").Context
	u.wantIn(got, "Earlier, agent: Should I partition the ledger table by month?\n  User: yes\n  Agent: The narwhal partitions are created a quarter ahead, by a trigger.\n")
	if strings.Contains(got, "Let me") || strings.Contains(got, "make migrate") {
		t.Errorf("narration or a command about something else is quoted:\n%s", got)
	}
}

func TestASessionStartsWithRecentThreadsAndIsToldNoSentenceTwice(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	u.checkOut("refund-limits")
	const ending, more = "Refunds above the captured amount are now rejected by the gateway client.", "The pelican threshold stays at ninety days for disputed charges."
	u.workedOn("refund-limits", 1, "Cap refunds at the amount captured", ending+" "+strings.Repeat("The other checks were moved beside it without any change in their order. ", 3)+more, "refund.go")
	u.workedOn("report-export", 2, "Export the quarterly report as CSV", "The first export was wrong.", "export.go")
	u.workedOn("report-export", 3, "Quote commas in the quarterly export", "Commas are quoted.", "export.go")
	u.workedOn("refund-limits", 4, "Document the refund cap for support staff", "It is in the handbook.", "handbook.md")
	tr := u.claude("new")
	start := u.told(tr, rpc.Event{Name: rpc.EventSessionStart, Source: "startup"})
	_, threads, _ := strings.Cut(start, "Recent work:")
	own, other := strings.Index(threads, "Cap refunds at the amount captured\n  Ended: "+ending), strings.Index(threads, "branch report-export: Quote commas")
	if own < 0 || other < own || strings.Contains(threads, "as CSV") || strings.Contains(threads, "support staff") || strings.Contains(start, more) {
		t.Fatalf("the session is told:\n%s", start)
	}
	u.restart()
	if got := u.toldFor(tr, "What did we decide about the pelican threshold for refunds?"); !strings.Contains(got, more) || strings.Contains(got, ending) {
		t.Errorf("its prompt is given:\n%s", got)
	}
}

func TestAQuestionThatGotNoAnswerIsNotQuoted(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	const question = "Why did we shard the narwhal ledger by month?"
	interrupted := u.claude("interrupted")
	u.must(interrupted.Append(interrupted.Prompt(question)))
	u.sync()
	if got := u.explain(u.project(), question).Context; got != "" {
		t.Errorf("the question itself is quoted:\n%s", got)
	}
	stated := u.claude("stated")
	u.must(stated.Append(stated.Prompt("We shard the narwhal ledger by month because audits are monthly.")))
	u.sync()
	u.wantIn(u.explain(u.project(), question).Context, "because audits are monthly")
}
