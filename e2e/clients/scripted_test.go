package clients

import (
	"encoding/json"
	"slices"
	"testing"

	"aforesaid/internal/text/ownoutput"
	"aforesaid/rpc"
)

// With aforesaid, each run has a handoff, a fact to recall and a save that is due.
func TestAScriptGetsTheSameOutputWithAndWithoutAforesaid(t *testing.T) {
	const answer = `{"port": "direct"}`
	for _, a := range agents {
		t.Run(a.name, func(t *testing.T) {
			u := newUser(t)
			u.must(u.Configure("save_interval = 1\n"))
			u.open(codex).send(problem, say(fact))
			u.doOtherWork()
			outputs := func() (printed []string, told request) {
				s := u.open(a)
				for _, prompt := range []string{question, "Say it again."} {
					requests := s.send(prompt, say(answer))
					printed, told = append(printed, s.stdout), append(told, slices.Concat(requests...)...)
				}
				return printed, told
			}
			var with []string
			u.retry("the history", func() bool {
				var told request
				if with, told = outputs(); told.count(ownoutput.SavePrefix) > 0 {
					t.Fatal("a summary was asked for")
				}
				return told.count(historyNotice) > 0
			})
			var list rpc.SessionListResult
			u.must(json.Unmarshal([]byte(u.run("sessions", "--json")), &list))
			if !slices.ContainsFunc(list.Sessions, func(s rpc.Session) bool {
				return s.Agent == a.name && s.HumanMessages == 2 && s.Scripted && len(s.Saves) > 0
			}) {
				t.Errorf("no scripted session with a checkpoint in %+v", list.Sessions)
			}

			u.run("uninstall")
			without, told := outputs()
			if told.count(historyNotice) > 0 {
				t.Fatal("the hooks still run")
			}
			if !slices.Equal(with, without) || with[1] != answer+"\n" {
				t.Errorf("with aforesaid: %q\nwithout: %q", with, without)
			}
		})
	}
}
