package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"aforesaid/internal/cli/term"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

func ruleSuggestCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "suggest",
		Short: "Find rules in what you have told your agents",
		Long: `List the corrections and preferences that you gave in several sessions, or gave
as lasting, and the rules that an agent or an archive has proposed. What the
project's AGENTS.md or CLAUDE.md already says is left out.

At a terminal it asks about each: accept, edit or dismiss.`,
		Example: `  aforesaid rule suggest
  aforesaid rule suggest --all --json`,
	}
	all := cmd.Flags().Bool("all", false, "look in every project, not only this folder's")
	return a.historyAction(cmd, func(c *invocation) error {
		dir, err := dirUnless(*all)
		if err != nil {
			return err
		}

		found, err := callWithProgress(c, rpc.RuleSuggest, rpc.RuleParams{Cwd: dir})
		if err == nil && !c.json && len(found.Suggestions) > 0 && term.CanAsk() && !isPiped(os.Stdout) {
			return reviewSuggestions(c, found.Suggestions)
		}
		return c.report(found, err, func() {
			if len(found.Suggestions) == 0 {
				c.out.Println("Nothing to suggest.")
				return
			}
			for _, s := range found.Suggestions {
				printSuggestion(c, s)
				c.out.Println()
			}
			c.hint(fmt.Sprintf("'%s' makes a rule of one, and '%s' keeps it away.", c.commandLine("rule accept ID"), c.commandLine("rule dismiss ID")))
		})
	})
}

func printSuggestion(c *invocation, s rpc.RuleSuggestion) {
	const mostSources = 3
	why := "said in " + term.Count(s.Sessions, "session")
	if s.Teammate != "" {
		why = "proposed by teammate " + plain.Line(s.Teammate)
	} else if s.Sessions == 0 {
		why = "proposed by an agent or an archive"
	}
	c.out.Printf("%s  %s  %s\n", c.out.Paint(term.Cyan, plain.Line(s.ID)), cmp.Or(plain.Line(s.Project), "every project"), why)
	c.out.Block("  ", term.Bold, plain.Text(s.Text))
	for _, source := range s.Sources[:min(len(s.Sources), mostSources)] {
		line := source.Time.Local().Format(time.DateOnly) + " [" + source.ID + "] " + source.Agent
		if source.Text != s.Text {
			line += ": " + source.Text
		}
		c.out.Block("    ", term.Dim, plain.Line(line))
	}
}

// reviewSuggestions asks about each suggestion in turn.
func reviewSuggestions(c *invocation, suggestions []rpc.RuleSuggestion) error {
	for _, s := range suggestions {
		printSuggestion(c, s)
		answer, ended := c.ask("[a]ccept, [e]dit, [d]ismiss, [q]uit, or Enter to skip:")
		var err error
		switch answer = strings.ToLower(answer); {
		case ended, answer == "q":
			return nil
		case answer == "a":
			err = acceptRule(c, s.ID, "")
		case answer == "e":
			if text, ended := c.ask("The rule, or Enter to skip:"); text != "" && !ended {
				err = acceptRule(c, s.ID, text)
			}
		case answer == "d":
			_, err = call(c, rpc.RuleDismiss, rpc.RuleDismissParams{ID: s.ID})
		}
		if err != nil {
			return err
		}
		c.out.Println()
	}
	return nil
}

func ruleAcceptCommand(a *app) *cobra.Command {
	return a.clientAction(&cobra.Command{
		Use:   "accept ID [TEXT...]",
		Short: "Make a rule of a suggestion, in its words or in yours",
		Example: `  aforesaid rule accept f13ftaw89p14
  aforesaid rule accept f13ftaw89p14 "Branch from main."`,
		Args: needText("the ID of a suggestion"),
	}, func(c *invocation) error { return acceptRule(c, c.args[0], strings.Join(c.args[1:], " ")) })
}

func acceptRule(c *invocation, id, text string) error {
	added, err := call(c, rpc.RuleAccept, rpc.RuleAcceptParams{ID: id, Text: text})
	return reportRule(c, added, err)
}

func ruleDismissCommand(a *app) *cobra.Command {
	return a.clientAction(&cobra.Command{
		Use:     "dismiss ID",
		Short:   "Keep a suggestion from being made again",
		Example: `  aforesaid rule dismiss f13ftaw89p14`,
		Args:    cobra.MatchAll(needText("the ID of a suggestion"), cobra.ExactArgs(1)),
	}, func(c *invocation) error {
		result, err := call(c, rpc.RuleDismiss, rpc.RuleDismissParams{ID: c.args[0]})
		return c.report(result, err, func() { c.out.Println("Dismissed. It will not be suggested again.") })
	})
}
