package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"aforesaid/internal/testenv/world"
)

func TestDamagedLinesLoseNoWholeRecordAndNagOnlyInStatus(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.claude("damaged")
	u.must(tr.Append(
		strings.TrimSpace(tr.Prompt("Why is the total off?")), tr.Reply("It is zqjoined."),
		tr.Prompt("And for credit notes?"), `{"type":"assistant","message":{"content":"cut sho`, tr.Reply("It is zqaftercut."),
		tr.Prompt("And for quotations?"), "\x00\x00\x00", tr.Reply("It is zqafternul."),
	))
	status := u.sync()
	u.wantHumans(tr, 3)
	u.wantKept("zqjoined", "zqaftercut", "zqafternul")
	if len(status.Warnings) != 1 || len(status.Problems()) != 0 {
		t.Errorf("the warnings are %q, and of those harmless %q", status.Warnings, status.Harmless)
	}
	u.wantIn(u.run(0, "status"), "skipped 1 malformed", "no action is needed")
	for _, check := range u.examine().Checks {
		if strings.Contains(check.Detail, "skipped") && check.Result != "ok" {
			t.Errorf("doctor found %+v", check)
		}
	}
	wantNag := func(want string) {
		t.Helper()
		for _, command := range [][]string{{"sessions"}, {"search", "zqjoined"}, {"project", "list"}, {"sync"}} {
			if got, _, _ := strings.Cut(u.Run(command...).Stderr, ";"); got != want {
				t.Errorf("%v says %q, want %q", command, got, want)
			}
		}
	}
	wantNag("")
	u.write(filepath.Join(u.folder("ledger", true), ".aforesaid.toml"), "enabled = maybe\n")
	u.say(tr, "One more thing.")
	u.sync()
	wantNag("1 warning")
}

func TestIngestSaysWhyNothingWasStored(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	u.wantIn(u.run(1, "ingest", u.folder("empty", false)), "nothing to read")

	observer := u.Transcript(world.Claude, "observer", u.folder(".claude-mem/observer-sessions", false))
	out := u.run(1, "ingest", u.write("in/observer.jsonl", observer.Exchange("Discuss zqobserved", "Done.")))
	u.wantIn(out, "it was read", "another tool's own session", "every file was left out")
}
