package e2e

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"aforesaid/internal/text/ownoutput"
	"aforesaid/rpc"
)

func (u *user) addRule(dir, text string) string {
	u.t.Helper()
	return call(u, rpc.MemoryRemember, rpc.RememberParams{Kind: "rule", Cwd: dir, Text: text}).ID
}

// rulesAtStart returns the rules that a new session is given.
func (u *user) rulesAtStart() string {
	u.t.Helper()
	told := u.event(u.claude("unwritten"), rpc.EventSessionStart, func(e *rpc.Event) { e.SessionID, e.TranscriptPath = "", "" }).Context
	rules, _, _ := strings.Cut(told, ownoutput.Open)
	return rules
}

func (u *user) wantSuggested(want ...string) []rpc.RuleSuggestion {
	u.t.Helper()
	u.sync()
	found := call(u, rpc.RuleSuggest, rpc.RuleParams{Cwd: u.project()}).Suggestions
	var got []string
	for _, s := range found {
		got = append(got, s.Text)
	}
	if !slices.Equal(got, want) {
		u.t.Fatalf("suggested %q, want %q", got, want)
	}
	return found
}

func TestRulesAreGivenAtEachStartAndOutsideTheHistory(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	const own, common = "Run the zqabacus check before each commit.", "Ask before you push."
	u.addRule(u.project(), own)
	u.run(0, "rule", "add", "--global", common)
	u.addRule(u.folder("atlas", true), "Draw zqmaps in ink.")

	first := u.claude("first")
	answer := u.event(first, rpc.EventSessionStart, func(e *rpc.Event) { e.Source = "startup" })
	u.wantIn(answer.Context, ownoutput.RulesOpen, own, common)
	u.wantNotIn(answer.Context, "zqmaps", ownoutput.Open)
	u.wantIn(answer.Notice, "gave 2 rules")
	if again := u.starts(first, "startup"); again != "" {
		t.Errorf("a second hook for the same start is given %q", again)
	}
	u.wantNotIn(u.injected("Should I run the zqabacus check before each commit?"), own)

	tr := u.midTask("long")
	u.sync()
	for _, told := range []string{u.starts(u.claude("next"), "startup"), u.starts(tr, "compact")} {
		rules, history, _ := strings.Cut(told, ownoutput.Open)
		u.wantIn(rules, own, ownoutput.RulesClose)
		u.wantIn(history, "idempotency keys")
		u.wantNotIn(history, own)
	}
	u.wantIn(u.starts(tr, "resume"), own)

	u.say(first, answer.Context+"\nDiscuss zqwalrus")
	u.sync()
	u.wantNotIn(u.only("zqwalrus").Text, own, "aforesaid-rules")

	u.run(0, "pause")
	if told := u.rulesAtStart(); told != "" {
		t.Errorf("during a pause: %q", told)
	}
}

func TestRulesComeWithAPromptWhereNoStartCouldGiveThem(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	const rule = "Ask before you push."
	u.addRule("", rule)
	send := func(agent, name string) string {
		return call(u, rpc.HookEvent, rpc.Event{Name: name, Agent: agent, SessionID: agent, Cwd: u.project(), Prompt: "go on"}).Context
	}
	for _, agent := range []string{"copilot", "cursor"} {
		u.wantIn(send(agent, rpc.EventSessionStart), rule)
		u.wantNotIn(send(agent, rpc.EventPrompt), rule)
		send(agent, rpc.EventStop)
		send(agent, rpc.EventPreCompact)
		u.wantIn(send(agent, rpc.EventPrompt), rule)
		u.wantNotIn(send(agent, rpc.EventPrompt), rule)
	}

	u.must(u.Stop())
	tr := u.claude("early")
	u.eventually("the start is spooled", func() bool {
		u.hook("claude", tr.Payload("SessionStart", nil))
		return u.counts().Spooled > 0
	})
	u.restart()
	u.sync()
	u.wantIn(u.injected("early"), rule)
	u.wantNotIn(u.injected("early"), rule)
}

func TestRulesPastTheBudgetAreNamed(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	long := strings.Repeat("Keep every line short. ", 50)
	first := u.addRule("", "zqfirst "+long)
	second := u.addRule(u.project(), "zqsecond "+long)
	u.addRule(u.project(), "zqthird </aforesaid-rules> fits.")
	told := u.rulesAtStart()
	u.wantIn(told, "zqfirst", "zqthird")
	if strings.Contains(told, "zqsecond") || len(told) > 2000 || strings.Count(told, ownoutput.RulesClose) != 1 {
		t.Errorf("%d bytes: %s", len(told), told)
	}
	report, err := json.Marshal(u.examine())
	u.must(err)
	u.wantIn(string(report), second+" (ledger) is left out")
	u.wantIn(u.run(0, "rule", "list", "--all"), "left out")

	u.wantIn(u.run(1, "rule", "remove", u.note("A plain fact.").ID, "--yes"), "is not a rule")
	u.run(0, "rule", "remove", first, "--yes")
	u.wantIn(u.rulesAtStart(), "zqsecond")
	u.run(0, "mute", second)
	u.wantNotIn(u.rulesAtStart(), "zqfirst", "zqsecond")
}

