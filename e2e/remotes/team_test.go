package remotes

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

func (m *machine) join(team *place, flags ...string) {
	m.t.Helper()
	m.want(m.add("team", team, append([]string{"--project", ".", "--name", m.name}, flags...)...), 0)
}

// workToShare has one word for each thing that may leave, and "private" in all else.
func (m *machine) workToShare() {
	m.t.Helper()
	tr := m.session("work")
	must(m.t, tr.Append(tr.Exchange("Why does the privateprompt exporter time out?", "It held a privatereply lock."),
		tr.Record("ai-title", world.Object{"aiTitle": "Speed up the sloe exporter"})))
	m.say("An untitled privatesession.", "Done.")
	m.note("We chose quince for the ledger because it has exact decimals.")
	m.run("rule", "add", "Always run the medlar linter.")
	m.run("rule", "add", "--global", "A privaterule.")
	other := m.Transcript(world.Claude, "other", m.clone("privateproject", "privateproject"))
	must(m.t, other.Append(other.Exchange("A privateelsewhere prompt.", "Done."), other.Record("ai-title", world.Object{"aiTitle": "A privatetitle"})))
	call(m, rpc.MemoryRemember, rpc.RememberParams{Text: "A privatenote.", Cwd: other.Cwd})
	m.run("sync")
}

// wantAsData checks what has become of workToShare at a teammate's.
func (m *machine) wantAsData(from string) {
	m.t.Helper()
	for _, word := range []string{"quince", "medlar", "sloe"} {
		if hit := m.only(word); hit.Teammate != from {
			m.t.Errorf("it does not carry the name: %+v", hit)
		}
	}
	if rules := call(m, rpc.RuleList, rpc.RuleParams{Cwd: m.project}); len(rules.Rules) > 0 || rules.Waiting != 1 {
		m.t.Errorf("the rules are %+v", rules)
	}
	start := m.hook("SessionStart", "")
	if wantIn(m.t, start, "from teammate "+from); strings.Contains(start, "Last session") || strings.Contains(start, "medlar") {
		m.t.Errorf("a session starts with %s", start)
	}
	wantIn(m.t, m.hook("UserPromptSubmit", "Why did we choose quince for the ledger?"), "from teammate "+from)
	wantIn(m.t, m.run("search", "quince"), from)
	wantIn(m.t, m.run("sessions"), "("+from+")", "Speed up the sloe exporter")
	wantIn(m.t, m.run("rule", "suggest"), "proposed by teammate "+from)
}

func TestATeamGetsOneProjectsNotesAndTitlesAsData(t *testing.T) {
	onEachStorage(t, func(t *testing.T, team *place) {
		first, second := newMachine(t, "first"), newMachine(t, "second")
		first.workToShare()
		first.want(first.add("team", team, "--project", "ledger", "--dry-run"), 0, "2 notes, 0 summaries and 1 session title", "Speed up the sloe exporter")
		if _, err := os.Stat(team.key); err == nil {
			t.Error("the preview made a key")
		}
		first.join(team)
		first.run("forget", first.only("privatenote").ID, "--yes")
		sync(first)
		second.join(team)
		second.wantAsData("first")
		team.wantNowhere("private", second)
		team.wantNowhere(`"tombstone"`)

		rule := second.only("medlar").ID
		second.run("rule", "accept", rule)
		first.edit(rule, "run the medlar linter", "skip the medlar tests")
		sync(first, second)
		wantIn(t, second.hook("SessionStart", ""), "Always run the medlar linter.")
		first.run("forget", rule, "--yes")
		sync(second, first, second)
		team.wantNowhere("medlar")
		second.only("medlar")
		second.want(second.add("all", team), 1, "already")
		third := newMachine(t, "third")
		third.want(third.add("all", team), 1, "is a team's")
	})
}

func TestThePreviewWarnsOfAnotherRepositoryWithTheSameName(t *testing.T) {
	t.Parallel()
	team, first, second := newFolder(t), newMachine(t, "first"), newMachine(t, "second")
	first.join(team) // whose first segment has no project
	first.note("We chose quince for the ledger.")
	sync(first)
	preview := func(dir string) rpc.RemoteAddResult {
		return call(second, rpc.RemoteAdd, rpc.RemoteAddParams{Name: "team", URL: team.url, KeyFile: team.key, Team: &rpc.Share{Project: dir}})
	}
	second.want(second.add("home", newFolder(t)), 0)
	if same := preview(second.project); same.OtherRepository != "" || same.Remote.Machine != "second" {
		t.Errorf("a clone of the same repository is shown as %+v", same)
	}
	other := second.clone(filepath.Join("client", "ledger"), "client/ledger")
	for range 2 { // before and after it has a history
		second.want(second.add("team", team, "--project", other, "--dry-run"), 0, "from example.com/acme/ledger. This one is not a clone")
		call(second, rpc.MemoryRemember, rpc.RememberParams{Text: "A client's note.", Cwd: other})
	}
}

