package handoff

import (
	"strings"
	"testing"

	"aforesaid/internal/store"
)

func asked(text string) store.Entry   { return store.Entry{Role: store.RolePrompt, Text: text} }
func replied(text string) store.Entry { return store.Entry{Role: store.RoleReply, Text: text} }

func ran(command, outcome string) store.Entry {
	return store.Entry{Role: store.RoleTool, Action: store.ActionRun, Input: command, Outcome: outcome}
}

func answered(question, answer string) store.Entry {
	return store.Entry{Role: store.RolePrompt, Action: store.ActionAnswer, Input: question, Text: answer}
}

// describe summarises entries, of which each prompt opens an exchange.
func describe(entries ...store.Entry) string {
	var exchanges []store.Memory
	for _, e := range entries {
		if e.Role == store.RolePrompt && !e.IsRemark() {
			exchanges = append(exchanges, store.Memory{})
		}
		latest := &exchanges[len(exchanges)-1]
		latest.Entries = append(latest.Entries, e)
	}
	return summarise(exchanges, "").text(MaxBytes)
}

func TestASectionIsLeftOutUnlessItIsSure(t *testing.T) {
	goal, done := asked("Correct the leap year accrual."), replied("It is corrected.")
	for name, c := range map[string]struct {
		entries   []store.Entry
		want, not string
	}{
		"a failure stands": {[]store.Entry{goal, ran("npm test", "failed"), done}, "Failing: `npm test`", "Passed"},
		"a failure was run again in another syntax": {
			[]store.Entry{goal, ran("npm test", "failed"), ran("foreach ($p in 'a','b') { npm test $p }", "unknown"), done}, "Goal", "Failing",
		},
		"a pass before a failure of its kind": {[]store.Entry{goal, ran("npm run lint", "ok"), ran("npm run lint:fix", "failed"), done}, "Failing", "Passed"},
		"a failure before a deletion":         {[]store.Entry{goal, ran("npm test", "failed"), ran("rm -rf old", "ok"), done}, "`npm test` (files have changed since)", "Passed"},
		"an old failure that is no check":     {[]store.Entry{goal, ran("zsh try.zsh", "failed"), done, asked("thanks"), done}, "Goal", "Failing"},
		"a trial folder":                      {[]store.Entry{goal, ran("touch a.go trial/b.go", "ok"), ran("rm -r trial", "ok"), done}, "changed: a.go", "trial"},
		"a question left open":                {[]store.Entry{goal, {Role: store.RoleTool, Tool: "AskUserQuestion", Input: `questions: [{"question":"Which year?"}]`}}, "`Which year?`", "{"},
		"a remark before more work":           {[]store.Entry{goal, replied("I will look it up."), {Role: store.RoleTool, Tool: "WebFetch", Outcome: "ok"}}, "no final answer", "Last answer"},
		"an answer before bookkeeping":        {[]store.Entry{goal, done, {Role: store.RoleTool, Tool: "TodoWrite", Outcome: "ok"}}, "Last answer", "Open"},
		"a label that heads nothing":          {[]store.Entry{goal, replied("The memo has:\n- Rates\n- Open questions")}, "Last answer", "Open:"},
		"a trial file":                        {[]store.Entry{goal, ran("touch a.go trial.go", "ok"), ran("rm -f trial.go", "ok"), done}, "changed: a.go", "trial"},
		"a shell that may have moved":         {[]store.Entry{goal, ran("cd src && touch a.go", "ok"), ran("touch b.go", "ok"), done}, "changed: src/a.go", "b.go"},
		"a question that points back":         {[]store.Entry{goal, replied("Two backups remain. Want me to delete them?")}, "Open: Two backups remain. Want", "Failing"},
		"a list of open ends":                 {[]store.Entry{goal, replied("Done.\n\n## Next steps\n- Backfill February")}, "Open: Next steps Backfill February", "Constraints"},
		"words that only look open":           {[]store.Entry{goal, replied("The remaining files are unrelated. The TODO app builds. Next.js is updated. It still needs a cast, but now it is safe.")}, "Last answer", "Open"},
		"a lasting order":                     {[]store.Entry{goal, done, asked("Never round the daily interest."), done, asked("a"), done}, "Never round", "Open"},
		"an order for the moment":             {[]store.Entry{goal, done, asked("Don't change it just yet."), done, asked("go"), done}, "Goal", "Constraints"},
		"a suggestion":                        {[]store.Entry{asked("Correct the accrual. " + strings.Repeat("It is off. ", 50) + "Maybe split it and keep both."), done}, "Goal", "Constraints"},
		"an answer that steers":               {[]store.Entry{goal, answered("What would you like to do next?", "Go on"), done}, "Goal", "Decisions"},
		"an unanswered request":               {[]store.Entry{goal, done, asked("Do the same for the fees accrual.")}, "corrected." + overtaken, "After its last edit"},
		"a routine last request":              {[]store.Entry{goal, done, asked("remove the first two"), done}, "Later requests: remove the first two", "Earlier"},
		"a request that follows on":           {[]store.Entry{goal, done, asked("Can you also thank the Finnish translators?"), done}, "Goal: Correct", "Earlier"},
	} {
		if text := describe(c.entries...); !strings.Contains(text, c.want) || strings.Contains(text, c.not) {
			t.Errorf("%s: want %q and no %q in:\n%s", name, c.want, c.not, text)
		}
	}
}

func TestCommitsAreDoubtedAfterARebase(t *testing.T) {
	commit := store.Memory{Entries: []store.Entry{asked("Commit the accrual.")}, Annotations: []store.Entry{{Action: store.ActionCommit, Input: "4f2a9c1", Text: "Count days"}}}
	for command, want := range map[string]bool{"git rebase --autosquash main": true, "git reset a.go": false} {
		text := summarise([]store.Memory{commit, {Entries: []store.Entry{asked("tidy"), ran(command, "ok")}}}, "").text(MaxBytes)
		if !strings.Contains(text, "4f2a9c1") || strings.Contains(text, "may have replaced") != want {
			t.Errorf("after %s:\n%s", command, text)
		}
	}
}

func TestATitleSaysWhatASessionIsAbout(t *testing.T) {
	for want, openings := range map[string][]store.Entry{
		"The accrual is a day short.":    {asked("can you take a look at this?"), asked("The accrual is a day short.")},
		"can you fix the failing tests?": {asked("can you fix the failing tests?"), asked("--- FAIL: TestLeapYear (0.00s)")},
		"Reversals post twice.":          {replied("Here is my report on the ledger:\nReversals post twice.")},
		"audit; Check the reversals":     {asked(`{"task": "audit", "goal": "Check the reversals"}`)},
		"hi":                             {asked("hi")},
	} {
		if got := titleOf(openings); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
