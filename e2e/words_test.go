package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"aforesaid/internal/testenv/world"
	"aforesaid/internal/vault"
)

// These tests are about whose words a text is: the person's, or the client's.

func (u *user) wantTitle(tr *world.Transcript, want string) {
	u.t.Helper()
	u.sync()
	if got := u.session(tr.ID).Title; got != want {
		u.t.Errorf("the title is %q, want %q", got, want)
	}
}

func TestWhatIsSaidOnRefusingIsThePersons(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	const rule = "Never truncate the journal table, the regulator reads it."
	tr := u.claude("refusal")
	u.must(tr.Append(tr.Prompt("Reset the staging data."), tr.Refusal("Bash", object{"command": "psql -c 'truncate journal'"}, rule), tr.Reply("I reset the rest.")))
	handoff := u.handoffIn(tr.Cwd)
	u.wantIn(handoff, "Constraints: "+rule)
	u.wantNotIn(handoff, "Failing")
	if said := u.only("regulator").Parts[2]; said.Role != "prompt" || said.Kind != "feedback" || said.Text != rule {
		t.Errorf("it is stored as %+v", said)
	}
	u.wantNoHits("proceed")
	u.wantHumans(tr, 1)
}

func TestAnAnswerIsKeptWithItsQuestion(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	const question, answer = "Which format should statements have?", "CAMT, because the bank dropped MT940"
	tr := u.claude("question")
	u.must(tr.Append(tr.Prompt("Add the monthly export."), tr.Call("AskUserQuestion", object{"questions": []object{{"question": question}}},
		fmt.Sprintf("User has answered your questions: %q=%q. You can now continue with the user's answers in mind.", question, answer), false), tr.Reply("It is added.")))
	u.wantIn(u.handoffIn(tr.Cwd), "Decisions: "+question+" → "+answer)
	for _, view := range u.views(u.only("MT940").ID) {
		u.wantIn(view, question+" → "+answer)
	}
	u.wantHumans(tr, 1)
}

func TestAPlanIsKeptWhole(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	steps := strings.Repeat("- Move one more report to the new schema.\n", 90)
	plan := "# Plan: Split the reports\n\n" + steps + "The totals stay in Heronbase, which cannot be altered.\n" + steps
	tr := u.claude("plan")
	u.must(tr.Append(tr.Prompt("Work out how to split the reports."),
		tr.Call("Write", object{"file_path": filepath.Join(u.UserHome, ".claude", "plans", "blue-fox.md"), "content": plan}, "File created.", false),
		tr.Call("ExitPlanMode", object{"plan": plan}, "User has approved your plan. You can now start coding.\n\n## Approved Plan:\n"+plan, false), tr.Reply("Starting.")))
	u.wantNotIn(u.handoffIn(tr.Cwd), "Files changed")
	u.wantIn(u.only("Heronbase").Text, strings.TrimSpace(plan))
	u.wantTitle(tr, "Split the reports")
}

func TestAnApprovedPlanLosesTheClientsWords(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.claude("approved")
	u.must(tr.Append(tr.Exchange("Implement the following plan:\n\n# Plan: Quarterly closing\n\n## Context\n\nAccountants close by hand.\n\n"+
		"If you need specific details from before exiting plan mode, read the full transcript at: /x.jsonl", "The closing is in.")))
	u.wantIn(u.handoffIn(tr.Cwd), "Goal: Quarterly closing\n")
	u.wantTitle(tr, "Quarterly closing")
	if title := u.only("accountants").Title; title != "Quarterly closing" {
		t.Errorf("the exchange's title is %q", title)
	}
	u.wantNoHits("exiting")
	u.wantHumans(tr, 1)
}

func TestAHooksNoticeIsNoPrompt(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.claude("notice")
	u.must(tr.Append(tr.User("Operation stopped by hook: The books are frozen.", nil), tr.Exchange("Rename the journal table.", "Renamed.")))
	u.wantHumans(tr, 1)
	u.wantTitle(tr, "Rename the journal table.")
	u.wantNotIn(u.handoffIn(tr.Cwd), "frozen")
}

