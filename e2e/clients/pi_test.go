package clients

import (
	"os"
	"path/filepath"
	"testing"

	"aforesaid/internal/testenv/world"
)

// pi has no MCP and is asked for no summary, so it is not among the agents of the other tests.
var pi = agent{
	name:  "pi",
	start: []string{"--offline", "--provider", "scripted", "--model", "scripted", "--print"},
	shell: func(command string) reply { return reply{tool: "bash", input: object{"command": command}} },
}

func (u *user) addPi() {
	provider := object{"baseUrl": u.modelURL, "api": "anthropic-messages", "apiKey": apiKey, "models": []object{{"id": "scripted"}}}
	models := encode(object{"providers": object{"scripted": provider}})
	u.must(world.WriteFile(filepath.Join(u.UserHome, ".pi", "agent", "models.json"), []byte(models)))
}

func TestPiGetsRulesTheHandoffRecallAndAFix(t *testing.T) {
	const wrong, right, fix = "./tally --json sum", "./tally --format=json sum", "This worked instead"
	u := newUser(t)
	u.addPi()
	u.must(os.WriteFile(filepath.Join(u.Dir, "tally"), []byte(tallyScript), 0o700))
	u.open(pi).send(problem, pi.shell(wrong), pi.shell(right), say(fact))
	u.doOtherWork()
	const rule = "Run the abacus check before each commit."
	u.run("rule", "add", rule)
	u.retry("the rule, the handoff, the fact and the fix", func() bool {
		requests := u.open(pi).send(question, pi.shell(wrong))
		first, last := requests[0], requests[len(requests)-1]
		return first.count(rule) == 1 && first.count("Last session here") == 1 && first.count(remedy) > 0 && first.count(fix) == 0 && last.with(fix).count(right) == 1
	})
	u.checkRecord(remedy)

	// With the programs gone, it must carry on.
	u.must(os.Remove(filepath.Join(u.UserHome, ".local", "bin", filepath.Base(u.Hook))))
	u.open(pi).sendUntouched(question)
}
