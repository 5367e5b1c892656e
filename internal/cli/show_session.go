package cli

import (
	"strings"
	"time"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/cli/term"
	"aforesaid/internal/launch/control"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

func showSession(c *invocation, flags showFlags) error {
	params := rpc.TimelineParams{Agent: flags.agent, SessionID: c.args[0], Brief: !flags.unfold && !c.json, Markdown: flags.markdown}
	whole, err := control.WholeSession(c.ctx, c.client, params)
	return c.report(whole, err, func() {
		printAll := func() { printConversation(c, whole, flags) }
		if flags.noPager {
			printAll()
		} else {
			c.out.Page(printAll)
		}
	})
}

func printConversation(c *invocation, whole rpc.TimelineResult, flags showFlags) {
	if flags.markdown {
		c.out.Printf("%s", plain.Text(whole.Markdown))
	} else {
		printSessionFacts(c, whole.Session)
	}
	for _, memory := range whole.Memories {
		switch {
		case memory.Kind == kinds.Checkpoint && !flags.unfold: // it repeats the exchanges
		case flags.markdown:
			c.out.Printf("\n#%s", plain.Text(memory.Markdown)) // its heading goes under the session's
		case memory.Kind == kinds.Exchange || flags.unfold || whole.Session.Exchanges == 0:
			printRule(c.out, memory.Hit)
			printParts(c, memory, !flags.unfold)
		default:
			printRule(c.out, memory.Hit)
			c.out.Block("  ", term.Dim, memory.Title)
		}
	}
}

func printSessionFacts(c *invocation, session rpc.Session) {
	c.out.Block("", term.Bold, session.Title)
	field := fieldPrinter(c.out)
	field("Session", plain.Line(session.SessionID))
	field("Agent", term.AgentOf(session))
	field("Project", term.Path(session.Project))
	field("Branch", plain.Line(session.Branch))
	field("Time", clockTime(session.Started)+" to "+clockTime(session.Updated)+", "+term.Count(session.Exchanges, "exchange"))
	for _, commit := range session.Commits {
		field("Commit", plain.Line(commit.Hash+" "+commit.Subject))
	}
	for _, address := range session.PullRequests {
		field("PR", plain.Line(address))
	}
	if session.Resume != nil {
		field("Resume", plain.Text(session.Resume.Line)) // a folder's name may have two spaces in a row
	}
}

func clockTime(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }

// printRule starts one memory of a conversation.
func printRule(out *term.Screen, hit rpc.Hit) {
	kind := strings.TrimPrefix(plain.Line(hit.Kind), kinds.Exchange)
	out.Printf("\n%s %s  %s\n", out.Paint(term.Dim, "──"), out.Paint(term.Cyan, plain.Line(hit.ID)),
		joinFacts(out.Paint(term.Yellow, hit.Standing()), out.Paint(term.Dim, joinFacts(kind, clockTime(hit.Time)))))
}
