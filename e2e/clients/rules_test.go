package clients

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"aforesaid/internal/text/ownoutput"
)

func TestARuleReachesTheModelWithNoOtherHistory(t *testing.T) {
	for _, a := range agents {
		t.Run(a.name, func(t *testing.T) {
			u := newUser(t)
			const rule, prompt = "Run the abacus check before each commit.", "Say hello to the walrus."
			u.run("rule", "add", rule)
			u.retry("the rule", func() bool {
				first := u.open(a).send(prompt)[0]
				if n := first.count(rule); n > 1 || n != first.count(ownoutput.RulesNotice) {
					t.Errorf("the rule is there %d times: %q", n, first.with(rule))
				}
				return first.count(rule) > 0
			})
			u.checkRecord(prompt)
			if paths := u.dataContaining(ownoutput.RulesNotice); len(paths) > 0 {
				t.Errorf("the rules came back, and were stored in %q", paths)
			}
		})
	}
}

func TestARuleReachesTheModelAgainAfterACompaction(t *testing.T) {
	commands := map[string]string{claude.name: "/compact", codex.name: "/compact", gemini.name: "/compress"}
	for _, a := range agents {
		t.Run(a.name, func(t *testing.T) {
			u := newUser(t)
			const rule, prompt = "Run the abacus check before each commit.", "Carry on to step "
			term := u.openTerminal(a)
			// Gemini keeps a conversation that is shorter than its summary.
			term.send("Take the first step. "+strings.Repeat("Mind the gap. ", 8)+"Go", say("The step is taken."))
			// Only a hook that runs from here on can know of it.
			u.run("rule", "add", rule)
			u.retry("the rule", func() bool {
				u.model.load([]reply{say("A summary."), say("A summary.")})
				for _, keys := range []string{commands[a.name], "Enter"} {
					term.tmux("send-keys", keys)
					term.settle()
				}
				requests := term.send(fmt.Sprint(prompt, term.prompts), say(fmt.Sprint("Carried on to step ", term.prompts)))
				return slices.ContainsFunc(requests, func(r request) bool { return r.count(rule) > 0 })
			})
		})
	}
}