func TestAPromptQueuedBehindANotificationCounts(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.claude("queue")
	const operation = `{"type":"queue-operation","timestamp":"2025-03-14T09:00:03Z","operation":%s}` + "\n"
	enqueue := func(text string) string { return fmt.Sprintf(operation, fmt.Sprintf(`"enqueue","content":%q`, text)) }
	lines := tr.Prompt("Find out why the import stalls.") + tr.Command("make import", "waiting") +
		enqueue("<task-notification>\n<task-id>k1</task-id>\n<status>completed</status>\n</task-notification>") +
		enqueue("It only stalls on Tuesdays.") + fmt.Sprintf(operation, `"remove"`) + tr.Reply("Then it is the weekly backup.")
	u.must(tr.Append(strings.ReplaceAll(lines, "2.1.358", "2.1.40")))
	u.wantHumans(tr, 2)
	u.wantIn(u.only("Tuesdays").Text, "weekly backup")
}

func TestASessionsNameIsItsTitle(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr, codex := u.claude("named"), u.Transcript(world.Codex, "thread", u.project())
	name := func(kind, field, text string) string {
		return fmt.Sprintf(`{"type":%q,%q:%q,"sessionId":%q}`+"\n", kind, field, text, tr.ID)
	}
	u.must(tr.Append(tr.Exchange("can you take a look?", "At what?"), tr.Exchange("The accrual is a day short.", "Mended.")))
	u.wantTitle(tr, "The accrual is a day short.")
	u.must(tr.Append(name("ai-title", "aiTitle", "Mend the day count")))
	u.wantTitle(tr, "Mend the day count")
	u.must(tr.Append(name("custom-title", "customTitle", "osprey outage"), name("ai-title", "aiTitle", "A later guess")))
	u.wantTitle(tr, "osprey outage")
	u.must(codex.Append(codex.Exchange("have a look", "Done."), codex.Event(object{"type": "thread_name_updated", "thread_id": codex.ID, "thread_name": "Overlapping payroll runs"})))
	u.wantTitle(codex, "Overlapping payroll runs")
	if u.only("osprey").SessionID != tr.ID || u.only("payroll").SessionID != codex.ID {
		t.Error("a name leads to another session")
	}
	u.eventually("the vault's index has the titles", func() bool {
		index, _ := os.ReadFile(u.vaultPath(vault.IndexPage)) // it may not be there yet
		return strings.Contains(string(index), "osprey outage") && strings.Contains(string(index), "Overlapping payroll runs")
	})
}

func TestASessionKeepsItsCommitsAndPullRequests(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	const address = "https://github.com/example/ledger/pull/12"
	tr := u.claude("commits")
	u.must(tr.Append(tr.Prompt("Publish the accrual change."), tr.Command(`git commit -m "Count leap days"`, "[main 4f2a9c1] Count leap days\n 1 file changed"),
		tr.Command("gh pr create --fill", address), tr.Reply("Published.")))
	u.wantIn(u.handoffIn(tr.Cwd), "4f2a9c1 Count leap days", address)
	if s := u.session(tr.ID); fmt.Sprint(s.Commits, s.PullRequests) != "[{4f2a9c1 Count leap days}] ["+address+"]" {
		t.Errorf("the session is %+v", s)
	}
}

func TestAReviewIsShownAsProse(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	const parent = "01a08a8b-0000-7000-8000-00000000000f"
	tr := u.Transcript(world.CodexLegacy, "review", u.project())
	u.must(tr.Append(tr.Header(object{"source": object{"subagent": "review"}, "parent_thread_id": parent}), tr.Exchange("Review the changes.",
		`{"findings":[{"title":"[P1] Reversals post twice","body":"The retry repeats the posting."}],"overall_correctness":"patch is incorrect"}`)))
	u.wantTitle(&world.Transcript{ID: parent}, "Code review: [P1] Reversals post twice")
	review := u.only("reversals").Text
	u.wantIn(review, "The retry repeats the posting.", "patch is incorrect")
	u.wantNotIn(review, "{", "findings")
}

func TestEveryWholeRecordOfADamagedLineIsRead(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.claude("damaged")
	u.must(tr.Append(strings.TrimSuffix(tr.Prompt("Discuss zqjoined"), "\n"), tr.Reply("It is zqsecond."),
		`{"type":"assistant","message":{"content":[{"text":"cut sh`, tr.Exchange("Discuss zqaftercut", "Done."),
		"\x00\x00\x00", tr.Exchange("Discuss zqafternuls", "Done.")))
	u.wantHumans(tr, 3)
	u.wantKept("zqjoined", "zqsecond", "zqaftercut", "zqafternuls")
}
