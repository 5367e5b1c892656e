package cli

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

// screenful is how many sessions a terminal gets when no limit is given.
const screenful = 20

func (a *app) sessionsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sessions",
		Short: "List sessions, newest first",
		Long: `List sessions, newest first.

A terminal shows the latest 20, with shortened IDs. A pipe and --json get
them all, in full.`,
		Example: `  aforesaid sessions
  aforesaid sessions --scope project -k 5
  aforesaid sessions --json | jq '.sessions | length'`,
		SuggestFor: []string{"list", "ls", "history"},
		Args:       noArguments,
	}
	var limit positive
	cmd.Flags().VarP(&limit, "limit", "k", "show at most N sessions")
	scope := scopeFlag(cmd)
	a.noWaitFlag(cmd)
	a.jsonFlag(cmd)
	cmd.RunE = a.clientAction(func(ctx context.Context, client *rpc.Client, _ []string) (err error) {
		params := rpc.SessionListParams{Limit: int(limit)}
		if scope.value == scopeProject {
			if params.Cwd, err = os.Getwd(); err != nil {
				return fmt.Errorf("find this folder's project: %w", err)
			}
		}
		return a.sessions(ctx, client, params)
	})
	return cmd
}

func (a *app) sessions(ctx context.Context, client *rpc.Client, params rpc.SessionListParams) error {
	status, err := a.awaitImport(ctx, client)
	if err != nil {
		return err
	}
	result, err := call(ctx, client, rpc.SessionList, params)
	if err != nil {
		return err
	}
	if a.json {
		return a.out.printJSON(result)
	}
	switch all := result.Sessions; {
	case len(all) == 0 && isEmpty(status):
		a.printEmptyHistory(status)
	case len(all) == 0 && params.Cwd != "":
		fmt.Fprintln(a.out, "No sessions in this project. Try --scope all.")
	case len(all) == 0:
		fmt.Fprintln(a.out, "No sessions yet.")
	case len(all) > screenful && params.Limit == 0 && a.out.width > 0:
		a.printSessions(all[:screenful])
		a.note("%s", a.err.paint(dim, fmt.Sprintf("%s more; -k %d shows them all.", number(len(all)-screenful), len(all))))
	default:
		a.printSessions(all)
	}
	a.noteWarnings(status)
	return nil
}

func (a *app) printSessions(sessions []rpc.Session) {
	const idColumns = 8
	rows := [][]cell{{
		{"SESSION", dim, false}, {"AGENT", dim, false}, {"UPDATED", dim, false},
		{"PROMPTS", dim, true}, {"SAVES", dim, false}, {"PROJECT", dim, false}, {"TITLE", dim, false},
	}}
	now, anyMissing := time.Now(), false
	for _, session := range sessions {
		id, project := plain.Line(session.SessionID), place(session.Project)
		if a.out.width > 0 {
			id = fmt.Sprintf("%.*s", idColumns, id)
			project = clipStart(project, a.out.width/4)
		}
		if session.SourceMissing {
			id, anyMissing = id+"*", true
		}
		rows = append(rows, []cell{
			{text: id, style: cyan}, {text: plain.Line(session.Agent)}, {text: age(session.Updated, now)},
			{text: number(session.HumanMessages), right: true}, {text: describeSaves(session.Saves)}, {text: project}, {text: plain.Line(session.Title)},
		})
	}
	a.out.table(rows)
	if anyMissing {
		a.note("%s", a.err.paint(dim, "* The agent has deleted its transcript; the session is kept here."))
	}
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
		return number(len(saves))
	}
	return fmt.Sprintf("%d (%d/%d answered)", len(saves), answered, asked)
}
