package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"aforesaid/internal/agent"
	"aforesaid/internal/base/kinds"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

func (a *app) searchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "search QUERY...",
		Short: "Search your history",
		Long: `Search prompts, replies and tool activity, best match first.

The query is plain text: colons and words such as NOT mean nothing special.
In a short query, "words in double quotes" must appear just so. With a filter
the query may be left out, which lists the latest memories. The first search
imports your history, and waits for that.`,
		Example: `  aforesaid search why we chose postgres
  aforesaid search --scope project -k 3 retryLimit
  aforesaid search '"connection refused"' --agent codex --since 2w
  aforesaid search --rerank why were the totals wrong
  aforesaid search --file store/db.go
  aforesaid search --entity billing
  aforesaid search -- --force-with-lease
  aforesaid search --json flaky test | jq -r '.hits[].id'`,
		SuggestFor: []string{"find", "grep", "query"},
		Args: func(cmd *cobra.Command, args []string) error {
			if slices.ContainsFunc([]string{"project", "agent", "kind", "file", "entity", "since", "until"}, cmd.Flags().Changed) {
				return nil
			}
			return needText("words to search for")(cmd, args)
		},
	}
	var params rpc.SearchParams
	var since, until moment
	cmd.Flags().StringVar(&params.Project, "project", "", "only the project with this `NAME`, or of this folder")
	agent := choiceFlag(cmd, "agent", "only from the agent with this `NAME`", agent.Names()...)
	kind := choiceFlag(cmd, "kind", "only this `KIND` of memory", kinds.All...)
	cmd.Flags().StringVar(&params.File, "file", "", "only where a tool read or changed the file whose path ends in `PATH`")
	cmd.Flags().StringVar(&params.Entity, "entity", "", "only facts whose subject or object is `NAME`")
	cmd.Flags().Var(&since, "since", "only from this date (2026-03-14), or this long ago (7d)")
	cmd.Flags().Var(&until, "until", "only up to this date, inclusive")
	cmd.Flags().BoolVar(&params.Rerank, "rerank", false, "order the best 20 with a local model: slower, and a 91 MB download at first")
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
		params.Query, params.K, params.Cwd, params.Scope = strings.Join(args, " "), int(limit), cwd, scope.value
		params.Agent, params.Kind, params.Since, params.Until = agent.value, kind.value, since.from, until.to
		params.Project, params.File = anchored(cwd, params.Project), anchored(cwd, params.File)
		return a.search(ctx, client, params)
	})
	return cmd
}

// anchored makes a path absolute if it starts from "." or "~". Any other is a
// name, or the end of a path.
func anchored(cwd, path string) string {
	if first, _, _ := strings.Cut(filepath.ToSlash(path), "/"); first == "." || first == ".." {
		return filepath.Join(cwd, path)
	}
	return paths.Expand(path)
}

func (a *app) search(ctx context.Context, client *rpc.Client, params rpc.SearchParams) error {
	status, err := a.awaitImport(ctx, client)
	if err != nil {
		return err
	}
	var result rpc.SearchResult
	if params.Rerank {
		result, err = a.rerankedSearch(ctx, client, params)
	} else {
		result, err = call(ctx, client, rpc.MemorySearch, params)
	}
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
	case params.Project+params.Agent+params.Kind+params.File+params.Entity != "" || !params.Since.IsZero() || !params.Until.IsZero():
		fmt.Fprintln(a.out, "No matches with these filters.")
	case params.Scope == scopeProject:
		fmt.Fprintln(a.out, "No matches in this project. Try --scope all.")
	default:
		fmt.Fprintf(a.out, "No matches in %s.\n", count(status.Exchanges, "exchange"))
	}
	if a.noteFallback(result.Fallback); result.NotReranked != "" {
		a.note("%s", a.err.paint(yellow, "Not reranked: "+plain.Line(result.NotReranked)+"."))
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
	if hit.Note != nil { // whose path is long, and which show gives
		facts = []string{noteFacts(hit.Note), plain.Line(hit.Agent), place(hit.Project), age(hit.Time, time.Now())}
	} else if hit.Kind != kinds.Exchange {
		facts = slices.Insert(facts, 0, plain.Line(hit.Kind))
	}
	facts = slices.DeleteFunc(facts, func(fact string) bool { return fact == "" })
	fmt.Fprintf(a.out, "%s  %s\n", a.out.paint(cyan, plain.Line(hit.ID)), a.out.paint(dim, strings.Join(facts, " · ")))
}
