package clients

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"aforesaid/internal/testenv/world"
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

// On Windows without Git Bash, install writes Claude Code's hooks in this form.
func TestClaudeRunsAHookThatHasNoShell(t *testing.T) {
	const rule = "Write amounts in whole cents."
	u := newUser(t)
	u.run("rule", "add", "--global", rule)
	hook := object{"type": "command", "command": u.Hook, "args": []string{"--agent", "claude", "--home", u.Home}, "timeout": 5}
	settings := object{"hooks": object{"SessionStart": []object{{"hooks": []object{hook}}}}}
	u.must(world.WriteFile(filepath.Join(u.UserHome, ".claude", "settings.json"), []byte(encode(settings))))
	env := u.Env
	u.retry("the rule", func() bool {
		// With this variable, only the hook's arguments lead to the rule.
		u.Env = append(env, "AFORESAID_HOME="+t.TempDir())
		defer func() { u.Env = env }()
		return u.open(claude).send("Go on.")[0].count(rule) == 1
	})
}
