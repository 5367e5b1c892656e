package e2e

import (
	"strings"
	"testing"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

func (u *user) wantMuted(word string, want bool) {
	u.t.Helper()
	if hits := u.search(word); len(hits) == 0 || hits[0].Muted != want {
		u.t.Errorf("%s should be found with muted %v: %+v", word, want, hits)
	}
}

func TestMuteMarksAMemoryAndUnmuteLiftsThat(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	u.workIn("ledger", "", "Discuss zqoutdated")
	id := u.only("zqoutdated").ID
	u.wantIn(u.run(0, "mute", id[:6]), "Muted "+id, "unmute "+id, "zqoutdated")
	u.wantIn(u.run(0, "mute", id), "muted already")
	u.wantIn(u.run(0, "search", "zqoutdated"), id+"  muted")
	u.wantIn(u.run(0, "show", id), id+"  muted")

	if got := printed[rpc.MuteResult](u, 0, "unmute", id); got.ID != id || got.Muted || !got.Changed {
		t.Errorf("unmute gives %+v", got)
	}
	u.wantIn(u.run(0, "unmute", id), "is not muted")
	u.wantMuted("zqoutdated", false)
	if got := call(u, rpc.MemoryMute, rpc.MuteParams{ID: id}); !got.Muted {
		t.Errorf("with only an id, the method gives %+v", got)
	}

	u.run(2, "mute")
	u.wantIn(u.run(1, "mute", "zzzzzzzz"), "no memory has the id")
	if answer := u.rawCall("memory/mute", object{"id": id, "mute": false}); !strings.Contains(answer, "unknown field") {
		t.Errorf("a misspelt field is answered with %s", answer)
	}
}

func TestMutesSurviveRereadingReindexingAndArchives(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	transcripts := u.furnish()
	words := []string{"zqcommand", "zqdocument", "zqhandoff", "zqnote", "zqhooked"}
	for _, word := range words {
		u.run(0, "mute", u.search(word)[0].ID)
	}
	u.reread(transcripts[1])
	u.run(0, "ingest", u.project())
	fresh := withDaemon(t)
	fresh.imports(u.export())
	for _, home := range []*user{u, fresh} {
		for _, word := range words {
			home.wantMuted(word, true)
		}
		home.wantMuted("zqforked", false)
	}
}

func TestAMuteFollowsAnExchangeToItsOtherIDs(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.Transcript(world.Claude, "late", u.folder("ledger", true))
	u.tellTurn(tr, "Discuss zqhooked")
	u.sync()
	hooked := u.only("zqhooked").ID
	u.run(0, "mute", hooked)
	u.say(tr, "Discuss zqhooked")
	u.say(tr, "Discuss zqother")
	u.sync()
	if m := u.only("zqhooked"); m.ID == hooked || !m.Muted {
		t.Errorf("the transcript's version is %+v", m.Hit)
	}

	fork := u.fork(tr, "fork")
	u.sync()
	copies := call(u, rpc.SessionTimeline, rpc.TimelineParams{SessionID: fork.ID}).Memories
	if len(copies) != 2 || !copies[0].Muted || copies[1].Muted {
		t.Fatalf("the fork has %+v", copies)
	}
	u.run(0, "mute", copies[1].ID)
	u.wantMuted("zqother", true)
}
