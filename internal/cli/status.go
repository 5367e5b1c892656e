package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"aforesaid/internal/base/paths"
	"aforesaid/internal/base/version"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

func (a *app) statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show what is stored, where from, and any warnings",
		Long: `Show what is stored, where it came from, what is paused, and any warnings.

This never waits for an import, and works with a broken config.toml, which
it reports as a warning.`,
		Example: `  aforesaid status
  aforesaid status --json | jq .warnings`,
		Args: noArguments,
		RunE: a.action(func(ctx context.Context, args []string) error {
			return a.withClient(ctx, args, a.status)
		}),
	}
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) status(ctx context.Context, client *rpc.Client, _ []string) error {
	status, err := call(ctx, client, rpc.Status, rpc.Empty{})
	if err != nil {
		return err
	}
	if status.Outage != nil {
		if a.json {
			err = a.out.printJSON(status)
		}
		return cmp.Or(err, standingBy(status))
	}
	if a.json {
		return a.out.printJSON(status)
	}
	field := func(name, value string) {
		fmt.Fprintf(a.out, "%s %s\n", a.out.paint(dim, fmt.Sprintf("%-8s", name)), value)
	}
	field("Daemon", fmt.Sprintf("%s, version %s, pid %d", a.out.paint(green, "running"), plain.Line(status.Version), status.PID))
	field("Home", place(status.Home))
	field("Stored", totals(status))
	if status.Import.Active {
		field("State", a.out.paint(yellow, describeProgress(status.Import)))
	} else {
		field("State", "Up to date")
	}
	if s := status.Semantic; s != nil {
		if field("Embedder", describeSemantic(s)); s.Fallbacks > 0 {
			field("", fmt.Sprintf("%s went by words alone, the last because %s", count(s.Fallbacks, "prompt"), plain.Line(s.LastFallback)))
		}
	}
	if r := status.Reranker; r != nil {
		field("Reranker", plain.Line(cmp.Or(r.Error, r.Name+", downloading "+downloaded(*r))))
	}
	if status.SkippedLines > 0 {
		field("Skipped", count(status.SkippedLines, "malformed or oversized line"))
	}
	if len(status.Pauses) > 0 {
		fmt.Fprintln(a.out)
		a.printPauses(status.Pauses)
	}
	fmt.Fprintln(a.out, "\n"+a.out.paint(bold, "Sources"))
	a.printSources(status.Sources)

	warnings := status.Warnings
	if status.Version != version.String() {
		warnings = append(warnings, "This command is version "+version.String()+". "+a.restartAdvice())
	}
	if len(warnings) > 0 {
		fmt.Fprintln(a.out, "\n"+a.out.paint(bold, "Warnings"))
	}
	for _, warning := range warnings {
		a.out.block("  ", yellow, warning)
	}
	return nil
}

// standingBy returns why a daemon that answers does no work, if that is so.
func standingBy(status rpc.StatusResult) error {
	if status.Outage == nil {
		return nil
	}
	return fmt.Errorf("the daemon (pid %d) is standing by: %s", status.PID, strings.Join(status.Warnings, "\n"))
}

func totals(status rpc.StatusResult) string {
	return count(status.Sessions, "session") + ", " + count(status.Exchanges, "exchange") + ", " + count(status.Observations, "observation")
}

func (a *app) printSources(sources []rpc.Source) {
	var rows [][]cell
	for _, source := range sources {
		found := cell{text: count(source.Files, "file")}
		if !source.Exists {
			found = cell{text: "not found", style: dim}
		}
		rows = append(rows, []cell{{}, {text: cmp.Or(plain.Line(source.Agent), "any")}, found, {text: place(source.Path)}})
	}
	// A clipped path would not say where we looked.
	unclipped := *a.out
	unclipped.width = 0
	unclipped.table(rows)
}

func isEmpty(status rpc.StatusResult) bool {
	return status.Sessions == 0 && status.Exchanges == 0
}

func (a *app) printEmptyHistory(status rpc.StatusResult) {
	fmt.Fprintln(a.out, "No history yet. Looked in:")
	a.printSources(status.Sources)
	fmt.Fprintln(a.out, "New sessions are picked up as they are written. To read other folders,")
	fmt.Fprintf(a.out, "list them under ingest_dirs in %s.\n", place(a.home.Path(paths.Settings)))
}

// noteWarnings points a person at problems that could explain a result.
func (a *app) noteWarnings(status rpc.StatusResult) {
	if n := len(status.Warnings); n > 0 {
		a.note("%s", a.err.paint(yellow, count(n, "warning")+"; see '"+a.commandLine("status")+"'."))
	}
}
