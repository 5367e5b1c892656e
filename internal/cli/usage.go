package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"aforesaid/internal/cli/term"
	"aforesaid/rpc"
)

func usageCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "usage",
		Short: "Show how often recall speaks, and what it costs",
		Long: `Show how many prompts were given memories, why the others were not, the
tokens that this added, and how long it took. No prompt's text is recorded.`,
		Example: `  aforesaid usage
  aforesaid usage --since 7d`,
	}
	var since timeFlag
	cmd.Flags().Var(&since, "since", "count only prompts from this date, or this long ago (7d)")
	return a.clientAction(cmd, func(c *invocation) error {
		usage, err := call(c, rpc.RecallUsage, rpc.UsageParams{Since: since.from})
		return c.report(usage, err, func() { printUsage(c, usage) })
	})
}

func printUsage(c *invocation, u rpc.UsageResult) {
	field := c.out.Fields(9)
	row := func(name, format string, args ...any) { field(name, fmt.Sprintf(format, args...)) }
	if u.Handoffs > 0 {
		// This comes last, and even if there were no prompts.
		defer row("Handoffs", "%s, of about %s in all", term.Number(u.Handoffs), term.Count(u.HandoffTokens, "token"))
	}
	if n := u.Outcomes["fix"]; n > 0 {
		defer row("Fixes", "%s, after failed calls", term.Number(n))
	}
	if u.Prompts == 0 && !u.Since.IsZero() {
		c.out.Printf("No prompts since %s.\n", u.Since.Local().Format("2006-01-02 15:04"))
		return
	}
	if u.Prompts == 0 {
		c.out.Printf("%s ('%s').\n", noPromptsYet, c.commandLine("install"))
		return
	}
	share := func(n int) string {
		return fmt.Sprintf("%s (%s)", term.Number(n), percent(float64(n)/float64(u.Prompts)))
	}
	row("Prompts", "%s", term.Number(u.Prompts))
	row("Recalls", "%s, with %s", share(u.Recalls), term.Count(u.Memories, "quotation"))
	row("Silences", "%s", share(u.Silences))
	for _, outcome := range outcomes[1:] {
		if n := u.Outcomes[outcome.name]; n > 0 {
			row("", "  %s: %s", outcome.words, term.Number(n))
		}
	}
	row("Tokens", "about %s injected, drawn from %s of history", term.Number(u.TokensInjected), term.Number(u.TokensDrawnFrom))
	row("Latency", "%.1f ms median, %.1f ms at the 99th percentile, in the daemon", u.Latency.P50, u.Latency.P99)
}
