package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"aforesaid/internal/agent"
	"aforesaid/internal/cli/picker"
	"aforesaid/internal/cli/term"
	"aforesaid/internal/launch/control"
	"aforesaid/internal/project"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

func openCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "open [QUERY... | ID]",
		Short: "Find a session, and resume it or carry on in another agent",
		Long: `Find a session by what was said in it, and resume it in its own agent and folder.

  Enter            resume the session
  Ctrl-O           carry on in any agent, with the session's handoff
  Ctrl-R           change the scope: all, this project, this branch
  Up, Down         choose a session
  Tab, Shift-Tab   go to its next or previous match
  PgUp, PgDn       scroll the conversation; Ctrl-T gives it the whole screen
  Esc              leave

The ID of a session, or of one of its memories, skips the search. Without a
terminal, sessions are listed and nothing is run.`,
		Example: `  aforesaid open
  aforesaid open flaky payout test
  aforesaid open --pr 96
  aforesaid open 0c1d7a52 --in codex
  aforesaid open 0c1d7a52 --print`,
		SuggestFor: []string{"continue", "pick"},
	}
	options := picker.Options{Query: picker.Query{Scope: picker.ScopeAll}}
	var in string
	var startable []string
	for _, known := range agent.All {
		if known.Commands.Prompt != nil {
			startable = append(startable, known.Name)
		}
	}
	scopes := []string{picker.ScopeAll, picker.ScopeProject, picker.ScopeBranch}
	cmd.Flags().Var(choice{&options.Query.Scope, scopes}, "scope", "every project, this folder's, or only its present branch")
	completeFlag(cmd, "scope", scopes)
	choiceFlag(cmd, &in, "in", "start this `AGENT` with the session's handoff", startable)
	cmd.Flags().BoolVar(&options.Printing, "print", false, "print the command that resumes the session, and run nothing")
	cmd.MarkFlagsMutuallyExclusive("in", "print")
	filters := addFilterFlags(cmd)
	return a.historyAction(cmd, func(c *invocation) error {
		q := &options.Query
		q.Text, options.In = strings.Join(c.args, " "), agent.Find(in)
		if q.Cwd, _ = os.Getwd(); q.Cwd != "" {
			q.Branch = project.Branch(nil, q.Cwd)
		}
		q.Filter = filters.filter(q.Cwd)
		if q.Scope == picker.ScopeBranch && q.Branch == "" || q.Scope == picker.ScopeProject && q.Cwd == "" {
			return fmt.Errorf("this folder has no %s; leave out --scope", q.Scope)
		}
		return open(c, options)
	})
}

func open(c *invocation, options picker.Options) error {
	session, err := sessionNamed(c, options.Query.Filter.Agent, options.Printing)
	if err != nil {
		return err
	}
	chosen := picker.Choice{Session: session, In: options.In}
	isNamed := session.SessionID != ""
	// --print draws on standard error alone, so its output may be captured.
	hasScreen := !c.json && term.CanAsk() && c.err.Width > 0 && (c.out.Width > 0 || options.Printing)
	switch only := options.Query.Filter.Agent; {
	case isNamed && only != "" && only != session.Agent:
		return fmt.Errorf("--agent is a filter, and that session is not one of %s's; to carry on there, use --in %[1]s", only)
	case isNamed && options.Printing:
		return printResume(c, chosen)
	case options.Printing && !hasScreen && len(c.args) != 1:
		return errors.New("--print needs a session's ID when there is no picker to choose in; without --print, the sessions are listed with theirs")
	case options.Printing && !hasScreen:
		return fmt.Errorf("no session has the ID %q; '%s' lists IDs", options.Query.Text, c.commandLine("sessions"))
	case isEmpty(c.status) && !c.json:
		printEmptyHistory(c, c.status)
		return nil
	case isNamed && !hasScreen:
		return printFound(c, picker.Found{Rows: []picker.Row{{Session: session}}})
	case !hasScreen:
		return listFound(c, options.Query)
	case options.In.Name != "" && chosen.Obstacle() != nil:
		return chosen.Obstacle()
	case isNamed && chosen.Obstacle() == nil:
		return start(c, chosen)
	case isNamed:
		options.Only = &session
	}
	chosen, err = picker.Run(c.ctx, c.client, options)
	switch {
	case errors.Is(err, picker.ErrCancelled):
		return nil
	case err != nil:
		return err
	case options.Printing:
		return printResume(c, chosen)
	}
	return start(c, chosen)
}

