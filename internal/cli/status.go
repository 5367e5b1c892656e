package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"aforesaid/internal/base/paths"
	"aforesaid/internal/base/version"
	"aforesaid/internal/cli/term"
	"aforesaid/internal/launch/control"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

func statusCommand(a *app) *cobra.Command {
	return a.lenientAction(&cobra.Command{
		Use:   "status",
		Short: "Show what is stored, where from, and any warnings",
		Long: `Show what is stored, where it came from, what is paused, and any warnings.

This never waits for an import, and works with a broken config.toml, which
it reports as a warning.`,
		Example: `  aforesaid status
  aforesaid status --json | jq .warnings`,
	}, func(c *invocation) error {
		status, err := call(c, rpc.Status, rpc.Empty{})
		if status.Outage != nil && !c.json {
			return control.OutageError(status)
		}
		return cmp.Or(c.report(status, err, func() { printStatus(c, status) }), control.OutageError(status))
	})
}

func printStatus(c *invocation, status rpc.StatusResult) {
	field := c.out.Fields(8)
	field("Daemon", fmt.Sprintf("%s, version %s, pid %d", c.out.Paint(term.Green, "running"), plain.Line(status.Version), status.PID))
	field("Home", term.Path(status.Home))
	field("Stored", totals(status))
	if status.Import.Active {
		field("State", c.out.Paint(term.Yellow, describeProgress(status.Import)))
	} else {
		field("State", "Up to date")
	}
	if s := status.Semantic; s != nil {
		field("Embedder", describeSemantic(s))
		if s.Fallbacks > 0 {
			field("", fmt.Sprintf("%s went by words alone, the last because %s", term.Count(s.Fallbacks, "prompt"), plain.Line(s.LastFallback)))
		}
	}
	if r := status.Reranker; r != nil {
		field("Reranker", plain.Line(cmp.Or(r.Error, r.Name+", downloading "+downloaded(*r))))
	}
	if status.SkippedLines > 0 {
		field("Skipped", term.Count(status.SkippedLines, "malformed or oversized line"))
	}
	printPauses(c, status.Pauses)
	if len(status.Remotes) > 0 {
		printSection(c, "Remotes")
		c.out.List(remoteRows(status.Remotes))
	}
	printSection(c, "Sources")
	printSources(c, status.Sources)

	warnings := status.Problems()
	if status.Version != version.String() {
		warnings = append(warnings, "This command is version "+version.String()+". "+c.daemon.RestartAdvice())
	}
	if len(warnings)+len(status.Harmless) > 0 {
		printSection(c, "Warnings")
	}
	for _, warning := range warnings {
		c.out.Block("  ", term.Yellow, warning)
	}
	for _, warning := range status.Harmless {
		c.out.Block("  ", term.Dim, warning+" (no action is needed)")
	}
}

// printSection starts a part of the output.
func printSection(c *invocation, title string) {
	c.out.Println("\n" + c.out.Paint(term.Bold, title))
}

func totals(status rpc.StatusResult) string {
	return term.Count(status.Sessions, "session") + ", " + term.Count(status.Exchanges, "exchange") + ", " + term.Count(status.Observations, "observation")
}

func printSources(c *invocation, sources []rpc.Source) {
	var rows [][]cell
	for _, source := range sources {
		found := cell{Text: term.Count(source.Files, "file")}
		if !source.Exists {
			found = cell{Text: "not found", Style: term.Dim}
		}
		rows = append(rows, []cell{{Text: cmp.Or(plain.Line(source.Agent), "any")}, found, {Text: term.Path(source.Path)}})
	}
	c.out.List(rows)
}

func isEmpty(status rpc.StatusResult) bool {
	return status.Sessions == 0 && status.Exchanges == 0
}

func printEmptyHistory(c *invocation, status rpc.StatusResult) {
	c.out.Println("No history yet. Looked in:")
	printSources(c, status.Sources)
	c.out.Println("New sessions are picked up as they are written. To read other folders,")
	c.out.Printf("list them under ingest_dirs in %s.\n", term.Path(c.daemon.Home.Path(paths.Settings)))
}

// noteWarnings points a person at problems that could explain a result.
func noteWarnings(c *invocation, status rpc.StatusResult) {
	if n := len(status.Problems()); n > 0 {
		c.warn(term.Count(n, "warning") + "; see '" + c.commandLine("status") + "'.")
	}
}
