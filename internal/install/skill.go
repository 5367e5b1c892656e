package install

import (
	"fmt"

	"aforesaid/internal/install/agentconfig"
)

// changeSkill writes or deletes the skill that goes with a change, or in a dry run
// describes that. It returns no report if nothing changes.
func changeSkill(c *agentconfig.Change, opts Options, problems *Problems) []FileReport {
	skill := c.Skill(opts.Options)
	if skill == nil {
		return nil
	}
	r := FileReport{Agent: c.Agent.Name, Path: skill.File, Outcome: Added}
	if skill.After == nil {
		r.Outcome = Removed
	}
	if opts.DryRun {
		r.Diff = unifiedDiff(skill.File, skill.Before, skill.After, skill.Before == nil, skill.After == nil)
	} else if err := skill.Apply(); err != nil {
		r.Outcome, r.Error = Refused, err.Error()
		problems.addError(fmt.Errorf("%s's skill: %w", c.Agent.Title, err))
	}
	return []FileReport{r}
}

// ShouldOfferTools reports whether the user can be offered Options.AllowTools, and has not chosen before.
func ShouldOfferTools(opts Options) bool {
	record, _ := ReadRecord(opts.Home)
	return opts.AllowTools == nil && !record.ToolsChosen && agentconfig.WouldAllow(opts.Options)
}
