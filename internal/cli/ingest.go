package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"aforesaid/internal/base/paths"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

func (a *app) ingestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ingest PATH...",
		Short: "Read transcripts, Markdown or text from elsewhere",
		Long: `Read files or folders once: transcripts of any supported agent, told apart by
their content, and Markdown or text as documents. Doing it again adds only what
changed. To keep following a folder, add it to ingest_dirs in config.toml.`,
		Example: `  aforesaid ingest ~/old-laptop/.claude/projects
  aforesaid ingest docs/decisions NOTES.md`,
		Args:              needText("a file or folder"),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault),
		RunE:              a.clientAction(a.ingest),
	}
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) ingest(ctx context.Context, client *rpc.Client, given []string) error {
	total := rpc.IngestResult{Problems: []string{}}
	for _, path := range given {
		path, err := filepath.Abs(paths.Expand(path))
		if err != nil {
			return err
		}
		stop := a.showProgress(ctx, client)
		result, err := rpc.IngestPath.Call(ctx, client, rpc.IngestParams{Path: path})
		if stop(); err != nil {
			return err
		}
		total.Transcripts += result.Transcripts
		total.Documents += result.Documents
		total.SkippedLines += result.SkippedLines
		total.Problems = append(total.Problems, result.Problems...)
	}
	stored := total.Transcripts+total.Documents > 0
	if a.json {
		if err := a.out.printJSON(total); err != nil {
			return err
		}
	} else if stored {
		fmt.Fprintf(a.out, "Read %s and %s.\n", count(total.Transcripts, "transcript"), count(total.Documents, "document"))
	}
	if total.SkippedLines > 0 {
		a.note("Skipped %s.", count(total.SkippedLines, "malformed or oversized line"))
	}
	for _, problem := range total.Problems {
		a.note("%s %s", a.err.paint(yellow, "Left out"), plain.Line(problem))
	}
	if !stored {
		return errors.New("nothing there could be read; it takes agents' transcripts, and .md, .txt or .rst files")
	}
	return nil
}
