package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"aforesaid/internal/testenv/world"
	"aforesaid/internal/text/ownoutput"
	"aforesaid/rpc"
)

// speaker tells the daemon of one session's events, with no time limit.
type speaker struct {
	u    *user
	base rpc.Event
}

func (u *user) generic(id string) speaker {
	return speaker{u, rpc.Event{Agent: "generic", SessionID: id, Cwd: u.project()}}
}

func (u *user) hooksOf(tr *world.Transcript) speaker {
	return speaker{u, rpc.Event{Agent: tr.Agent(), SessionID: tr.ID, Cwd: tr.Cwd, TranscriptPath: tr.Path}}
}

func (s speaker) send(e rpc.Event) rpc.EventResult {
	s.u.t.Helper()
	e.Agent, e.SessionID, e.Cwd, e.TranscriptPath = s.base.Agent, s.base.SessionID, s.base.Cwd, s.base.TranscriptPath
	return call(s.u, rpc.HookEvent, e)
}

func (s speaker) prompt(text string) { s.send(rpc.Event{Name: rpc.EventPrompt, Prompt: text}) }

func (s speaker) stop(reply string) (asked bool) {
	return s.send(rpc.Event{Name: rpc.EventStop, Reply: reply}).SaveRequest != ""
}

func (s speaker) turn(prompt, reply string) (asked bool) {
	s.prompt(prompt)
	return s.stop(reply)
}

func (s speaker) ran(id, command, output string) {
	tool := rpc.ToolUse{ID: id, Name: "Bash", Input: fmt.Sprintf(`{"command":%q}`, command)}
	s.send(rpc.Event{Name: rpc.EventToolStart, Tool: &tool})
	tool.Output = output
	s.send(rpc.Event{Name: rpc.EventToolEnd, Tool: &tool})
}

func (u *user) wantTotals(sessions, exchanges, observations int) {
	u.t.Helper()
	if got := u.sync(); got.Sessions != sessions || got.Exchanges != exchanges || got.Observations != observations {
		u.t.Errorf("%d sessions, %d exchanges and %d observations; want %d, %d and %d", got.Sessions, got.Exchanges, got.Observations, sessions, exchanges, observations)
	}
}

// exchangeWith returns the text of the one exchange that has word.
func (u *user) exchangeWith(word string) string {
	u.t.Helper()
	u.sync()
	var texts []string
	for _, hit := range u.search(word) {
		if text := call(u, rpc.MemoryGet, rpc.GetParams{ID: hit.ID}).Text; hit.Kind == "exchange" && strings.Contains(text, word) {
			texts = append(texts, text)
		}
	}
	if len(texts) != 1 {
		u.t.Fatalf("%d exchanges have %s: %q", len(texts), word, texts)
	}
	return texts[0]
}

func (u *user) wantInOrder(words ...string) {
	u.t.Helper()
	whole := u.exchangeWith(words[0])
	rest := whole
	for _, word := range words {
		var found bool
		if _, rest, found = strings.Cut(rest, word); !found || strings.Count(whole, word) != 1 {
			u.t.Errorf("want %q once each and in order, in:\n%s", words, whole)
			return
		}
	}
}

func ranLines(tr *world.Transcript, id, command, output string) (callLine, resultLine string) {
	use := object{"type": "tool_use", "id": id, "name": "Bash", "input": object{"command": command}}
	return tr.Record("assistant", object{"message": object{"id": "msg_" + id, "role": "assistant", "content": []object{use}}}),
		tr.User([]object{{"type": "tool_result", "tool_use_id": id, "content": output}}, nil)
}

func TestACallSeenByHookAndTranscriptIsOneObservation(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	var want string
	// h is the hook; the transcript gets its prompt, the call and the result.
	for i, order := range []string{"pcr", "hhpcr", "pcrhh", "phchrh", "pchr"} {
		word := marker(i)
		tr := u.claude(order)
		prompt := tr.Prompt("Build " + word)
		called, result := ranLines(tr, "toolu_1", "make all", "as the transcript has it")
		for _, step := range order {
			if step == 'h' {
				u.hooksOf(tr).ran("toolu_1", "make  all", "as the hook zqsaw it")
			} else {
				u.must(tr.Append(map[rune]string{'p': prompt, 'c': called, 'r': result}[step]))
			}
			if u.sync(); step == 'h' && !strings.Contains(order[:strings.LastIndex(order, "h")], "r") && len(u.search("zqsaw")) != 1 {
				t.Errorf("%s: the hook's report is not found", order)
			}
		}
		u.must(tr.Append(prompt, called, result))
		u.wantTotals(i+1, i+1, i+1)
		got := strings.ReplaceAll(u.exchangeWith(word), word, "")
		if i == 0 {
			want = got
		}
		if got != want || len(u.search("zqsaw")) > 0 {
			t.Errorf("%s gave\n%s\nwant\n%s", order, got, want)
		}
	}
}

