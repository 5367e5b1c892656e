package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

// lateHistory is a transcript from before any purge, which the daemon has not seen.
func (u *user) lateHistory(name, dir string) {
	u.t.Helper()
	tr := u.Transcript(world.Claude, name, dir)
	u.must(tr.Append(tr.Exchange("Discuss zqlate", "Done.")))
}

func TestAPurgedProjectLeavesNoNameAndStaysOut(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	names := []string{"zqfolder", "zqnamed", "zqspace", "zqremote", "zqsub", "zqpapers", "zqlate", "zqsaid"}
	u.must(u.Configure("ingest_dirs = ['~/zqfolder/zqpapers']\n"))
	dir, sub := u.clone("zqfolder", "https://example.org/acme/zqremote.git"), u.folder("zqfolder/zqsub", false)
	u.write("zqfolder/.aforesaid.toml", "workspace = 'zqspace'\nproject = 'zqnamed'\n")
	u.write("zqfolder/zqpapers/plan.md", "A zqsaid plan.")
	u.write("zqfolder/zqpapers/binary.md", "\x00\x01\x00 zqsaid") // which the log tells of
	claude, codex := u.Transcript(world.Claude, "a", sub), u.Transcript(world.Codex, "b", dir)
	u.say(claude, "Discuss zqsaid")
	u.must(claude.Append("not JSON\n"))
	u.say(codex, "Discuss zqsaid")
	u.answerSave(claude, "Diary: we discussed the zqsaid matter at length, and settled it.")
	u.tell(rpc.Event{Name: rpc.EventSessionEnd, Cwd: sub}, claude)
	hooked := u.Transcript(world.Claude, "hooks", dir)
	u.tell(rpc.Event{Name: rpc.EventPrompt, Cwd: dir, Prompt: "Discuss zqsaid"}, hooked)
	u.tell(rpc.Event{Name: rpc.EventStop, Cwd: dir, Reply: "Done."}, hooked)
	u.tell(rpc.Event{Name: rpc.EventPrompt, Cwd: dir, Prompt: "This zqsaid turn is still under way"}, codex)
	call(u, rpc.MemoryRemember, rpc.RememberParams{Text: "A zqsaid fact.", Cwd: dir})
	call(u, rpc.HandoffPut, rpc.HandoffPutParams{Cwd: dir, Text: "Go on with zqsaid."})
	u.run(0, "pause", "--project="+dir)
	u.run(0, "resume", "--project="+dir)
	u.say(u.Transcript(world.Claude, "bystander", u.folder("shop", true)), "Discuss zqbystander")
	u.sync()
	before := u.export()
	u.must(os.Remove(filepath.Join(dir, "zqpapers", "binary.md")))

	// Only the user's own settings still name it.
	wantNoName := func(when string) {
		t.Helper()
		for _, name := range names {
			paths, err := u.FilesContaining(name)
			if err != nil || len(paths) > 1 || len(paths) == 1 && filepath.Base(paths[0]) != "config.toml" {
				t.Errorf("%s, %q is in %v (%v)", when, name, paths, err)
			}
		}
	}
	u.run(0, "project", "purge", "zqnamed", "--yes")
	wantNoName("after the purge")
	u.restart()
	u.lateHistory("c", sub)
	u.reread(claude, codex)
	u.imports(before)
	wantNoName("after reading everything again")
	after := u.export()
	if records := strings.Join(u.records(after), "\n"); strings.Contains(records, "zqfolder") || strings.Contains(records, "zqnamed") {
		t.Errorf("an archive names it:\n%s", records)
	}

	u.must(os.Rename(dir, dir+".away"))
	u.lateHistory("d", sub)
	u.lateHistory("e", filepath.Join(dir, "never", "seen"))
	u.sync()
	wantNoName("once its folder has gone")
	u.wantKept("zqbystander")

	u.must(os.Rename(dir+".away", dir))
	u.say(codex, "Discuss zqnew")
	u.lateHistory("f", dir)
	u.sync()
	if got := u.only("zqnew").Project; got != "zqnamed" {
		t.Errorf("new work is in the project %q", got)
	}
	u.wantNoTrace("zqlate", "zqsaid")
}

func TestAPurgeTravelsWithoutTheProjectsName(t *testing.T) {
	t.Parallel()
	old, u := withDaemon(t), withDaemon(t)
	old.say(old.Transcript(world.Claude, "a", old.folder("zqfolder", true)), "Discuss zqsaid")
	dir := u.folder("code/zqfolder", true)
	u.lateHistory("own", dir)
	u.sync()
	old.say(old.Transcript(world.Claude, "b", old.folder("shop", true)), "Discuss zqbystander")
	old.run(0, "project", "purge", "zqfolder", "--yes")

	u.imports(old.export(), "--map="+old.UserHome+"=~/code", "--yes")
	u.lateHistory("later", dir)
	u.sync()
	u.wantNoTrace("zqlate", "zqfolder")
}

func TestAPurgeKeepsAPauseAndSaysSo(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.Transcript(world.Claude, "a", u.folder("zqfolder", true))
	u.say(tr, "Discuss zqsaid")
	u.run(0, "pause", "--project="+tr.Cwd)
	u.wantIn(u.run(0, "project", "purge", "zqfolder", "--yes"), "is still in", "paused")
	u.say(tr, "Discuss zqpaused")
	u.run(0, "resume", "--project=zqfolder")
	u.run(0, "project", "purge", "zqfolder", "--yes")
	u.wantNoTrace("zqsaid", "zqpaused", "zqfolder")
}
