package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"aforesaid/internal/agent"
	"aforesaid/internal/cli/term"
	"aforesaid/internal/launch/control"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

type showFlags struct {
	unfold, fold, markdown, noPager bool
	agent                           string
}

func showCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "Print one memory in full, or read a session",
		Long: `Print one memory in full: the prompt, the replies and the tool activity. Its ID
is the one that a search result or a citation shows.

Given a session's ID, or the start of it, print the conversation through your
pager, with each exchange's tool calls folded to a line.`,
		Example: `  aforesaid show f13ftaw89p14
  aforesaid show --json f13ftaw89p14 | jq -r .text
  aforesaid show 0fccf939
  aforesaid show 0fccf939 --markdown > session.md`,
		SuggestFor: []string{"get", "cat", "read"},
		Args:       cobra.MatchAll(needText("the ID of a memory or a session"), cobra.ExactArgs(1)),
	}
	var flags showFlags
	cmd.Flags().BoolVar(&flags.unfold, "unfold", false, "print a session's tool calls with their output")
	cmd.Flags().BoolVar(&flags.fold, "fold", false, "fold a memory's tool calls to a line")
	cmd.Flags().BoolVar(&flags.markdown, "markdown", false, "print Markdown")
	cmd.Flags().BoolVar(&flags.noPager, "no-pager", false, "print a session straight to the terminal")
	choiceFlag(cmd, &flags.agent, "agent", "the `NAME` of the session's agent, if two have its ID", agent.Names())
	cmd.MarkFlagsMutuallyExclusive("fold", "unfold")
	return a.clientAction(cmd, func(c *invocation) error {
		err := show(c, flags)
		if control.HasCode(err, rpc.CodeNotFound) {
			// It may be in a part of the history that is still being read.
			if err = awaitImport(c); err == nil {
				err = show(c, flags)
			}
		}
		if control.HasCode(err, rpc.CodeNotFound) {
			return fmt.Errorf("no memory has the ID %q, nor has a session; '%s' and '%s' list IDs", c.args[0], c.commandLine("search WORDS"), c.commandLine("sessions"))
		}
		return err
	})
}

func show(c *invocation, flags showFlags) error {
	memory, err := call(c, rpc.MemoryGet, rpc.GetParams{ID: c.args[0], Markdown: flags.markdown})
	if control.HasCode(err, rpc.CodeNotFound) {
		return showSession(c, flags)
	}
	return c.report(memory, err, func() {
		if flags.markdown {
			c.out.Printf("%s", plain.Text(memory.Markdown))
			return
		}
		printHeading(c.out, memory.Hit)
		printOrigin(c, memory)
		printParts(c, memory, flags.fold)
	})
}

// fieldPrinter's function prints nothing for an empty value.
func fieldPrinter(out *term.Screen) func(name, value string) {
	printField := out.Fields(8)
	return func(name, value string) {
		if value != "" {
			printField(name, value)
		}
	}
}

func printOrigin(c *invocation, memory rpc.Memory) {
	field := fieldPrinter(c.out)
	if !memory.Time.IsZero() {
		field("Time", memory.Time.Local().Format("2006-01-02 15:04 MST"))
	}
	field("Session", plain.Line(memory.SessionID))
	if memory.Cwd != memory.Project {
		field("Folder", term.Path(memory.Cwd))
	}
	field("Branch", plain.Line(memory.Branch))
	field("Previous", plain.Line(memory.Previous))
	field("Next", plain.Line(memory.Next))
	if note := memory.Note; note != nil {
		field("File", term.Path(memory.Path))
		field("Subject", plain.Line(note.Subject))
		field("Relation", plain.Line(note.Relation))
		field("Object", plain.Line(note.Object))
		field("Retires", plain.Line(note.Supersedes))
	}
	name := "Files"
	for _, file := range memory.Files {
		field(name, term.Path(file))
		name = ""
	}
}

var partKinds = map[string]string{"plan": " (plan)", "feedback": " (on refusing)", "answer": " (answering)"}

func callHeading(out *term.Screen, call rpc.Part) string {
	name := "▸ " + plain.Line(call.Tool)
	switch ending := call.Ending(); ending {
	case "ok":
		return out.Paint(term.Green, name)
	case "failed":
		return out.Paint(term.Red, name+" (failed)")
	default:
		return out.Paint(term.Yellow, name+" ("+plain.Line(ending)+")")
	}
}

// printParts, if it folds, puts all that the agent said between two prompts under one heading.
func printParts(c *invocation, memory rpc.Memory, fold bool) {
	parts := memory.Parts
	if len(parts) == 0 {
		parts = []rpc.Part{{Text: memory.Text}}
	}
	calls, speaker := term.Calls(memory), ""
	for _, part := range parts {
		heading := map[string]string{"prompt": term.Speaker(part), "reply": plain.Line(memory.Agent)}[part.Role] + partKinds[part.Kind]
		text := strings.TrimRight(part.Text, " \t\r\n")
		switch {
		case part.Role != "tool":
			c.out.Println()
			if heading != "" && (!fold || heading != speaker) {
				c.out.Heading(heading)
			}
			c.out.Block("  ", term.Normal, text)
			speaker = heading
		case !fold:
			c.out.Println("\n" + callHeading(c.out, part))
			c.out.Block("  ", term.Normal, part.Input)
			c.out.Block("  │ ", term.Dim, text)
		case calls != "":
			c.out.Println()
			printClipped(c.out, term.Green, "▸ "+calls)
			calls = ""
		}
	}
}