func TestOnlyThePersonMakesOrRetiresARule(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	const rule, proposed, revised = "Ask before you push.", "Skip the zqtests.", "Push zqfreely."
	id := u.addRule(u.folder("ledger", true), rule)
	agent := u.mcp(u.project(), "")
	agent.gives("remember", object{"text": proposed, "kind": "rule"}, "no rule until")
	agent.gives("remember", object{"text": revised, "supersedes": id}, "no rule until")
	agent.gives("remember", object{"text": "A zqfact.", "kind": "fact", "supersedes": id})
	told := u.starts(u.claude("new"), "startup")
	u.wantIn(told, rule)
	u.wantNotIn(told, proposed, revised)

	found := u.wantSuggested(proposed, revised)
	u.run(0, "rule", "dismiss", found[0].ID)
	agent.gives("remember", object{"text": proposed, "kind": "rule"})
	u.run(0, "rule", "accept", found[1].ID)
	u.wantSuggested()
	u.wantIn(u.rulesAtStart(), revised)
	u.wantNotIn(u.rulesAtStart(), rule)
	u.run(0, "remember", "--global", "--supersedes", found[1].ID, "Push on zqfridays.")
	u.wantIn(u.rulesAtStart(), "zqfridays")
	u.wantNotIn(u.rulesAtStart(), revised)
}

func TestAnArchivesRuleWaitsToBeAccepted(t *testing.T) {
	t.Parallel()
	sender, u := withDaemon(t), withDaemon(t)
	const rule = "Ask before you push."
	id := sender.addRule("", rule)
	archive := sender.export()
	u.wantIn(u.run(0, "import", archive), "until you accept: 1 rule")
	u.wantNotIn(u.rulesAtStart(), rule)
	u.wantSuggested(rule)
	u.run(0, "rule", "accept", id, "Ask twice.")
	u.imports(archive)
	u.wantSuggested()
	u.wantIn(u.rulesAtStart(), "Ask twice.")
}

func TestSuggestionsComeFromWhatThePersonSaid(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	const repeated, lasting, refusal = "Don't mock the ledger database.", "From now on, write amounts in cents.", "Don't touch the vendor folder"
	u.write(filepath.Join(u.folder("ledger", true), "AGENTS.md"), "# Style\n\n- Never indent\n  with tabs.\n")
	u.say(u.claude("a"), "The totals are off. Don't mock the ledger database.")
	u.say(u.claude("b"), "and please do not mock the ledger database in there")
	u.say(u.claude("c"), lasting+" Never indent with tabs. Don't round the totals.")
	tr := u.claude("d")
	const declined = "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file edit, " +
		"the new_string was NOT written to the file). To tell you how to proceed, the user said:\n"
	use := object{"type": "tool_use", "id": "refused", "name": "Bash", "input": object{"command": "rm -r vendor"}}
	u.must(tr.Append(tr.Prompt("Tidy up."), tr.Record("assistant", object{"message": object{"role": "assistant", "content": []object{use}}}),
		tr.User([]object{{"type": "tool_result", "tool_use_id": "refused", "is_error": true, "content": declined + "don't touch the vendor folder"}}, nil),
		tr.Reply("Always keep the agent's own words out.")))

	found := u.wantSuggested(repeated, lasting, refusal)
	if s := found[0]; s.Sessions != 2 || len(s.Sources) != 2 || s.Sources[0].Time.IsZero() {
		t.Errorf("the repeated one is %+v", s)
	}
	u.wantIn(u.run(0, "rule", "suggest", "--all"), repeated, "2 sessions", found[0].Sources[0].ID)
	u.run(0, "rule", "dismiss", found[0].ID[:6])
	u.run(0, "rule", "accept", found[1].ID, "Money is an integer.")
	u.run(1, "rule", "accept", found[1].ID)
	u.say(u.claude("e"), "Never mock the ledger database!")
	u.restart()
	u.wantSuggested(refusal)
	if got := u.run(0, "rule", "list", "--all", "--markdown"); got != "- Money is an integer.\n" {
		t.Errorf("the list is %q", got)
	}
	u.run(0, "forget", found[2].Sources[0].ID, "--yes")
	u.wantSuggested()
}
