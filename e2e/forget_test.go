package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

func (u *user) contentOf(tr *world.Transcript) string {
	u.t.Helper()
	content, err := os.ReadFile(tr.Path)
	u.must(err)
	return string(content)
}

// fork copies a session as Claude Code does, and returns the copy.
func (u *user) fork(tr *world.Transcript, name string) *world.Transcript {
	u.t.Helper()
	fork := u.Transcript(tr.Shape, name, tr.Cwd)
	fork.Clock = tr.Clock
	u.must(fork.Append(strings.ReplaceAll(u.contentOf(tr), tr.ID, fork.ID)))
	return fork
}

func TestWhatIsErasedIsGoneAndStaysGone(t *testing.T) {
	for name, command := range map[string]func(id string, tr *world.Transcript) []string{
		"memory":  func(id string, _ *world.Transcript) []string { return []string{"forget", id} },
		"query":   func(string, *world.Transcript) []string { return []string{"forget", "--query", "ZQOUTPUT zqprompt"} },
		"session": func(_ string, tr *world.Transcript) []string { return []string{"forget", "--session", tr.ID[:8]} },
		"project": func(string, *world.Transcript) []string { return []string{"project", "purge", "ledger"} },
	} {
		t.Run(name, func(t *testing.T) {
			u := withDaemon(t)
			dir := u.folder("ledger", true)
			bystander := u.Transcript(world.Claude, "bystander", u.folder("shop", true))
			u.must(bystander.Append(bystander.Exchange("Discuss zqbystander", "Done.")))
			u.teach("teacher", dir)
			tr := u.claude("a")
			secrets := []string{"zqprompt", "zqcommand", "zqoutput", "zqfile", "zqreply"}
			u.must(tr.Append(tr.Prompt("Why does the zqprompt importer drop zqreply rows?"), tr.Command("run zqcommand", "zqoutput"),
				tr.Edit(filepath.Join(dir, "zqfile.go"), "x"), tr.Reply("The zqprompt importer drops zqreply rows because they have no key."),
				tr.Exchange("Discuss zqneighbour", "Done.")))
			u.sync()
			early := u.fork(tr, "early fork")
			u.wantIn(u.recall("Why does the zqprompt importer drop zqreply rows?").Specific.Context, "zqreply")
			id := u.only("zqoutput").ID
			args := command(id, tr)
			u.tell(rpc.Event{Name: rpc.EventSessionEnd, Cwd: dir}, tr)
			u.eventually("a checkpoint's page quotes it", func() bool {
				paths, _ := u.FilesContaining("zqprompt")
				return slices.ContainsFunc(paths, func(path string) bool { return filepath.Ext(path) == ".md" })
			})

			u.wantIn(u.run(1, args...), "To be erased", "--yes")
			u.wantIn(u.run(0, append(args, "--dry-run", "--yes")...), "Nothing was changed")
			preview := printed[rpc.Erasure](u, 1, args...)
			u.wantKept(secrets...)
			out := u.run(0, append(args, "--yes")...)
			u.wantIn(out, fmt.Sprintf("Erased %d memories", len(preview.IDs)), "own transcripts")
			u.wantNoTrace(secrets...)
			u.run(1, "show", id)

			u.must(tr.Append(tr.Exchange("Discuss zqgrowth", "Done.")))
			late := u.fork(early, "late fork")
			u.must(u.Stop())
			spooled := *tr
			spooled.Path = u.write(filepath.Join("profile", "p", tr.ID+".jsonl"), u.contentOf(tr))
			u.spool(&spooled, nil)
			u.must(u.Start())
			u.reread(tr, early, late)
			u.wantNoTrace(secrets...)
			u.wantNoHits(secrets...)
			u.wantKept("zqbystander")
			if name == "memory" || name == "query" {
				u.wantKept("zqneighbour", "zqgrowth")
			} else {
				u.wantNoTrace("zqneighbour", "zqgrowth")
			}
			if out := u.run(0, "why") + u.run(0, "sessions") + u.run(0, "usage", "--json"); strings.Contains(out, "zqprompt") {
				t.Errorf("it is still shown:\n%s", out)
			}
			u.say(u.claude("new work"), "Discuss zqnewwork")
			u.sync()
			u.wantKept("zqnewwork")
		})
	}
}

func TestForgetRefusesWhatIsUnclear(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	u.teach("a", u.folder("ledger", true))
	for _, id := range []string{"twins-1", "twins-2"} {
		tr := u.claude(id)
		tr.ID, tr.Path = id, filepath.Join(filepath.Dir(tr.Path), id+".jsonl")
		u.say(tr, "Discuss twins")
	}
	u.sync()
	for _, args := range [][]string{{}, {""}, {"--session", ""}, {"--query", " "}, {"--query", "two", "words"}, {"abcd", "--session", "a"}} {
		u.run(2, append([]string{"forget", "--yes"}, args...)...)
	}
	u.wantIn(u.run(1, "forget", "--yes", u.only("quokka").ID, "nosuchid"), "nosuchid")
	u.wantIn(u.run(1, "forget", "--yes", "--session", "absent"), "absent")
	u.wantIn(u.run(1, "forget", "--yes", "--session", "twins"), "twins-1", "twins-2")
	for _, query := range []string{"quokka absent", "%", ".*", `"broker quokka"`} {
		u.wantIn(u.run(0, "forget", "--yes", "--query", query), "Nothing was changed")
	}
	if got := u.sync().Exchanges; got != 33 {
		t.Errorf("%d exchanges are left", got)
	}
}

