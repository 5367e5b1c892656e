package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"aforesaid/rpc"
)

func (a *app) usageCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "usage",
		Short: "Show how often recall speaks, and what it costs",
		Long: `Show how many prompts were given memories, why the others were not, the
tokens that this added, and how long it took. No prompt's text is recorded.`,
		Example: `  aforesaid usage
  aforesaid usage --since 7d`,
		Args: noArguments,
	}
	var since moment
	cmd.Flags().Var(&since, "since", "count only prompts from this date, or this long ago (7d)")
	a.jsonFlag(cmd)
	cmd.RunE = a.clientAction(func(ctx context.Context, client *rpc.Client, _ []string) error {
		usage, err := call(ctx, client, rpc.RecallUsage, rpc.UsageParams{Since: since.from})
		if err != nil {
			return err
		}
		if a.json {
			return a.out.printJSON(usage)
		}
		a.printUsage(usage)
		return nil
	})
	return cmd
}

func (a *app) printUsage(u rpc.UsageResult) {
	row := func(name, format string, args ...any) {
		fmt.Fprintf(a.out, "%s %s\n", a.out.paint(dim, fmt.Sprintf("%-9s", name)), fmt.Sprintf(format, args...))
	}
	if u.Handoffs > 0 {
		defer row("Handoffs", "%s, of about %s in all", number(u.Handoffs), count(u.HandoffTokens, "token"))
	}
	if u.Prompts == 0 && !u.Since.IsZero() {
		fmt.Fprintf(a.out, "No prompts since %s.\n", u.Since.Local().Format("2006-01-02 15:04"))
		return
	}
	if u.Prompts == 0 {
		fmt.Fprintf(a.out, "%s ('%s').\n", noPromptsYet, a.commandLine("install"))
		return
	}
	share := func(n int) string { return fmt.Sprintf("%s (%s)", number(n), percent(float64(n)/float64(u.Prompts))) }
	row("Prompts", "%s", number(u.Prompts))
	row("Recalls", "%s, with %s", share(u.Recalls), count(u.Memories, "quotation"))
	row("Silences", "%s", share(u.Silences))
	for _, outcome := range outcomes[1:] {
		if n := u.Outcomes[outcome.name]; n > 0 {
			row("", "  %s: %s", outcome.words, number(n))
		}
	}
	row("Tokens", "about %s injected, drawn from %s of history", number(u.TokensInjected), number(u.TokensDrawnFrom))
	row("Latency", "%.1f ms median, %.1f ms at the 99th percentile, in the daemon", u.Latency.P50, u.Latency.P99)
}