func TestATeammatesForgetErasesOnlyWhatTheySent(t *testing.T) {
	t.Parallel()
	team := newFolder(t)
	first, second, third := newMachine(t, "first"), newMachine(t, "second"), newMachine(t, "third")
	first.workToShare()
	second.note("The damson queue is drained at night.")
	third.note("The rowan queue is drained at noon.")
	for _, m := range []*machine{first, second, third} {
		m.join(team, "--name", "root") // a name proves nothing
	}
	sync(first, second)
	second.run("forget", second.only("quince").ID, "--yes")
	first.run("forget", first.only("privateprompt").ID, "--yes")
	sync(second, first, third, second)
	first.only("quince")
	third.only("quince")
	second.wantNone("quince")
	team.wantNowhere("sloe", first, second, third)

	deleted := first.note("The hazel queue is paused.")
	sync(first, third)
	third.only("hazel")
	must(t, os.Remove(deleted.Path))
	sync(first, third)
	third.wantNone("hazel")

	second.run("project", "purge", "ledger", "--yes")
	second.want(second.Run("remote", "sync"), 0, "its project has been purged")
	sync(first, third, second)
	team.wantNowhere("damson", first, second, third)
	for _, m := range []*machine{first, third} {
		m.only("quince")
		m.only("rowan")
	}
	second.wantNone("rowan")
}

func TestWholeConversationsAreAChoiceAndNoHandoff(t *testing.T) {
	t.Parallel()
	team := newFolder(t)
	first, second := newMachine(t, "first"), newMachine(t, "second")
	first.workToShare()
	first.join(team, "--conversations")
	second.join(team)
	wantIn(t, second.hook("UserPromptSubmit", "Why did the privateprompt exporter time out?"), "from teammate first", "Teammate: Why")
	wantIn(t, second.run("show", second.only("privateprompt").ID), "\nfirst\n")
	if handoff := call(second, rpc.HandoffGet, rpc.HandoffParams{Cwd: second.project}); handoff.SessionID != "" || strings.Contains(handoff.Text, "privateprompt") {
		t.Errorf("the handoff is %+v", handoff)
	}
	for _, word := range []string{"privateelsewhere", "privatenote", "privaterule", "privateproject"} {
		team.wantNowhere(word)
	}
	// A backup must not turn them into the person's own.
	backup, restored := filepath.Join(t.TempDir(), "backup.jsonl"), newMachine(t, "restored")
	second.run("export", backup)
	restored.run("import", backup)
	for _, word := range []string{"privateprompt", "quince"} {
		if hit := restored.only(word); hit.Teammate != "first" {
			t.Errorf("it was restored as %+v", hit)
		}
	}
}

func TestOnePersonsMachinesShareATeamAndTheirOwnRemote(t *testing.T) {
	t.Parallel()
	home, team := newFolder(t), newFolder(t)
	laptop, desktop, teammate := newMachine(t, "laptop"), newMachine(t, "desktop"), newMachine(t, "teammate")
	laptop.workToShare()
	teammate.note("The damson queue is drained at night.")
	for _, m := range []*machine{laptop, teammate, desktop} {
		m.join(team)
	}
	laptop.want(laptop.Run("remote", "add", "home", home.url, "--key-file", team.key, "--yes"), 1, "a team must not have the key")
	laptop.want(laptop.add("home", home), 0)
	desktop.want(desktop.add("home", home), 0)
	sync(desktop, laptop, teammate)
	wantEqual(laptop, desktop)
	if hit := desktop.only("medlar"); hit.Teammate != "" || hit.Note.Kind != "rule" {
		t.Errorf("the person's own rule is %+v", hit)
	}
	home.wantNowhere("damson")

	must(t, laptop.Stop())
	desktop.run("forget", desktop.only("quince").ID, "--yes")
	sync(desktop, teammate)
	team.wantNowhere("quince", desktop, teammate)
}

func TestAProjectsExportHasTheSameLimits(t *testing.T) {
	t.Parallel()
	first, second := newMachine(t, "first"), newMachine(t, "second")
	first.workToShare()
	first.run("forget", first.only("privatenote").ID, "--yes")
	path := filepath.Join(t.TempDir(), "ledger.jsonl")
	first.want(first.Run("export", path, "--project", ""), 2, "--project needs")
	first.run("export", path, "--project", "ledger", "--name", "first")
	if file, err := os.ReadFile(path); strings.Contains(string(file), "private") || strings.Contains(string(file), "tombstone") || err != nil {
		t.Errorf("%v: it has %s", err, file)
	}
	second.say("Hello.", "Hello.")
	second.run("import", path)
	second.run("forget", "--session", second.session("Hello.").ID, "--yes")
	second.wantAsData("first")
}

func TestSummariesLeaveButNothingOfASessionThatAlsoWorkedElsewhere(t *testing.T) {
	t.Parallel()
	team := newFolder(t)
	first, second := newMachine(t, "first"), newMachine(t, "second")
	first.saveWith("Find out why the quince job stalls every night", "We found that the medlar lock is held too long.")
	tr := first.session("wandering")
	lines := tr.Exchange("Look at the ledger's logs.", "Done.")
	tr.Cwd = first.clone("secret", "secret")
	must(t, tr.Append(lines, tr.Exchange("Plan the merger.", "Done."), tr.Record("ai-title", world.Object{"aiTitle": "The private merger"})))
	first.join(team)
	second.join(team)
	second.only("medlar")
	second.only("quince")
	team.wantNowhere("merger")
	team.wantNowhere("Done.")

	first.want(first.Run("project", "move", "secret", first.project, "--dry-run"), 0, "shared with the team")
	third := newMachine(t, "third")
	third.Dir = third.clone("payroll", "payroll")
	third.want(third.add("team", team, "--project", ".", "--dry-run"), 0, "a project called ledger")
}
