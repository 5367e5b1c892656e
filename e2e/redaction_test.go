package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"aforesaid/internal/store"
	"aforesaid/rpc"
)

func TestPrivateTextInToolCallsIsNotStored(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.claude("a")
	u.must(tr.Append(tr.Prompt("Run it"), tr.Command("echo zqkept <private>zqcommand.txt</private> done", "ok"),
		tr.Command("cat plan.md", "zqshown <private>zqoutput</private>"), tr.Reply("Done.")))
	u.sync()
	u.wantKept("zqkept", "zqshown")
	u.wantNoTrace("zqcommand", "zqoutput")
}

func TestWhatEarlierRulesLetThroughIsRedactedAndWiped(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.claude("a")
	u.must(tr.Append(tr.Prompt("Why does zqkept fail with SLOT"), tr.FailedCommand("make SLOT", "SLOT"), tr.Reply("It fails with SLOT today.")))
	u.sync()
	id := u.only("zqkept").ID
	u.tell(rpc.Event{Name: rpc.EventSessionEnd, Cwd: tr.Cwd}, tr)
	u.sync()
	// The secret is put in behind the rules' back, and then reaches the index and a page.
	const secret = "zq7" + "hunt9er"
	u.queryDatabase(`UPDATE entries SET text = replace(text, 'SLOT', 'password' || char(27) || '[0m=` + secret + `'),
		input = replace(input, 'SLOT', '<private>zqhidden</private>') RETURNING 1`)
	u.queryDatabase("UPDATE meta SET value = value + 1 WHERE key IN ('epoch', 'erasures') RETURNING 1")
	u.must(u.Start())
	u.sync()
	u.wantKept("zqhidden")
	if paths, _ := u.FilesContaining(secret); !slices.ContainsFunc(paths, func(path string) bool { return filepath.Ext(path) == ".md" }) {
		t.Fatalf("no page has the secret: %v", paths)
	}

	u.queryDatabase("DELETE FROM meta WHERE key = 'redaction' RETURNING 1")
	u.must(u.Start())
	u.eventually("it is wiped unasked", func() bool {
		paths, err := u.FilesContaining(secret)
		return err == nil && len(paths) == 0
	})
	u.sync()
	u.wantNoTrace(secret, "zqhidden")
	u.wantNoHits("zqhidden")
	u.wantIn(u.run(0, "show", id), "password=[REDACTED]", "[private]")
}

func TestTheNotesThatWeWroteAreRedactedAgainAndTheUsersAreNot(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	const secret, usersOwn = "zq7" + "hunt9er", "zq8" + "gath3rer"
	ours := u.note("The zqwalrus logs in with SLOT today.").Path
	theirs := u.write(u.vaultPath("mine.md"), "The zqnarwhal has password="+usersOwn+"\n")
	u.sync()
	// The file and the database are left as earlier rules would have left them.
	u.queryDatabase("UPDATE entries SET text = replace(replace(text, 'SLOT', 'password=" + secret + "'), '[REDACTED]', '" + usersOwn + "') RETURNING 1")
	written := strings.Replace(u.fileText(ours), "---\n", "---\nmine: kept # as it is\n", 1)
	leaky := strings.Replace(written, "SLOT", "password="+secret, 1)
	u.write(ours, leaky)
	u.queryDatabase("UPDATE notes SET hash = '" + store.ID(leaky) + "' WHERE name <> 'mine' RETURNING 1")
	u.queryDatabase("DELETE FROM meta WHERE key = 'redaction' RETURNING 1")
	u.must(u.Start())
	u.sync()
	u.wantNoTrace(secret)
	if got, want := u.fileText(ours), strings.Replace(written, "SLOT", "password=[REDACTED]", 1); got != want {
		t.Errorf("our note is\n%s\nwant\n%s", got, want)
	}
	if paths, err := u.FilesContaining(usersOwn); !slices.Equal(paths, []string{theirs}) {
		t.Errorf("the user's secret is in %v (%v)", paths, err)
	}
}
