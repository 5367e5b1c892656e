package clients

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"aforesaid/internal/testenv/world"
)

const (
	earlierPrompt = "Why does the invoice export round twice?"
	earlierAnswer = "The tax helper rounds before summing."
)

// pick runs the picker from outside the project, and waits until it has found the earlier session.
func (u *user) pick(s *session) *terminal {
	// Codex would first ask whether to trust the hooks.
	u.must(os.Remove(filepath.Join(u.UserHome, ".codex", "hooks.json")))
	u.run("sync")
	project := u.Dir
	u.Dir = u.UserHome
	t := u.inTerminal(s, u.CLI, "open")
	u.Dir = project
	t.await("Enter resume")
	t.pane.Press("tax help")
	t.pane.Await("match 1 of", earlierAnswer)
	return t
}

func TestThePickerResumesASessionInItsAgent(t *testing.T) {
	for _, a := range []agent{claude, codex} {
		t.Run(a.name, func(t *testing.T) {
			u := newUser(t)
			earlier := u.open(a)
			earlier.send(earlierPrompt, say(earlierAnswer))
			u.open(a).send("Rename the footer.", say("Renamed."))

			term := u.pick(earlier)
			term.pane.Press("Enter")
			world.Eventually(func() bool { return !term.shows("Enter resume") })
			term.await(earlierAnswer)
			term.settle()
			requests := term.send("Check the discounts too.", say("They round once."))
			if len(requests) == 0 || requests[0].count(earlierAnswer) == 0 {
				t.Errorf("the model was not given the earlier conversation: %q", requests)
			}
			u.checkRecord("They round once.")
		})
	}
}

func TestThePickerHandsASessionToAnotherAgent(t *testing.T) {
	for _, c := range []struct {
		from, to agent
		keys     []string
	}{{codex, claude, nil}, {claude, codex, nil}, {claude, gemini, []string{"Down"}}} {
		t.Run(c.to.name, func(t *testing.T) {
			u := newUser(t)
			const secret, answer = "the contents of a private file", "The export was left rounding twice."
			u.must(world.WriteFile(filepath.Join(u.Dir, "private.txt"), []byte(secret)))
			u.open(c.from).send(earlierPrompt, say(earlierAnswer+" See @private.txt for more."))
			u.open(c.from).send("Rename the footer of the landing page.", say("Renamed."))

			term := u.pick(nil)
			u.model.load([]reply{say(answer)})
			term.pane.Press("C-o")
			term.await("with this one's handoff")
			term.pane.Press(append(c.keys, "Enter")...)
			term.await(answer)
			term.settle()
			request := u.model.load(nil)[0]
			told := request.with("I want to carry on")
			if told.count(historyNotice) == 0 || told.count(earlierAnswer) == 0 || request.count(secret) > 0 {
				t.Errorf("the model was told %q, and the file %d times", told, request.count(secret))
			}

			u.run("sync")
			if list := u.run("sessions", "--json", "-k", "1"); !strings.Contains(list, `"human_messages": 0`) {
				t.Errorf("the handoff counts as a prompt: %s", list)
			}
			for _, ours := range []string{"I want to carry on", historyNotice} {
				if paths := u.dataContaining(ours); len(paths) > 0 {
					t.Errorf("%q was stored in %q", ours, paths)
				}
			}
		})
	}
}
