package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"aforesaid/internal/cli/term"
	"aforesaid/internal/text/plain"
	"aforesaid/internal/vault"
	"aforesaid/rpc"
)

func ruleCommand(a *app) *cobra.Command {
	return withSubcommands(&cobra.Command{
		Use:   "rule",
		Short: "Keep instructions that every session is given",
		Long: `A rule is a note that agents are given as your instruction, at the start of
each session and after each compaction. It holds for one project or for all.`,
		Example: `  aforesaid rule add "Run the linter before each commit."
  aforesaid rule suggest
  aforesaid rule list --markdown >> AGENTS.md`,
		SuggestFor: []string{"rules"},
	}, ruleAddCommand(a), ruleListCommand(a), ruleRemoveCommand(a), ruleSuggestCommand(a), ruleAcceptCommand(a), ruleDismissCommand(a))
}

func ruleAddCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add TEXT...",
		Short: "Add a rule for this folder's project",
		Example: `  aforesaid rule add "Use pnpm, never npm."
  aforesaid rule add --global "Ask before you push."`,
		Args: needText("the text of a rule"),
	}
	everywhere := cmd.Flags().Bool("global", false, "for every project, not this folder's")
	return a.clientAction(cmd, func(c *invocation) (err error) {
		params := rpc.RememberParams{Kind: vault.Rule}
		if params.Text, err = textOf(c.args); err != nil {
			return err
		}
		if params.Cwd, err = dirUnless(*everywhere); err != nil {
			return err
		}
		added, err := call(c, rpc.MemoryRemember, params)
		return reportRule(c, added, err)
	})
}

// dirUnless returns the working directory, or "" for every project.
func dirUnless(everywhere bool) (string, error) {
	if everywhere {
		return "", nil
	}
	return workingDir()
}

// reportRule ends a command that has made a rule.
func reportRule(c *invocation, added rpc.RememberResult, err error) error {
	if err := c.report(added, err, func() {
		c.out.Printf("Added rule %s, in %s\n", c.out.Paint(term.Cyan, plain.Line(added.ID)), term.Path(added.Path))
	}); err != nil {
		return err
	}
	// The rule is stored by now, so a failure here costs only the warning.
	list, _ := call(c, rpc.RuleList, rpc.RuleParams{})
	for _, rule := range list.Rules {
		if rule.LeftOut {
			c.warn(fmt.Sprintf("Agents are not given rule %s: it is past the budget of %d bytes. Shorten or remove a rule.", plain.Line(rule.ID), list.Budget))
		}
	}
	return nil
}

func ruleListCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the rules that apply in this folder",
		Example: `  aforesaid rule list
  aforesaid rule list --markdown >> AGENTS.md`,
	}
	all := cmd.Flags().Bool("all", false, "list the rules of every project")
	markdown := cmd.Flags().Bool("markdown", false, "print a list that is ready for AGENTS.md or CLAUDE.md")
	return a.historyAction(cmd, func(c *invocation) error {
		dir, err := dirUnless(*all)
		if err != nil {
			return err
		}

		list, err := call(c, rpc.RuleList, rpc.RuleParams{Cwd: dir})
		return c.report(list, err, func() {
			if *markdown {
				printRulesAsMarkdown(c, list.Rules)
			} else {
				printRules(c, list)
			}
		})
	})
}

func printRulesAsMarkdown(c *invocation, rules []rpc.Rule) {
	for _, rule := range rules {
		if !rule.Muted {
			c.out.Println("- " + strings.ReplaceAll(strings.TrimSpace(plain.Text(rule.Text)), "\n", "\n  "))
		}
	}
}

func printRules(c *invocation, list rpc.RuleListResult) {
	if len(list.Rules) == 0 {
		c.out.Printf("No rules yet. '%s' adds one, and '%s' finds some in your history.\n", c.commandLine("rule add TEXT"), c.commandLine("rule suggest"))
	}
	for _, rule := range list.Rules {
		heading := c.out.Paint(term.Cyan, plain.Line(rule.ID)) + "  " + cmp.Or(plain.Line(rule.Project), "every project")
		if rule.LeftOut {
			heading += "  " + c.out.Paint(term.Yellow, fmt.Sprintf("left out: past the budget of %d bytes", list.Budget))
		} else if rule.Muted {
			heading += "  " + c.out.Paint(term.Yellow, "muted")
		}
		c.out.Println(heading)
		c.out.Block("  ", "", plain.Text(rule.Text))
	}
	if list.Waiting > 0 {
		c.hint(fmt.Sprintf("Waiting for you to accept: %s. See '%s'.", term.Count(list.Waiting, "rule"), c.commandLine("rule suggest")))
	}
}

func ruleRemoveCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "remove ID",
		Short:   "Erase a rule",
		Long:    "Erase a rule and its file. It shows the rule first, and asks. To set one aside, mute it.",
		Example: `  aforesaid rule remove f13ftaw89p14 --yes`,
		Args:    cobra.MatchAll(needText("the ID of a rule"), cobra.ExactArgs(1)),
	}
	flags := consentFlags(cmd)
	return a.clientAction(cmd, func(c *invocation) error {
		m, err := call(c, rpc.MemoryGet, rpc.GetParams{ID: c.args[0]})
		if err != nil {
			return err
		}
		if m.Note == nil || !slices.Contains([]string{vault.Rule, vault.Suggestion}, m.Note.Kind) {
			return errors.New(plain.Line(m.ID) + " is not a rule; '" + c.commandLine("rule list") + "' shows their ids")
		}
		return forget(c, rpc.ForgetParams{IDs: []string{m.ID}}, *flags)
	})
}
