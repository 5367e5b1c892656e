package clients

import (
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
