package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"aforesaid/internal/cli/term"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

func ingestCommand(a *app) *cobra.Command {
	return a.clientAction(&cobra.Command{
		Use:   "ingest PATH...",
		Short: "Read transcripts, exported chats, Markdown or text from elsewhere",
		Long: `Read files or folders once: transcripts of any supported agent, told apart by
their content, and Markdown or text as documents. It also reads the data exports
of ChatGPT and Claude.ai, zipped or unpacked. Doing it again adds only what
changed. To keep following a folder, add it to ingest_dirs in config.toml.`,
		Example: `  aforesaid ingest ~/old-laptop/.claude/projects
  aforesaid ingest ~/Downloads/chatgpt-export.zip
  aforesaid ingest docs/decisions NOTES.md`,
		Args:              needText("a file or folder"),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault),
	}, ingest)
}

func ingest(c *invocation) error {
	total := rpc.IngestResult{Problems: []string{}}
	for _, path := range c.args {
		path, err := absolute(path)
		if err != nil {
			return err
		}
		result, err := callWithProgress(c, rpc.IngestPath, rpc.IngestParams{Path: path})
		if err != nil {
			return err
		}
		total.Transcripts += result.Transcripts
		total.Documents += result.Documents
		total.SkippedLines += result.SkippedLines
		total.Problems = append(total.Problems, result.Problems...)
	}
	stored := total.Transcripts+total.Documents > 0
	if c.json {
		if err := c.out.JSON(total); err != nil {
			return err
		}
	} else if stored {
		c.out.Printf("Read %s and %s.\n", term.Count(total.Transcripts, "transcript"), term.Count(total.Documents, "document"))
	}
	if total.SkippedLines > 0 {
		c.note("Skipped %s.", term.Count(total.SkippedLines, "malformed or oversized line"))
	}
	for _, problem := range total.Problems {
		c.note("%s %s", c.err.Paint(term.Yellow, "Left out"), plain.Line(problem))
	}
	switch {
	case stored:
		return nil
	case len(total.Problems) > 0:
		return errors.New("nothing was stored: every file was left out, for the reason given above")
	}
	return errors.New("there is nothing to read there; it takes agents' transcripts, exports of ChatGPT and Claude.ai, and .md, .txt or .rst files")
}
