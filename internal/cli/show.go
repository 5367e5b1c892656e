package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

func (a *app) showCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "Print one memory in full",
		Long: `Print one memory in full: the prompt, the replies and the tool activity.

The ID is the one that a search result or a citation shows.`,
		Example: `  aforesaid show f13ftaw89p14
  aforesaid show --json f13ftaw89p14 | jq -r .text`,
		SuggestFor: []string{"get", "cat"},
		Args:       cobra.MatchAll(needText("the ID of a memory"), cobra.ExactArgs(1)),
		RunE:       a.clientAction(a.show),
	}
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) show(ctx context.Context, client *rpc.Client, args []string) error {
	params := rpc.GetParams{ID: args[0]}
	memory, err := call(ctx, client, rpc.MemoryGet, params)
	if hasCode(err, rpc.CodeNotFound) {
		// It may be in a part of the history that is still being read.
		if _, err = a.awaitImport(ctx, client); err == nil {
			memory, err = call(ctx, client, rpc.MemoryGet, params)
		}
	}
	if hasCode(err, rpc.CodeNotFound) {
		return fmt.Errorf("no memory has the ID %q; '%s' lists IDs", params.ID, a.commandLine("search WORDS"))
	}
	if err != nil {
		return err
	}
	if a.json {
		return a.out.printJSON(memory)
	}
	a.printHeading(memory.Hit)
	a.printOrigin(memory)
	a.printParts(memory)
	return nil
}

func (a *app) printOrigin(memory rpc.Memory) {
	field := func(name, value string) {
		if value != "" {
			fmt.Fprintf(a.out, "%s %s\n", a.out.paint(dim, fmt.Sprintf("%-8s", name)), value)
		}
	}
	if !memory.Time.IsZero() {
		field("Time", memory.Time.Local().Format("2006-01-02 15:04 MST"))
	}
	field("Session", plain.Line(memory.SessionID))
	if memory.Cwd != memory.Project {
		field("Folder", place(memory.Cwd))
	}
	field("Branch", plain.Line(memory.Branch))
	if note := memory.Note; note != nil {
		field("File", place(memory.Path))
		field("Subject", plain.Line(note.Subject))
		field("Relation", plain.Line(note.Relation))
		field("Object", plain.Line(note.Object))
		field("Retires", plain.Line(note.Supersedes))
	}
	name := "Files"
	for _, file := range memory.Files {
		field(name, place(file))
		name = ""
	}
}

func (a *app) printParts(memory rpc.Memory) {
	parts := memory.Parts
	if len(parts) == 0 {
		parts = []rpc.Part{{Text: memory.Text}}
	}
	for _, part := range parts {
		fmt.Fprintln(a.out)
		indent, body := "  ", normal
		switch part.Role {
		case "prompt":
			fmt.Fprintln(a.out, a.out.paint(bold, "You"))
		case "reply":
			fmt.Fprintln(a.out, a.out.paint(bold, plain.Line(memory.Agent)))
		case "tool":
			heading := a.out.paint(green, "▸ "+plain.Line(part.Tool))
			if part.Outcome == "failed" {
				heading = a.out.paint(red, "▸ "+plain.Line(part.Tool)+" (failed)")
			}
			fmt.Fprintln(a.out, heading)
			a.out.block("  ", normal, part.Input)
			indent, body = "  │ ", dim
		}
		a.out.block(indent, body, strings.TrimRight(part.Text, " \t\r\n"))
	}
}
