package e2e

import (
	"path/filepath"
	"slices"
	"testing"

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
