package e2e

import (
	"fmt"
	"strings"
	"testing"

	"aforesaid/rpc"
)

func TestANoticeNamesWhatWasGivenInOneInertLine(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	u.plant("Which port\x1b[2J does the\nstaging reconciler listen on?", factReply)
	send := func(name string) rpc.EventResult {
		return call(u, rpc.HookEvent, rpc.Event{Name: name, Agent: "codex", SessionID: name, Cwd: u.project(), Prompt: factAgain})
	}
	for name, wants := range map[string][]string{
		rpc.EventPrompt:       {`aforesaid recalled "Which port does the`, "[" + u.only("quokka").ID + "]"},
		rpc.EventSessionStart: {`aforesaid handed over "Please rename`, "from claude, 2025-03-1"},
	} {
		got := send(name).Notice
		if !strings.HasPrefix(got, wants[0]) || !strings.Contains(got, wants[1]) || strings.ContainsAny(got, "\n\x1b") || len(got) > 100 {
			t.Errorf("%s: the notice is %q", name, got)
		}
		if again := send(name); again.Context != "" || again.Notice != "" {
			t.Errorf("%s, a second time: %+v", name, again)
		}
	}
}

func TestANoticeComesOnceAndOnlyWhereItIsShownAndWanted(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	u.plant(factPrompt, factReply)
	for n, c := range []struct {
		event rpc.Event
		// want numbers the event with the notice: the start, or one of three stops.
		want string
	}{
		{rpc.Event{Agent: "claude"}, "0"},
		{rpc.Event{Agent: "claude", Scripted: true}, ""},
		{rpc.Event{Agent: "claude", Settings: map[string]string{"show_recall": "false"}}, ""},
		{rpc.Event{Agent: "cursor"}, ""},
		{rpc.Event{Agent: "qwen"}, ""},
		{rpc.Event{Agent: "copilot", Prompt: "Go on.", Reply: "Done.", Settings: map[string]string{"save_interval": "1"}}, ""},
	} {
		event, got := c.event, ""
		event.SessionID, event.Cwd = fmt.Sprint("session ", n), u.project()
		for i, name := range []string{rpc.EventSessionStart, rpc.EventStop, rpc.EventStop, rpc.EventStop} {
			event.Name, event.Continued = name, i > 1
			result := call(u, rpc.HookEvent, event)
			if i == 0 && result.Context == "" {
				t.Errorf("%+v: no handoff", c.event)
			}
			if result.Notice != "" {
				got += fmt.Sprint(i)
			}
		}
		if got != c.want {
			t.Errorf("%+v: notices at %q, want %q", c.event, got, c.want)
		}
	}
}
