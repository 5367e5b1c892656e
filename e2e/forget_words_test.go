package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"aforesaid/internal/config"
	"aforesaid/internal/delivery"
	"aforesaid/internal/store"
	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

func TestAForgottenWordIsInNoByteWhereverItStood(t *testing.T) {
	t.Parallel()
	u, other := withDaemon(t), withDaemon(t)
	u.must(u.Configure("ingest_dirs = ['~/watched']\n"))
	spool := func(session, text string) {
		for _, event := range []rpc.Event{{Name: rpc.EventPrompt, Prompt: text}, {Name: rpc.EventStop, Reply: text}} {
			event.ID, event.Time, event.Agent, event.SessionID, event.Cwd = store.ID(session, event.Name), time.Now(), "generic", session, u.project()
			u.must(delivery.Store(u.Home, config.Defaults(), event))
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	vault := filepath.Join(u.Home, "vault", "notes")
	// The first word is short enough to need a boundary, and the second is not.
	for round, word := range []string{"zqwalrus", "zq7narwhal"} {
		planted := func() string {
			return "see " + pick("", "\x1b[01;31m", `a\n`, "k%3D", "run -p", "backup_", "(", "是", "\u00a0", `\u0022`) +
				pick(word, strings.ToUpper(word)) + pick("", "\x1b[0m", "_HOST=1", ".txt", "%20", "。", `\n`) + " there"
		}
		for n := range 6 {
			name := fmt.Sprint(round, "-", n)
			session := func(way string, shape world.Shape) *world.Transcript {
				return u.Transcript(shape, way+name, u.project())
			}
			tr := session("prompt", world.Claude)
			u.must(tr.Append(tr.Exchange(planted(), "Done.")))
			tr = session("reply", world.Claude)
			u.must(tr.Append(tr.Exchange("Look", planted())))
			tr = session("tools", world.Claude)
			u.must(tr.Append(tr.Prompt("Run"), tr.Command(planted(), "ok"), tr.Reply("Done."), tr.Prompt("Again"), tr.Command("ls", planted()), tr.Reply("Done."),
				tr.Prompt("Edit"), tr.Edit(filepath.Join(u.project(), "old_"+word+".go"), "x"), tr.Reply("Done.")))
			tr = session("branch", world.Claude)
			u.must(tr.Append(tr.User("Carry on", object{"gitBranch": "fix/" + word + "_2"}), tr.Reply("Done.")))
			call(u, rpc.HookEvent, rpc.Event{Name: rpc.EventPrompt, Agent: "generic", SessionID: "hooks" + name, Cwd: u.project(), Prompt: planted()})
			call(u, rpc.HookEvent, rpc.Event{Name: rpc.EventStop, Agent: "generic", SessionID: "hooks" + name, Cwd: u.project(), Reply: "Done."})
			call(u, rpc.MemoryRemember, rpc.RememberParams{Text: planted() + name})
			u.write(filepath.Join("docs", name+".md"), planted())
			u.write(filepath.Join("watched", name+".md"), planted())
			call(u, rpc.HookEvent, rpc.Event{Name: rpc.EventToolEnd, Agent: "generic", SessionID: "tool" + name, Cwd: u.project(),
				Tool: &rpc.ToolUse{ID: name, Name: "Bash", Input: `{"command":"ls"}`, Output: planted()}})
			call(u, rpc.HandoffPut, rpc.HandoffPutParams{Cwd: u.folder("handoff"+name, true), Text: planted()})
			call(u, rpc.MemoryRemember, rpc.RememberParams{Text: "A fact " + name, Subject: planted(), Kind: "rule", Cwd: u.project()})
			tr = session("codex", world.Codex)
			u.must(tr.Append(tr.Exchange(planted(), planted())))
			tr = session("summary", world.Claude)
			u.say(tr, "Carry on")
			u.answerSave(tr, "Diary: we settled the matter at last, so "+planted())

			tr = other.Transcript(world.Claude, "archived"+name, other.project())
			other.must(tr.Append(tr.Prompt(planted()), tr.Command(planted(), planted()), tr.Reply(planted())))
			call(other, rpc.MemoryRemember, rpc.RememberParams{Text: planted() + " archived " + name})
			other.run(0, "ingest", other.write(name+".md", planted()))
			spool("early"+name, planted())
		}
		archive := other.export()
		u.imports(archive)
		u.restart()
		u.write(filepath.Join(vault, "title.md"), "---\ntitle: About "+word+"\n---\nA titled note.")
		u.write(filepath.Join(vault, "tag.md"), "---\ntags: ["+word+"]\n---\nA tagged note.")
		u.write(filepath.Join(vault, "on-"+word+".md"), "A named note.")
		u.say(u.claude(fmt.Sprint("bystander", round)), "Discuss zqbystander")
		u.run(0, "ingest", filepath.Join(u.UserHome, "docs"))
		u.sync()
		u.wantKept(word)
		spool(fmt.Sprint("late", round), planted())

		erased := printed[rpc.Erasure](u, 0, "forget", "--query", word, "--yes")
		if len(erased.IDs) < 6*19+4 || len(erased.Remains) > 0 {
			t.Errorf("%d memories were erased, and %+v remains", len(erased.IDs), erased.Remains)
		}
		u.wantNoTrace(word)
		u.wantNoHits(word)
		u.imports(archive)
		u.restart()
		u.sync()
		u.wantNoTrace(word)
		u.wantKept("zqbystander")
	}
}

func TestTextEditedOutOfANoteCanBeForgotten(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.claude("a")
	u.say(tr, "Discuss the door")
	u.answerSave(tr, "We decided that the door code is zqfiled, because the old one was known to all.")
	u.write(filepath.Join(u.Home, "vault", "notes", "door.md"), "The gate code is zqwritten.")
	u.sync()
	for _, word := range []string{"zqwritten", "zqfiled"} {
		note := u.only(word)
		path := note.Path
		content, err := os.ReadFile(path)
		u.must(err)
		u.write(path, strings.ReplaceAll(string(content), word, "elsewhere"))
		u.sync()
		u.wantIn(u.run(0, "forget", "--query", word, "--yes"), "Erased")
		u.wantNoTrace(word)
		u.run(0, "show", note.ID)
	}
}

func TestAnErasureSaysWhatRemains(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	dir := u.folder("zqfolder", true)
	u.say(u.Transcript(world.Claude, "a", dir), "Discuss zqfolder and zqcommon")
	u.say(u.Transcript(world.Claude, "b", dir), "Discuss zqcommon")
	u.wantIn(u.run(0, "forget", "--query", "zqfolder zqcommon", "--yes"), `"zqcommon" is still in 1 memory`, "memory.db", "names of projects")
}