func TestForgettingASectionForgetsItsDocument(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	text := "# One\n\nzqfirst " + strings.Repeat("Some filler prose. ", 200) + "\n\n# Two\n\nzqsecond " + strings.Repeat("More prose. ", 200)
	path := u.write("notes/plan.md", text)
	u.write("notes/other.md", "zqother")
	u.run(0, "ingest", filepath.Dir(path))
	if erased := printed[rpc.Erasure](u, 0, "forget", u.only("zqsecond").ID, "--yes"); !erased.Done || len(erased.IDs) < 2 {
		t.Errorf("%+v", erased)
	}
	u.write(path, "A new opening.\n\n"+text)
	u.Run("ingest", filepath.Dir(path))
	u.wantNoTrace("zqfirst", "zqsecond")
	u.wantKept("zqother")
}

// bulk stores enough history for an erasure to take a while.
func (u *user) bulk() {
	u.t.Helper()
	tr := u.Transcript(world.Claude, "bulk", u.folder("shop", true))
	u.must(tr.Append(exchanges(tr, 1, 600)))
	u.sync()
}

func TestAnErasureThatIsKilledMidwayFinishesOnRestart(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	u.bulk()
	interrupted := 0
	for round := 0; round < 20 && interrupted < 3; round++ {
		tr, word := u.claude(fmt.Sprint("doomed ", round)), "zqdoomed"+marker(round)
		u.must(tr.Append(tr.Exchange("Discuss "+word, "Done.")))
		u.sync()
		id := u.only(word).ID
		forget := u.Spawn("forget", id, "--yes")
		u.eventually("the memory is deleted", func() bool {
			_, err := world.Call(u.World, rpc.MemoryGet, rpc.GetParams{ID: id})
			return err != nil
		})
		time.Sleep(time.Duration(interrupted) * 10 * time.Millisecond)
		u.must(u.Kill())
		left, err := u.FilesContaining(word)
		u.must(err)
		if result := forget.Wait(); len(left) > 0 {
			if interrupted++; result.Code != 1 {
				t.Errorf("it is in %v, but: %s", left, result)
			}
		}
		u.must(u.Start())
		u.wantNoHits(word)
		u.eventually("the erasure finishes unasked", func() bool {
			paths, err := u.FilesContaining(word)
			return err == nil && len(paths) == 0
		})
	}
	if interrupted == 0 {
		t.Error("no erasure was caught midway")
	}
	if got := u.sync().Exchanges; got != 600 {
		t.Errorf("%d exchanges are left", got)
	}
}

func TestSearchAndRecallAnswerDuringAnErasure(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	u.bulk()
	u.teach("a", u.folder("ledger", true))
	tr := u.claude("doomed")
	u.say(tr, "Discuss zqdoomed")
	done := make(chan struct{})
	var searchers sync.WaitGroup
	for searcher := range 2 {
		searchers.Go(func() {
			for n := 0; ; n++ {
				prompt := rpc.Event{Name: rpc.EventPrompt, Agent: "claude", SessionID: fmt.Sprint(searcher, "-", n), Cwd: tr.Cwd, Prompt: brokerQuestion}
				if told, err := world.Call(u.World, rpc.HookEvent, prompt); err != nil || !strings.Contains(told.Context, "wombat") {
					t.Errorf("a prompt was given %+v, %v", told, err)
					return
				}
				result, err := world.Call(u.World, rpc.MemorySearch, rpc.SearchParams{Query: marker(500)})
				if err != nil || len(result.Hits) != 1 {
					t.Errorf("a search gave %+v, %v", result.Hits, err)
					return
				}
				select {
				case <-done:
					return
				default:
				}
			}
		})
	}
	result := u.Run("forget", "--session", tr.ID, "--yes")
	left, err := u.FilesContaining("zqdoomed")
	close(done)
	searchers.Wait()
	if result.Code != 0 || err != nil || len(left) > 0 {
		t.Errorf("it is in %v (%v) after %s", left, err, result)
	}
}

func TestABlankQueryDoesNotKeepIDsFromBeingForgotten(t *testing.T) {
	u := withDaemon(t)
	note := call(u, rpc.MemoryRemember, rpc.RememberParams{Text: "The zqwalrus is kept."})
	erased := call(u, rpc.MemoryForget, rpc.ForgetParams{IDs: []string{note.ID}, Query: " ", Confirm: true})
	if !slices.Equal(erased.IDs, []string{note.ID}) || len(u.search("zqwalrus")) > 0 {
		t.Errorf("erased %q, and %d hits remain", erased.IDs, len(u.search("zqwalrus")))
	}
}
