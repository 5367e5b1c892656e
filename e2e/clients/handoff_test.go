package clients

import (
	"path/filepath"
	"testing"

	"aforesaid/internal/testenv/world"
)

func TestAHandoffFromCodexReachesClaudeCode(t *testing.T) {
	u := newUser(t)
	const (
		goal    = "Move the invoice export to streaming CSV."
		command = "sh check.sh"
		state   = "The writer streams now. Next: regenerate the golden file."
	)
	u.must(world.WriteFile(filepath.Join(u.Dir, "check.sh"), []byte("echo 'FAIL: golden.csv differs'; exit 1\n")))
	u.open(codex).send(goal, codex.shell(command), say(state))

	// Recall has nothing to go on in this prompt.
	u.retry("the handoff", func() bool {
		told := u.open(claude).send("Go on.")[0].with(historyNotice)
		for _, want := range []string{"codex", goal, command, "golden.csv differs", "regenerate the golden file"} {
			if len(told) > 0 && told.count(want) == 0 {
				t.Errorf("no %q in %q", want, told)
			}
		}
		return len(told) > 0
	})
	u.checkRecord(state)
}
