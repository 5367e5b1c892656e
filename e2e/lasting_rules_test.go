package e2e

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"aforesaid/internal/delivery"
	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

func TestChoicesFollowAMovedHomeFolder(t *testing.T) {
	t.Parallel()
	old := newUser(t)
	old.must(old.Configure("ingest_dirs = ['~/docs']\nexclude = ['~/secret']\n"))
	old.write("docs/gone.md", "zqerased")
	old.write("docs/kept.md", "zqdocument")
	old.must(old.Start())
	old.say(old.Transcript(world.Claude, "a", old.folder("shop", true)), "Discuss zqhistory")
	old.run(0, "pause", "--project="+old.folder("ledger", true))
	old.sync()
	old.run(0, "forget", old.only("zqerased").ID, "--yes")
	document := old.only("zqdocument").ID
	old.must(old.Stop())
	old.say(old.Transcript(world.Claude, "unread", old.folder("secret", true)), "Discuss zqexcluded")
	old.write("off/.aforesaid.toml", "enabled = false")
	old.say(old.Transcript(world.Claude, "unread too", old.folder("off", true)), "Discuss zqdisabled")

	u := newUser(t)
	u.must(os.RemoveAll(u.UserHome))
	u.must(os.Rename(old.UserHome, u.UserHome))
	u.say(u.claude("paused"), "Discuss zqpaused")
	u.say(u.Transcript(world.Claude, "b", u.folder("shop", true)), "Discuss zqlater")
	u.must(u.Start())
	u.sync()
	u.wantNoTrace("zqerased", "zqpaused", "zqexcluded", "zqdisabled")
	if got := u.only("zqdocument").ID; got != document {
		t.Errorf("the document's id went from %s to %s", document, got)
	}
	if before, after := u.only("zqhistory").Project, u.only("zqlater").Project; before != after {
		t.Errorf("the project went from %v to %v", before, after)
	}
}

func TestAPauseHoldsInAnotherLetterCase(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	upper, lower := u.folder("Ledger", true), u.project()
	u.run(0, "pause", "--project="+upper)
	if _, err := os.Stat(lower); err != nil { // this disk minds case, so a link gives the folder both names
		u.must(os.Rename(upper, lower))
		u.must(os.Symlink(lower, upper))
	}
	u.say(u.claude("a"), "Discuss zqpaused")
	u.sync()
	u.wantNoTrace("zqpaused")
}

func TestAnExclusionLiftedWhileTheDaemonIsDownHoldsForItsTime(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.must(u.Configure("exclude = ['~/ledger']\n"))
	u.must(u.Start())
	u.sync()
	u.must(u.Stop())
	tr := u.claude("a")
	u.say(tr, "Discuss zqexcluded")
	time.Sleep(20 * time.Millisecond) // file times lag the clock
	u.must(u.Configure("save_interval = 9\n"))
	u.say(tr, "Discuss zqafterwards")
	u.must(u.Start())
	u.sync()
	u.wantNoTrace("zqexcluded")
	u.wantKept("zqafterwards")
}

func TestARuleThatOnlyAHookSawHolds(t *testing.T) {
	u := withDaemon(t)
	u.must(u.Stop())
	u.write("ledger/.aforesaid.toml", "enabled = false")
	tr := u.claude("a")
	u.say(tr, "Discuss zqdisabled")
	u.eventually("the hook has seen the marker", func() bool {
		u.hook("claude", tr.Payload("Stop", nil))
		return !delivery.SeenOff(u.Home, tr.ID).IsZero()
	})
	u.must(os.RemoveAll(u.project()))
	u.say(tr, "Discuss zqafterwards")
	u.must(u.Start())
	u.sync()
	u.wantNoTrace("zqdisabled")
	u.wantKept("zqafterwards")
}

func TestRulesHoldWhileTheirFileIsBeingSaved(t *testing.T) {
	for file, rule := range map[string]string{".aforesaid/config.toml": "exclude = ['~/ledger']", "ledger/.aforesaid.toml": "enabled = false"} {
		u := withDaemon(t)
		path := u.write(filepath.FromSlash(file), rule)
		tr := u.claude("a")
		u.say(tr, "Discuss zqexcluded")
		u.sync()
		// Some editors empty the file, and others move it away.
		for _, begin := range []func() error{func() error { return os.Truncate(path, 0) }, func() error { return os.Rename(path, path+"~") }} {
			u.must(begin())
			saved := make(chan error)
			time.AfterFunc(100*time.Millisecond, func() { saved <- os.WriteFile(path, []byte(rule), 0o600) })
			u.say(tr, "Discuss zqexcluded")
			u.tell(rpc.Event{Name: rpc.EventStop, Cwd: tr.Cwd}, tr)
			u.must(<-saved)
			u.sync()
			u.wantNoTrace("zqexcluded")
		}
	}
}

func TestAPauseOfEverythingDoesNotTravel(t *testing.T) {
	t.Parallel()
	old, u := withDaemon(t), withDaemon(t)
	old.run(0, "pause", "--project="+old.folder("ledger", true))
	old.run(0, "pause")
	path := old.export()
	u.wantIn(u.run(0, "import", path, "--dry-run"), "Would take over 1 pause")
	if pauses := u.imports(path).Pauses; len(pauses) != 1 || pauses[0].Project != "ledger" {
		t.Errorf("the pauses are %+v", pauses)
	}
}