func TestTurnsAreBuiltFromPayloadsAlone(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	for i, path := range []string{"", filepath.Join(u.UserHome, "never.jsonl"), u.write("odd.jsonl", `{"speaker":"me","content":"hi"}`+"\n"), u.UserHome} {
		s, word := u.generic(fmt.Sprint("s", i)), marker(i)
		s.base.TranscriptPath = path
		s.prompt(word + "a")
		u.wantTotals(i, i, i)
		u.wantNoTrace(word + "a")
		s.ran("1", "make "+word+"b", word+"c")
		s.stop(word + "d")
		u.wantInOrder(word+"a", word+"b", word+"c", word+"d")
		u.wantTotals(i+1, i+1, i+1)
	}
}

func TestUnusualTurns(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	s := u.generic("s")
	want := func(humans, exchanges int) {
		t.Helper()
		if got := u.session("s"); got.HumanMessages != humans || got.Exchanges != exchanges {
			t.Errorf("%d messages in %d exchanges, want %d in %d", got.HumanMessages, got.Exchanges, humans, exchanges)
		}
	}
	s.stop("")
	want(0, 0)
	s.stop("zqunprompted")
	want(0, 1)

	// A hook that is wired twice, with a tool that has no id.
	for _, step := range []func(){func() { s.prompt("zqtwice") }, func() { s.ran("", "ls zqlisted", "zqfiles") }, func() { s.stop("zqanswer") }} {
		step()
		step()
	}
	s.stop("zqafterthought")
	u.wantInOrder("zqtwice", "zqlisted", "zqfiles", "zqanswer", "zqafterthought")
	want(1, 2)

	s.turn("yes", "Done.")
	s.turn("yes", "Done.")
	want(3, 4)

	s.prompt("zqinterrupted")
	s.send(rpc.Event{Name: rpc.EventToolStart, Tool: &rpc.ToolUse{ID: "slow", Name: "Bash", Input: `{"command":"sleep zqlong"}`}})
	time.Sleep(2 * time.Millisecond)
	s.prompt("zqinstead " + ownoutput.Frame("zqrecalled"))
	s.send(rpc.Event{Name: rpc.EventPrompt, Prompt: "zqdelegated", SubAgent: true, Passive: true})
	s.send(rpc.Event{Name: rpc.EventStop, Reply: "zqchild", SubAgent: true, Passive: true})
	s.ran("own", "aforesaid search pools", "zqprinted")
	s.stop("zqfinal " + ownoutput.Frame("zqquoted"))
	u.wantInOrder("zqinterrupted", "zqlong")
	u.wantInOrder("zqinstead", "pools", "zqfinal")
	u.wantNoTrace("zqrecalled", "zqdelegated", "zqchild", "zqprinted", "zqquoted")
	want(5, 6)

	// An event that timed out is delivered again, after later ones.
	first := []rpc.Event{{ID: "a1", Time: time.Now(), Name: rpc.EventPrompt, Prompt: "zqreplayed"}, {ID: "a2", Time: time.Now(), Name: rpc.EventStop, Reply: "zqonce"}}
	for _, next := range []string{"zqlater", "zqlatest"} {
		s.send(first[0])
		s.send(first[1])
		s.turn(next, "Fine.")
	}
	u.wantInOrder("zqreplayed", "zqonce")
	want(8, 9)

	s.prompt("zqrestarted")
	u.restart()
	s.stop("zqsurvived")
	u.wantInOrder("zqrestarted", "zqsurvived")

	s.prompt("zqabandoned")
	s.send(rpc.Event{Name: rpc.EventSessionEnd})
	u.wantInOrder("zqabandoned")
	want(10, 11)
	if handoff := u.generic("next").send(rpc.Event{Name: rpc.EventSessionStart}).Context; !strings.Contains(handoff, "zqabandoned") {
		t.Errorf("the handoff is %q", handoff)
	}
}

func (u *user) kindsFound(query string) map[string]int {
	u.t.Helper()
	u.sync()
	kinds := map[string]int{}
	for _, hit := range u.search(query) {
		kinds[hit.Kind]++
	}
	return kinds
}

