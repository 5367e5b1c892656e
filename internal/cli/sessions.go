package cli

import (
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"aforesaid/internal/cli/term"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

const (
	// terminalLimit is how many sessions a terminal gets when no limit is given.
	terminalLimit = 20
	// wideTerminal has room for every column and the start of a title.
	wideTerminal = 110
)

func sessionsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sessions",
		Short: "List sessions, newest first",
		Long: `List sessions, newest first.

A terminal shows the latest 20, with shortened IDs, and a narrow one leaves out
the counts. A pipe and --json get them all, in full. With --since it prints an
account of each day instead: every session's title, what it committed, and where
it ended.`,
		Example: `  aforesaid sessions
  aforesaid sessions --scope project -k 5
  aforesaid sessions --since 7d
  aforesaid sessions --pr 96
  aforesaid sessions --file store/db.go --branch main
  aforesaid sessions --json | jq '.sessions | length'`,
		SuggestFor: []string{"list", "ls", "history"},
	}
	var params rpc.SessionListParams
	scope := scopeAll
	filters := addFilterFlags(cmd)
	cmd.Flags().StringVar(&params.Query, "match", "", "only sessions with these `WORDS` in their title, project, branch or commits")
	choiceFlag(cmd, &params.Sort, "sort", "list in this `ORDER`", []string{"newest", "oldest", "longest"})
	limitFlag(cmd, &params.Limit, "sessions")
	scopeFlag(cmd, &scope)
	return a.historyAction(cmd, func(c *invocation) error {
		cwd, err := workingDir()
		if scope == scopeProject {
			if params.Cwd = cwd; err != nil {
				return err
			}
		}
		return listSessions(c, params.With(filters.filter(cwd)))
	})
}

func listSessions(c *invocation, params rpc.SessionListParams) error {
	result, err := call(c, rpc.SessionList, params)
	return c.report(result, err, func() {
		switch all := result.Sessions; {
		case len(all) == 0 && isEmpty(c.status):
			printEmptyHistory(c, c.status)
		case len(all) == 0 && (params.Filter() != rpc.Filter{} || params.Query != ""):
			c.out.Println("No sessions match these filters.")
		case len(all) == 0 && params.Cwd != "":
			c.out.Println("No sessions in this project. Try --scope all.")
		case len(all) == 0:
			c.out.Println("No sessions yet.")
		case !params.Since.IsZero() && params.Sort != "longest":
			c.out.Page(func() { printDays(c.out, all) })
		case len(all) > terminalLimit && params.Limit == 0 && c.out.Width > 0:
			printSessions(c, all[:terminalLimit])
			c.hint(fmt.Sprintf("%s more; -k %d shows them all.", term.Number(len(all)-terminalLimit), len(all)))
		default:
			printSessions(c, all)
		}
		noteWarnings(c, c.status)
	})
}

func printSessions(c *invocation, sessions []rpc.Session) {
	rows := [][]cell{term.Header("SESSION", "AGENT", "UPDATED", "PROMPTS", "SAVES", "PROJECT", "TITLE")}
	anyMissing, isNarrow := false, c.out.Width > 0 && c.out.Width < wideTerminal
	for _, session := range sessions {
		id, project := plain.Line(session.SessionID), term.Path(session.Project)
		age := term.Age(session.Updated, time.Now())
		if c.out.Width > 0 {
			id = plain.Line(session.ShortID)
			project = term.ClipStart(project, c.out.Width/5)
		}
		if isNarrow && !session.Updated.IsZero() {
			age = term.ShortAge(time.Since(session.Updated))
		}
		if session.SourceMissing {
			id += "*"
			anyMissing = true
		}
		rows = append(rows, []cell{
			{Text: id, Style: term.Cyan}, {Text: term.AgentOf(session)}, {Text: age},
			{Text: term.Number(session.HumanMessages), Right: true}, {Text: describeSaves(session.Saves)}, {Text: project}, {Text: plain.Line(session.Title)},
		})
	}
	if isNarrow {
		for i, row := range rows {
			rows[i] = slices.Delete(row, 3, 5) // PROMPTS and SAVES
		}
	}
	c.out.Table(rows)
	if anyMissing {
		c.hint("* The agent has deleted its transcript; the session is kept here.")
	}
}

// printDays tells of each session under the day on which it was last at work.
func printDays(out *term.Screen, sessions []rpc.Session) {
	var lastDay string
	var commits, requests int
	projects := map[string]bool{}
	for _, session := range sessions {
		if day := session.Updated.Local().Format("Monday 2 January 2006"); day != lastDay {
			out.Heading(day)
			lastDay = day
		}
		out.Table([][]cell{{{Text: "  " + plain.Line(session.ShortID), Style: term.Cyan}, {Text: plain.Line(session.Title)}}})
		out.Block("    ", term.Dim, joinFacts(describeHours(session), term.Path(session.Project), session.Branch, term.AgentOf(session),
			term.Count(session.Exchanges, "exchange"), term.Made(session)))
		if session.Ending != "" {
			out.Block("    ", term.Normal, "Ended: "+session.Ending)
		}
		out.Println()
		projects[session.ProjectID] = true
		commits, requests = commits+len(session.Commits), requests+len(session.PullRequests)
	}
	out.Printf("%s in %s, with %s and %s.\n", term.Count(len(sessions), "session"), term.Count(len(projects), "project"),
		term.Count(commits, "commit"), term.Count(requests, "pull request"))
}

// describeHours names the day on which a session began only if it ended on another.
func describeHours(session rpc.Session) string {
	from, to := session.Started.Local(), session.Updated.Local()
	layout := "15:04"
	if from.Format(time.DateOnly) != to.Format(time.DateOnly) {
		layout = "2 January 15:04"
	}
	return from.Format(layout) + " to " + to.Format("15:04")
}

// describeSaves counts the checkpoints, and the requests that the agent answered.
func describeSaves(saves []rpc.Save) string {
	var asked, answered int
	for _, save := range saves {
		if save.Asked {
			asked++
		}
		if save.Answered {
			answered++
		}
	}
	switch {
	case len(saves) == 0:
		return "-"
	case asked == 0:
		return term.Number(len(saves))
	}
	return fmt.Sprintf("%d (%d/%d answered)", len(saves), answered, asked)
}
