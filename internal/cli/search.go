package cli

import (
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/cli/term"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

func searchCommand(a *app) *cobra.Command {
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
  aforesaid search --commit 6706f44
  aforesaid search --entity billing
  aforesaid search -- --force-with-lease
  aforesaid search --json flaky test | jq -r '.hits[].id'`,
		SuggestFor: []string{"find", "grep", "query"},
	}
	params := rpc.SearchParams{K: 10, Scope: scopeAll}
	filters := addFilterFlags(cmd)
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if isFiltered(params.With(filters.filter(""))) {
			return nil
		}
		return needText("words to search for")(cmd, args)
	}
	choiceFlag(cmd, &params.Kind, "kind", "only this `KIND` of memory", kinds.All)
	cmd.Flags().StringVar(&params.Entity, "entity", "", "only facts whose subject or object is `NAME`")
	cmd.Flags().BoolVar(&params.Rerank, "rerank", false, "order the best 20 with a local model: slower, and a 91 MB download at first")
	limitFlag(cmd, &params.K, "matches")
	scopeFlag(cmd, &params.Scope)
	return a.historyAction(cmd, func(c *invocation) error {
		cwd, err := workingDir()
		if err != nil && params.Scope == scopeProject {
			return err
		}
		params.Query = strings.Join(c.args, " ")
		params.Cwd = cwd
		return search(c, params.With(filters.filter(cwd)))
	})
}

func isFiltered(params rpc.SearchParams) bool {
	return params.Filter() != rpc.Filter{} || params.Kind+params.Entity != ""
}

func search(c *invocation, params rpc.SearchParams) error {
	var result rpc.SearchResult
	var err error
	if params.Rerank {
		result, err = rerankedSearch(c, params)
	} else {
		result, err = call(c, rpc.MemorySearch, params)
	}
	return c.report(result, err, func() {
		switch {
		case len(result.Hits) > 0:
			printHits(c, result.Hits)
		case isEmpty(c.status):
			printEmptyHistory(c, c.status)
		case isFiltered(params):
			c.out.Println("No matches with these filters.")
		case params.Scope == scopeProject:
			c.out.Println("No matches in this project. Try --scope all.")
		default:
			c.out.Printf("No matches in %s.\n", term.Count(c.status.Exchanges, "exchange"))
		}
		noteFallback(c, result.Fallback)
		if result.NotReranked != "" {
			c.warn("Not reranked: " + plain.Line(result.NotReranked) + ".")
		}
		noteWarnings(c, c.status)
	})
}

func printHits(c *invocation, hits []rpc.Hit) {
	if !slices.ContainsFunc(hits, func(hit rpc.Hit) bool { return !hit.Weak }) {
		c.warn("Nothing matches well. These have only some of the words.\n")
	}
	for i, hit := range hits {
		if i > 0 {
			c.out.Println()
		}
		printHeading(c.out, hit)
		c.out.Snippet("  ", hit.Snippet, hit.Highlights)
		if hit.SessionShortID != "" {
			printClipped(c.out, term.Dim, "  session "+plain.Line(hit.SessionShortID+": "+hit.SessionTitle))
		}
	}
	if c.out.Width > 0 {
		c.note("\n%s", c.err.Paint(term.Dim, "Read one, or its session, in full: "+c.commandLine("show "+plain.Line(hits[0].ID))))
	}
}

// printHeading prints the line that identifies a memory.
func printHeading(out *term.Screen, hit rpc.Hit) {
	kind, path := plain.Line(hit.Kind), term.Path(hit.Path)
	if hit.Note != nil {
		kind = describeNote(hit.Note)
		path = "" // it is long, and show gives it
	} else if hit.Kind == kinds.Exchange {
		kind = ""
	}
	facts := joinFacts(kind, plain.Line(hit.Agent), term.Path(hit.Project), path, term.Age(hit.Time, time.Now()))
	facts = out.Paint(term.Dim, facts)
	if standing := hit.Standing(); standing != "" {
		facts = out.Paint(term.Yellow, standing) + " · " + facts
	}
	if hit.Weak {
		facts = out.Paint(term.Yellow, "weak") + " · " + facts
	}
	out.Printf("%s  %s\n", out.Paint(term.Cyan, plain.Line(hit.ID)), facts)
}

// printClipped keeps plain text to one line of a terminal.
func printClipped(out *term.Screen, style term.Style, line string) {
	out.Table([][]cell{{{Text: line, Style: style}}})
}

// joinFacts leaves out those that are empty.
func joinFacts(facts ...string) string {
	return strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), " · ")
}
