package e2e

import (
	"strings"
	"testing"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

func TestWhatWasSaidDuringAPauseNeverAppears(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"everything", "project", "session"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			u := withDaemon(t)
			u.Dir = u.folder("ledger", true)
			tr, other := u.claude("a"), u.Transcript(world.Codex, "b", u.folder("shop", true))
			u.say(other, "Discuss zqearlier")
			u.say(tr, "Discuss zqbefore")
			u.sync()
			flags := map[string][]string{"project": {"--project"}, "session": {"--session", tr.ID[:8]}}[kind]
			u.say(tr, "Discuss zqjustbefore")
			u.wantIn(u.run(0, append([]string{"pause"}, flags...)...), "Paused "+kind)
			u.wantIn(u.run(0, append([]string{"pause"}, flags...)...), "Already")
			u.wantIn(u.run(0, "status"), "Paused", kind, "aforesaid resume")
			u.wantIn(u.Run("doctor").Stdout, "is paused", "aforesaid resume")

			u.say(tr, "Discuss zqwhileup")
			u.say(other, "Discuss zqelsewhere")
			u.sync()
			u.must(u.Stop())
			u.say(tr, "Discuss zqwhiledown")
			u.must(u.Start())
			u.say(tr, "Discuss zqjustintime")
			u.wantIn(u.run(0, append([]string{"resume"}, flags...)...), "Ended")
			u.say(tr, "Discuss zqafter")

			u.fork(tr, "fork")
			u.reread(tr, other)
			u.wantKept("zqearlier", "zqbefore", "zqjustbefore", "zqafter")
			u.wantNoTrace("zqwhileup", "zqwhiledown", "zqjustintime")
			if kind == "everything" {
				u.wantNoTrace("zqelsewhere")
			} else {
				u.wantKept("zqelsewhere")
			}
			if out := u.run(0, "status"); strings.Contains(out, "Paused") {
				t.Errorf("still paused:\n%s", out)
			}
		})
	}
}

func TestResumeEndsOnlyThePauseThatItNames(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	dir := u.folder("ledger", true)
	u.teach("a", dir)
	u.run(0, "pause")
	u.run(0, "pause", "--project", dir)
	u.wantIn(u.run(0, "pause", "--session", "not-begun"), "whole id")
	u.wantIn(u.run(0, "resume"), "project ledger", "session not-begun")
	if u.recallsIn(dir) || printed[rpc.ProjectShowResult](u, 0, "project", "show", dir).Capture != "paused" {
		t.Error("the project's pause ended too")
	}
	if result := printed[rpc.PauseResult](u, 0, "resume", "--all"); !result.Changed || len(result.Pauses) > 0 || !u.recallsIn(dir) {
		t.Errorf("still paused: %+v", result)
	}
	u.wantIn(u.run(0, "resume"), "no pause")
	u.wantIn(u.run(1, "pause", "--project", "legder"), "legder", "project list")
	for _, args := range [][]string{
		{"pause", "ledger"}, {"pause", "--session", ""}, {"pause", "--project="}, {"pause", "--project", ""},
		{"pause", "--project", "--session", "a"}, {"resume", "--all", "--project"}, {"pause", "--all"},
	} {
		u.run(2, args...)
	}
	if pauses := u.sync().Pauses; len(pauses) > 0 {
		t.Errorf("a mistake paused %+v", pauses)
	}
	u.must(u.Configure("save_intervall = 3"))
	u.run(0, "pause")
}

func TestOldHistoryCopiedInDuringAPauseIsImported(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	known := u.claude("known")
	u.say(known, "Discuss zqbefore")
	u.run(0, "pause")
	for word, shape := range map[string]world.Shape{"zqclaude": world.Claude, "zqcodex": world.Codex} {
		tr := u.Transcript(shape, word, u.project())
		u.must(tr.Append(tr.Exchange("Discuss "+word, "Done."), said(tr, "Discuss zqduring")))
	}
	u.must(known.Append(known.Exchange("Discuss zqwrongclock", "Done.")))
	u.sync()
	u.run(0, "resume")
	u.sync()
	u.wantKept("zqclaude", "zqcodex")
	u.wantNoTrace("zqduring", "zqwrongclock")
}
