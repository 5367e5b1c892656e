package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

func eventOf(tr *world.Transcript, name string) rpc.Event {
	return rpc.Event{Name: name, Agent: tr.Agent(), SessionID: tr.ID, TranscriptPath: tr.Path, Cwd: tr.Cwd}
}

// An older stub never says that a run is scripted, and most transcripts do not.
func TestAScriptedRunGetsACheckpointAndNoRequest(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	u.must(u.Configure("save_interval = 1\n"))
	for n, c := range []struct {
		entrypoint      string
		stubTells, asks bool
	}{{"sdk-cli", false, false}, {"cli", true, false}, {"sdk-ts", false, true}, {"cli", false, true}} {
		tr := u.claude(fmt.Sprint("run ", n))
		u.must(tr.Append(tr.User("Translate the "+marker(n)+" label.", object{"entrypoint": c.entrypoint}), tr.Reply("Étiquette.")))
		stop := eventOf(tr, rpc.EventStop)
		stop.Scripted = c.stubTells
		if got := call(u, rpc.HookEvent, stop).SaveRequest; (got != "") != c.asks {
			t.Errorf("%+v: the request is %q", c, got)
		}
		u.wantHumans(tr, 1)
		if got := u.session(tr.ID); got.Scripted == c.asks || len(got.Saves) != 1 {
			t.Errorf("%+v: the session is %+v", c, got)
		}
	}
}

func TestAThrowawayRunIsHandedOverOnlyWhereThereIsNoOtherWork(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	const throwaway, work = "Translate the basket label into French.", "Move the invoice export to streaming CSV."
	handoff := func(name string) string {
		return call(u, rpc.HookEvent, eventOf(u.claude(name), rpc.EventSessionStart)).Context
	}
	person, script := u.claude("person"), u.claude("script")
	earlier := person.Exchange(work, "The writer streams now.")
	script.Clock = person.Clock
	u.must(script.Append(script.Exchange(throwaway, "Panier.")))
	stop := eventOf(script, rpc.EventStop)
	stop.Scripted = true
	call(u, rpc.HookEvent, stop)
	if got := handoff("first"); !strings.Contains(got, throwaway) {
		t.Errorf("with nothing else, the handoff is %q", got)
	}

	u.must(person.Append(earlier))
	u.sync()
	if got := handoff("second"); !strings.Contains(got, work) || strings.Contains(got, throwaway) {
		t.Errorf("the handoff is %q", got)
	}
}

func TestAScriptedTurnIsMarkedWhenItsTranscriptComesAfterItsHooks(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.claude("late")
	for n, scripted := range []bool{true, false, true} {
		tr.Clock = tr.Clock.Add(time.Hour)
		event := eventOf(tr, rpc.EventPrompt)
		event.Scripted, event.Time, event.Prompt = scripted, tr.Clock, "Translate the "+marker(n)+" label."
		call(u, rpc.HookEvent, event)
		text := tr.Exchange(event.Prompt, "Étiquette.")
		event.Name, event.Time, event.Prompt = rpc.EventStop, tr.Clock, ""
		call(u, rpc.HookEvent, event)
		if n == 2 && u.session(tr.ID).Scripted {
			t.Error("the person's turn before it was marked")
		}
		u.must(tr.Append(text))
		u.wantHumans(tr, n+1)
		if got := u.session(tr.ID).Scripted; got != scripted {
			t.Errorf("turn %d: scripted is %t", n+1, got)
		}
	}
}
