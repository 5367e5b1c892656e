package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"aforesaid/internal/plain"
	"aforesaid/rpc"
)

func (a *app) searchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "search QUERY...",
		Short: "Search your history",
		Long: `Search prompts, replies and tool activity, best match first.

The query is plain text: quotes, colons and words such as NOT mean nothing
special. The first search imports your history, and waits for that.`,
		Example: `  aforesaid search why we chose postgres
  aforesaid search --scope project -k 3 retryLimit
  aforesaid search -- --force-with-lease
  aforesaid search --json flaky test | jq -r '.hits[].id'`,
		SuggestFor: []string{"find", "grep", "query"},
		Args:       needText("words to search for"),
	}
	limit := positive(10)
	cmd.Flags().VarP(&limit, "limit", "k", "show at most N matches")
	scope := scopeFlag(cmd)
	a.noWaitFlag(cmd)
	a.jsonFlag(cmd)
	cmd.RunE = a.clientAction(func(ctx context.Context, client *rpc.Client, args []string) error {
		cwd, err := os.Getwd()
		if err != nil && scope.value == scopeProject {
			return fmt.Errorf("find this folder's project: %w", err)
		}
		return a.search(ctx, client, rpc.SearchParams{Query: strings.Join(args, " "), K: int(limit), Cwd: cwd, Scope: scope.value})
	})
	return cmd
}

func (a *app) search(ctx context.Context, client *rpc.Client, params rpc.SearchParams) error {
	status, err := a.awaitImport(ctx, client)
	if err != nil {
		return err
	}
	result, err := call(ctx, client, rpc.MemorySearch, params)
	if err != nil {
		return err
	}
	if a.json {
		return a.out.printJSON(result)
	}
	switch {
	case len(result.Hits) > 0:
		a.printHits(result.Hits)
	case isEmpty(status):
		a.printEmptyHistory(status)
	case params.Scope == scopeProject:
		fmt.Fprintln(a.out, "No matches in this project. Try --scope all.")
	default:
		fmt.Fprintf(a.out, "No matches in %s.\n", count(status.Exchanges, "exchange"))
	}
	a.noteWarnings(status)
	return nil
}

func (a *app) printHits(hits []rpc.Hit) {
	for i, hit := range hits {
		if i > 0 {
			fmt.Fprintln(a.out)
		}
		a.printHeading(hit)
		a.out.snippet("  ", hit.Snippet, hit.Highlights)
	}
	if a.out.width > 0 {
		a.note("\n%s", a.err.paint(dim, "Read one in full: "+a.commandLine("show "+plain.Line(hits[0].ID))))
	}
}

// printHeading prints the line that identifies a memory.
func (a *app) printHeading(hit rpc.Hit) {
	facts := []string{plain.Line(hit.Agent), place(hit.Project), place(hit.Path), age(hit.Time, time.Now())}
	if hit.Kind != "exchange" {
		facts = slices.Insert(facts, 0, plain.Line(hit.Kind))
	}
	facts = slices.DeleteFunc(facts, func(fact string) bool { return fact == "" })
	fmt.Fprintf(a.out, "%s  %s\n", a.out.paint(cyan, plain.Line(hit.ID)), a.out.paint(dim, strings.Join(facts, " · ")))
}
