package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"aforesaid/internal/cli/term"
	"aforesaid/internal/install/doctor"
	"aforesaid/internal/text/plain"
)

func doctorCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check that everything works, and name the repair if not",
		Long: `Check that everything works, and name the repair for whatever does not.

Each installed hook command is run, as its agent would run it, with a probe
that stores nothing. The daemon is started if need be. The exit status is 1
if a check fails; warnings alone leave it 0.`,
		Example: `  aforesaid doctor
  aforesaid doctor --json | jq '.checks[] | select(.result != "ok")'`,
	}
	return a.action(a.jsonFlag(cmd), runDoctor)
}

func runDoctor(c *invocation) error {
	report := doctor.Run(c.ctx, c.daemon)
	results := map[string]int{}
	for _, check := range report.Checks {
		results[check.Result]++
	}
	err := c.report(report, nil, func() {
		for _, check := range report.Checks {
			printCheck(c, check)
		}
		if report.OK {
			c.out.Printf("\nNo check failed; %s.\n", term.Count(results[doctor.Warn], "warning"))
		}
	})
	if err == nil && !report.OK {
		err = fmt.Errorf("%s failed", term.Count(results[doctor.Fail], "check"))
	}
	return err
}

func printCheck(c *invocation, check doctor.Check) {
	colour := map[string]term.Style{doctor.OK: term.Green, doctor.Warn: term.Yellow, doctor.Fail: term.Red}[check.Result]
	result := c.out.Paint(colour, fmt.Sprintf("%-4s", check.Result))
	title := strings.TrimSpace(check.Agent + " " + check.Name)
	if check.Result == doctor.OK {
		c.out.Printf("%s  %-16s  %s\n", result, title, plain.Line(check.Detail))
		return
	}
	c.out.Printf("%s  %s\n", result, c.out.Paint(term.Bold, title))
	c.out.Block("      ", term.Normal, check.Detail)
	c.out.Block("      ", term.Cyan, "Repair: "+check.Repair)
}
