package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"aforesaid/internal/install/doctor"
	"aforesaid/internal/text/plain"
)

func (a *app) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check that everything works, and name the repair if not",
		Long: `Check that everything works, and name the repair for whatever does not.

Each installed hook command is run, as its agent would run it, with a probe
that stores nothing. The daemon is started if need be. The exit status is 1
if a check fails; warnings alone leave it 0.`,
		Example: `  aforesaid doctor
  aforesaid doctor --json | jq '.checks[] | select(.result != "ok")'`,
		Args: noArguments,
		RunE: a.action(a.doctor),
	}
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) doctor(ctx context.Context, _ []string) error {
	report := doctor.Run(ctx, doctor.Options{Home: a.home, Connect: a.connect, Command: a.commandLine, OnDemand: a.onDemand()})
	results := map[string]int{}
	for _, check := range report.Checks {
		results[check.Result]++
		if !a.json {
			a.printCheck(check)
		}
	}
	if a.json {
		if err := a.out.printJSON(report); err != nil {
			return err
		}
	} else if report.OK {
		fmt.Fprintf(a.out, "\nNo check failed; %s.\n", count(results[doctor.Warn], "warning"))
	}
	if !report.OK {
		return fmt.Errorf("%s failed", count(results[doctor.Fail], "check"))
	}
	return nil
}

func (a *app) printCheck(check doctor.Check) {
	colour := map[string]style{doctor.OK: green, doctor.Warn: yellow, doctor.Fail: red}[check.Result]
	result := a.out.paint(colour, fmt.Sprintf("%-4s", check.Result))
	title := strings.TrimSpace(check.Agent + " " + check.Name)
	if check.Result == doctor.OK {
		fmt.Fprintf(a.out, "%s  %-16s  %s\n", result, title, plain.Line(check.Detail))
		return
	}
	fmt.Fprintf(a.out, "%s  %s\n", result, a.out.paint(bold, title))
	a.out.block("      ", normal, check.Detail)
	a.out.block("      ", cyan, "Repair: "+check.Repair)
}
