package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"aforesaid/internal/cli/term"
	"aforesaid/internal/launch/control"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

func showCommand(a *app) *cobra.Command {
	return a.clientAction(&cobra.Command{
		Use:   "show ID",
		Short: "Print one memory in full",
		Long: `Print one memory in full: the prompt, the replies and the tool activity.

The ID is the one that a search result or a citation shows.`,
		Example: `  aforesaid show f13ftaw89p14
  aforesaid show --json f13ftaw89p14 | jq -r .text`,
		SuggestFor: []string{"get", "cat"},
		Args:       cobra.MatchAll(needText("the ID of a memory"), cobra.ExactArgs(1)),
	}, show)
}

func show(c *invocation) error {
	params := rpc.GetParams{ID: c.args[0]}
	memory, err := call(c, rpc.MemoryGet, params)
	if control.HasCode(err, rpc.CodeNotFound) {
		// It may be in a part of the history that is still being read.
		if _, err = awaitImport(c); err == nil {
			memory, err = call(c, rpc.MemoryGet, params)
		}
	}
	if control.HasCode(err, rpc.CodeNotFound) {
		return fmt.Errorf("no memory has the ID %q; '%s' lists IDs", params.ID, c.commandLine("search WORDS"))
	}
	return c.report(memory, err, func() {
		printHeading(c.out, memory.Hit)
		printOrigin(c, memory)
		printParts(c, memory)
	})
}

func printOrigin(c *invocation, memory rpc.Memory) {
	printField := c.out.Fields(8)
	field := func(name, value string) {
		if value != "" {
			printField(name, value)
		}
	}
	if !memory.Time.IsZero() {
		field("Time", memory.Time.Local().Format("2006-01-02 15:04 MST"))
	}
	field("Session", plain.Line(memory.SessionID))
	if memory.Cwd != memory.Project {
		field("Folder", term.Path(memory.Cwd))
	}
	field("Branch", plain.Line(memory.Branch))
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

func printParts(c *invocation, memory rpc.Memory) {
	parts := memory.Parts
	if len(parts) == 0 {
		parts = []rpc.Part{{Text: memory.Text}}
	}
	for _, part := range parts {
		c.out.Println()
		indent, body := "  ", term.Normal
		switch part.Role {
		case "prompt":
			c.out.Heading("You" + partKinds[part.Kind])
		case "reply":
			c.out.Heading(plain.Line(memory.Agent) + partKinds[part.Kind])
		case "tool":
			c.out.Println(callHeading(c.out, part))
			c.out.Block("  ", term.Normal, part.Input)
			indent, body = "  │ ", term.Dim
		}
		c.out.Block(indent, body, strings.TrimRight(part.Text, " \t\r\n"))
	}
}