func TestALateTranscriptReplacesWhatHooksBuilt(t *testing.T) {
	t.Parallel()
	for name, disguise := range map[string]func(*rpc.Event){
		"the same agent":    func(*rpc.Event) {},
		"generic, no path":  func(e *rpc.Event) { e.Agent, e.TranscriptPath = "generic", "" },
		"another id for it": func(e *rpc.Event) { e.Agent, e.SessionID = "generic", "other" },
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.must(u.Configure("save_interval = 3"))
			u.must(u.Start())
			tr := u.claude("late")
			s, lines := u.hooksOf(tr), ""
			disguise(&s.base)
			const summary = "Decided on zqsummary, since it is simpler."
			for n := 1; n <= 4; n++ {
				prompt, id := "Rename "+marker(n), fmt.Sprint("toolu_", n)
				s.prompt(prompt)
				s.ran(id, "make "+marker(n+10), "built")
				if asked := s.stop("Renamed, says zqhook."); asked != (n == 3) {
					t.Errorf("at message %d, asked is %v", n, asked)
				}
				lines += tr.Prompt(prompt)
				called, result := ranLines(tr, id, "make "+marker(n+10), "built")
				lines += called + result + tr.Reply("Renamed, says the file.")
				if n == 3 {
					s.stop("Renamed, says zqhook.")
					s.prompt(ownoutput.SaveRequest("Save."))
					s.stop(summary)
					s.send(rpc.Event{Name: rpc.EventStop, Reply: summary, Continued: true})
					lines += tr.User("Stop hook feedback:\n"+ownoutput.SaveRequest("Save."), object{"isMeta": true}) + tr.Reply(summary)
				}
			}
			u.wantTotals(1, 4, 4)
			before := u.kindsFound("zqsummary")
			if saves := u.session(s.base.SessionID).Saves; len(saves) != 1 || !saves[0].Answered || strings.Contains(u.exchangeWith(marker(3)), "zqsummary") {
				t.Errorf("saves are %+v", saves)
			}
			for _, hit := range u.search(marker(4)) {
				call(u, rpc.MemoryForget, rpc.ForgetParams{IDs: []string{hit.ID}, Confirm: true})
			}
			s.stop("More on " + marker(4))

			u.must(tr.Append(lines))
			u.wantTotals(1, 3, 3)
			u.wantNoTrace(marker(4), marker(14))
			if got := u.session(tr.ID); got.Agent != "claude" || got.HumanMessages != 3 || len(got.Saves) != 1 || !got.Saves[0].Answered || u.kindsFound("zqhook")["exchange"] > 0 {
				t.Errorf("the session is %+v", got)
			}
			if after := u.kindsFound("zqsummary"); !reflect.DeepEqual(before, after) {
				t.Errorf("the summary was found in %v, and now in %v", before, after)
			}
			for n := 5; n <= 7; n++ {
				s.prompt("Rename " + marker(n))
				u.must(tr.Append(exchanges(tr, n, n)))
				if u.sync(); s.stop("Renamed.") != (n == 6) {
					t.Errorf("a save is due at the third message since the last, not at %d", n)
				}
			}
			u.wantTotals(1, 6, 3)
		})
	}
}

// deliver runs the stub until it has handed a payload over, or spooled it. It must print nothing.
func (u *user) deliver(agent string, payload object, fields object) {
	u.t.Helper()
	payload = maps.Clone(payload)
	maps.Copy(payload, fields)
	u.eventually("the stub is in time", func() bool {
		before := u.counts()
		result := u.RunHook(agent, payload)
		if result.Code != 0 || result.Stderr != "" || result.Stdout != "" && payload["hook_event_name"] != "UserPromptSubmit" {
			u.t.Fatalf("%s: %s", payload["hook_event_name"], result)
		}
		return result.Elapsed < 200*time.Millisecond || u.counts().Spooled > before.Spooled
	})
}

func TestPreCompactWithTheDaemonDownBusyAndUp(t *testing.T) {
	u := newUser(t)
	u.must(os.MkdirAll(u.Home, 0o700))
	compact := func(state string) {
		for _, trigger := range []string{"manual", "auto"} {
			tr := u.claude(state + trigger)
			tr.Path = filepath.Join(u.UserHome, "profile", tr.ID+".jsonl")
			u.must(tr.Append(tr.Exchange("Keep zq"+state+trigger, "Kept.")))
			u.deliver("claude", tr.Payload("PreCompact", object{"trigger": trigger}), nil)
		}
	}
	compact("down")
	release := make(chan struct{})
	stop := u.standIn(func(rpc.Event) (rpc.EventResult, error) {
		<-release
		return rpc.EventResult{Context: "x", SaveRequest: "x"}, nil
	})
	compact("busy")
	close(release)
	compact("eager") // which no answer may turn into a block
	stop()
	u.must(u.Start())
	compact("up")
	for _, word := range []string{"zqdownmanual", "zqdownauto", "zqbusymanual", "zqbusyauto", "zqupmanual", "zqupauto"} {
		u.exchangeWith(word)
	}

	s := u.generic("mid-turn")
	s.prompt("Migrate the zqledger table.")
	s.send(rpc.Event{Name: rpc.EventPreCompact})
	if state := s.send(rpc.Event{Name: rpc.EventSessionStart, Source: "compact"}).Context; !strings.Contains(state, "zqledger") {
		t.Errorf("the working state is %q", state)
	}
	s.stop("zqmigrated")
	u.wantInOrder("zqledger", "zqmigrated")
}