// sessionNamed returns the zero Session if the arguments are a query. A short word
// may be the start of an id by chance, so it counts as one only if nothing will be run.
func sessionNamed(c *invocation, agent string, printing bool) (rpc.Session, error) {
	const shortID = 8
	if len(c.args) != 1 || strings.TrimSpace(c.args[0]) == "" {
		return rpc.Session{}, nil
	}
	id := c.args[0]
	page, err := call(c, rpc.SessionTimeline, rpc.TimelineParams{SessionID: id, Limit: 1, Brief: true})
	if err != nil && agent != "" { // two agents may share the id
		page, err = call(c, rpc.SessionTimeline, rpc.TimelineParams{Agent: agent, SessionID: id, Limit: 1, Brief: true})
	}
	if len(id) < shortID && !printing && id != page.Session.SessionID {
		return rpc.Session{}, nil
	}
	if !control.HasCode(err, rpc.CodeNotFound) {
		return page.Session, err
	}
	memory, err := call(c, rpc.MemoryGet, rpc.GetParams{ID: id})
	switch {
	case control.HasCode(err, rpc.CodeNotFound):
		return rpc.Session{}, nil
	case err != nil:
		return rpc.Session{}, err
	case memory.SessionShortID == "":
		return rpc.Session{}, fmt.Errorf("that %s is part of no session; '%s' prints it", memory.Kind, c.commandLine("show "+memory.ID))
	}
	page, err = call(c, rpc.SessionTimeline, rpc.TimelineParams{Agent: memory.Agent, SessionID: memory.SessionID, Limit: 1, Brief: true})
	return page.Session, err
}

func start(c *invocation, chosen picker.Choice) error {
	c.hint(chosen.Describe())
	return chosen.Start(c.ctx, c.client)
}

// printResume only warns of what this machine lacks, since the command may be meant for later.
func printResume(c *invocation, chosen picker.Choice) error {
	resume, obstacle := chosen.Session.Resume, chosen.Obstacle()
	if resume == nil {
		return fmt.Errorf("the session cannot be resumed: %w; in place of --print, --in AGENT carries on with its handoff", obstacle)
	}
	if obstacle != nil {
		c.warn("This will not work as things are: " + obstacle.Error() + ".")
	}
	return c.report(resume, nil, func() { c.out.Println(resume.Line) })
}

func listFound(c *invocation, query picker.Query) error {
	found, err := picker.Find(c.ctx, c.client, query, picker.Found{})
	if err != nil {
		return err
	}
	return printFound(c, found)
}

func printFound(c *invocation, found picker.Found) error {
	return c.report(found, nil, func() {
		if len(found.Rows) == 0 {
			c.out.Println("No session matches.")
			return
		}
		rows := [][]cell{term.Header("SESSION", "AGENT", "DATE", "PROJECT", "TITLE")}
		for _, row := range found.Rows {
			s := row.Session
			title := plain.Line(s.Title)
			if row.Weak() {
				title = "(weak) " + title
			}
			rows = append(rows, []cell{
				{Text: plain.Line(s.SessionID), Style: term.Cyan}, {Text: term.AgentOf(s)},
				{Text: s.Updated.Local().Format(time.DateOnly)}, {Text: term.Path(s.Project)}, {Text: title},
			})
		}
		c.out.Table(rows)
		if found.More() {
			c.hint("There are more; '" + c.commandLine("sessions") + "' lists them all.")
		}
		c.hint("Without a terminal nothing is run. '" + c.commandLine("open ID --print") + "' gives the command that resumes one.")
	})
}
