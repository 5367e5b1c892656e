package doctor

import (
	"cmp"
	"context"
	"fmt"

	"aforesaid/internal/launch/control"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

// checkRules names each rule that agents are not given for lack of room.
func (c *checker) checkRules(ctx context.Context) {
	const name = "rules"
	var list rpc.RuleListResult
	err := c.Use(ctx, func(client *rpc.Client) (err error) {
		list, err = control.Call(ctx, client, rpc.RuleList, rpc.RuleParams{})
		return err
	})
	if err != nil {
		return // the daemon's check reports one that is old or in trouble
	}
	fit := len(list.Rules) > 0
	for _, rule := range list.Rules {
		if rule.LeftOut {
			fit = false
			c.warn(name, fmt.Sprintf("%s (%s) is left out, past the budget of %d bytes: %s",
				rule.ID, cmp.Or(rule.Project, "every project"), list.Budget, plain.CutLine(rule.Text, 80)),
				"Shorten or remove a rule; '"+c.Command("rule list")+"' shows them.")
		}
	}
	if fit {
		c.pass(name, fmt.Sprintf("%s, within the budget of %d bytes", count(len(list.Rules), "rule"), list.Budget))
	}
	if list.Waiting > 0 {
		c.warn(name, count(list.Waiting, "rule")+" from an agent, a teammate or an archive, not in force until you accept", c.adviseRun("rule suggest --all"))
	}
}
