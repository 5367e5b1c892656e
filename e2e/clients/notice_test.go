package clients

import (
	"strings"
	"testing"
)

func TestThePersonSeesAHandoffAndARecallAndTheModelDoesNot(t *testing.T) {
	const handedOver, recalled = `aforesaid handed over "Add a currency column`, `aforesaid recalled "Why does the nightly Stripe`
	for _, a := range agents {
		t.Run(a.name, func(t *testing.T) {
			u := newUser(t)
			u.open(codex).send(problem, say(fact))
			u.doOtherWork()
			u.retry("the handoff and the fact", func() bool {
				terminal := u.openTerminal(a)
				told := terminal.send(strings.TrimSuffix(question, "?"), say("Connect it directly."))[0]
				if terminal.shows(handedOver) != (told.count("Last session here") > 0) || terminal.shows(recalled) != (told.count(remedy) > 0) {
					t.Errorf("the model was told %q, and the screen is:\n%s", told.with(historyNotice), terminal.screen())
				}
				if told.count(handedOver)+told.count(recalled) > 0 || terminal.shows("aforesaid-hook") {
					t.Errorf("the model got a notice, or the screen has the hook's command:\n%s", terminal.screen())
				}
				return terminal.shows(handedOver) && terminal.shows(recalled)
			})
			if paths := u.dataContaining(recalled); len(paths) > 0 {
				t.Errorf("the notice was stored in %q", paths)
			}
		})
	}
}
