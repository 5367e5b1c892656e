package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"aforesaid/internal/base/paths"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

func oneArchive(cmd *cobra.Command, args []string) error {
	if len(args) != 1 || strings.TrimSpace(args[0]) == "" || args[0] == "-" {
		return fmt.Errorf("%s needs the name of one file", cmd.Name())
	}
	return nil
}

func (a *app) exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export FILE",
		Short: "Write everything to an archive",
		Long: `Write all that is stored, and the record of what was forgotten, to one JSON Lines
file that only you can read. It replaces an earlier archive, but no other file.`,
		Example:           "  aforesaid export ~/backups/aforesaid.jsonl",
		Args:              oneArchive,
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault),
		RunE: a.clientAction(func(ctx context.Context, client *rpc.Client, args []string) error {
			path, err := filepath.Abs(paths.Expand(args[0]))
			if err != nil {
				return err
			}
			stop := a.showProgress(ctx, client)
			result, err := rpc.ArchiveExport.Call(ctx, client, rpc.ExportParams{Path: path})
			if stop(); err != nil {
				return err
			}
			if a.json {
				return a.out.printJSON(result)
			}
			fmt.Fprintf(a.out, "Exported %s, %s and %s to %s (%s).\n", count(result.Records["session"], "session"), count(result.Records["memory"]+result.Records["handoff"], "memory"),
				count(result.Records["document"], "document"), plain.Line(place(result.Path)), size(result.Bytes))
			return nil
		}),
	}
	a.jsonFlag(cmd)
	return cmd
}

// pathMaps is a flag that takes OLD=NEW, any number of times.
type pathMaps []rpc.PathMap

func (m *pathMaps) String() string { return "" }
func (m *pathMaps) Type() string   { return "OLD=NEW" }

// A path may have "=" in it, so the one before something that starts a path wins.
var mapSides = []*regexp.Regexp{regexp.MustCompile(`^(.+?)=((?:[/~\\]|[A-Za-z]:[/\\]).*)$`), regexp.MustCompile(`^([^=]+)=(.+)$`)}

func (m *pathMaps) Set(value string) error {
	for _, form := range mapSides {
		if sides := form.FindStringSubmatch(value); sides != nil {
			to, err := filepath.Abs(paths.Expand(sides[2]))
			*m = append(*m, rpc.PathMap{From: sides[1], To: to})
			return err
		}
	}
	return errors.New("use OLD=NEW, as in /Users/dev=/home/dev")
}

func (a *app) importCommand() *cobra.Command {
	var params rpc.ImportParams
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Merge an archive into what is stored",
		Long: `Merge an archive from 'aforesaid export', under the privacy rules in force here.
Doing it again adds nothing, and a damaged archive changes nothing. What the
archive says was forgotten or purged is erased here too, after a preview.`,
		Example: `  aforesaid import backup.jsonl --dry-run
  aforesaid import laptop.jsonl --map /Users/dev=/home/dev`,
		Args:              oneArchive,
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault),
		RunE: a.clientAction(func(ctx context.Context, client *rpc.Client, args []string) (err error) {
			if params.Path, err = filepath.Abs(paths.Expand(args[0])); err != nil {
				return err
			}
			return a.importArchive(ctx, client, params)
		}),
	}
	cmd.Flags().Var((*pathMaps)(&params.Map), "map", "rewrite the paths under OLD to lie under NEW; may be repeated")
	cmd.Flags().BoolVar(&params.DryRun, "dry-run", false, "check the archive and say what would change")
	cmd.Flags().BoolVarP(&params.Confirm, "yes", "y", false, "do not ask before erasing what the archive says was forgotten")
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) importArchive(ctx context.Context, client *rpc.Client, params rpc.ImportParams) error {
	stop := a.showProgress(ctx, client)
	result, err := rpc.ArchiveImport.Call(ctx, client, params)
	if stop(); err != nil {
		return err
	}
	if result.Done || params.DryRun {
		return a.printImport(result)
	}
	if !a.json {
		_ = a.printImport(result) // only JSON can fail
	}
	if err := a.confirm("Import, and erase "+count(result.Erased, "memory")+" for good?", false); err != nil {
		if a.json {
			err = errors.Join(err, a.printImport(result))
		}
		return err
	}
	params.Confirm = true
	return a.importArchive(ctx, client, params)
}

func (a *app) printImport(result rpc.ImportResult) error {
	if len(result.Pauses) > 0 {
		defer a.note("Capture is under %s; see '%s'.", count(len(result.Pauses), "pause"), a.commandLine("status"))
	}
	if a.json {
		return a.out.printJSON(result)
	}
	add, leave, erase := "Imported", "Left out", "Erased"
	if !result.Done {
		add, leave, erase = "Would import", "Would leave out", "Would erase"
	}
	fmt.Fprintf(a.out, "%s %s; %s already here.\n", add, count(result.Added, "memory"), number(result.Present))
	if result.LeftOut > 0 {
		fmt.Fprintf(a.out, "%s %s: forgotten, purged, paused or excluded here.\n", leave, count(result.LeftOut, "memory"))
	}
	if result.Erased > 0 {
		fmt.Fprintf(a.out, "%s %s that the archive lists as forgotten or purged.\n", erase, count(result.Erased, "memory"))
	}
	for _, hit := range result.Sample {
		fmt.Fprintf(a.out, "  %s  %s\n", hit.ID, plain.Cut(plain.Line(hit.Snippet), 80))
	}
	if n := len(result.MissingRoots); n > 0 && result.Added > 0 {
		remedy := "--map OLD=NEW"
		if result.Done {
			remedy = "'" + a.commandLine("project move") + "'"
		}
		fmt.Fprintf(a.out, "This machine lacks the folder of %s, such as %s. If it is elsewhere here, use %s.\n", count(n, "project"), place(result.MissingRoots[0]), remedy)
	}
	return nil
}
