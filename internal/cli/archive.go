package cli

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"aforesaid/internal/cli/term"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

func oneArchive(cmd *cobra.Command, args []string) error {
	if len(args) != 1 || strings.TrimSpace(args[0]) == "" || args[0] == "-" {
		return fmt.Errorf("%s needs the name of one file", cmd.Name())
	}
	return nil
}

func exportCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export FILE",
		Short: "Write everything to an archive",
		Long: `Write all that is stored, and the record of what was forgotten, to one JSON Lines
file that only you can read. It replaces an earlier archive, but no other file.

With --project it is for other people, and has only what a team's remote would be sent.`,
		Example:           "  aforesaid export ~/backups/aforesaid.jsonl\n  aforesaid export billing.jsonl --project billing",
		Args:              oneArchive,
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault),
	}
	sharing := shareFlags(cmd)
	cmd.Flags().BoolP("yes", "y", false, "has no effect, since nothing is sent")
	return a.clientAction(cmd, func(c *invocation) error {
		path, pathErr := absolute(c.args[0])
		share, err := sharing.wanted(c)
		if err := cmp.Or(pathErr, err); err != nil {
			return err
		}
		var result rpc.ExportResult
		if share != nil {
			result, err = callWithProgress(c, rpc.ArchiveShare, rpc.ShareParams{Path: path, Share: *share})
		} else {
			result, err = callWithProgress(c, rpc.ArchiveExport, rpc.ExportParams{Path: path})
		}
		return c.report(result, err, func() {
			c.out.Printf("Exported %s, from %s, %s and %s, to %s (%s).\n", term.Count(result.Memories, "memory"), term.Count(result.Records["session"], "session"),
				term.Count(result.Records["note"], "note"), term.Count(result.Records["document"], "document"), term.Path(result.Path), term.Size(result.Bytes))
		})
	})
}

// pathMaps is a flag that takes OLD=NEW, any number of times.
type pathMaps []rpc.PathMap

func (m *pathMaps) String() string { return "" }
func (m *pathMaps) Type() string   { return "OLD=NEW" }

// A path may have "=" in it, so the one before something that starts a path wins.
var pathMapForms = []*regexp.Regexp{regexp.MustCompile(`^(.+?)=((?:[/~\\]|[A-Za-z]:[/\\]).*)$`), regexp.MustCompile(`^([^=]+)=(.+)$`)}

func (m *pathMaps) Set(value string) error {
	for _, form := range pathMapForms {
		if sides := form.FindStringSubmatch(value); sides != nil {
			to, err := absolute(sides[2])
			*m = append(*m, rpc.PathMap{From: sides[1], To: to})
			return err
		}
	}
	return errors.New("use OLD=NEW, as in /Users/dev=/home/dev")
}

func importCommand(a *app) *cobra.Command {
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
	}
	cmd.Flags().Var((*pathMaps)(&params.Map), "map", "rewrite the paths under OLD to lie under NEW; may be repeated")
	cmd.Flags().BoolVar(&params.DryRun, "dry-run", false, "check the archive and say what would change")
	cmd.Flags().BoolVarP(&params.Confirm, "yes", "y", false, "do not ask before erasing what the archive says was forgotten")
	return a.clientAction(cmd, func(c *invocation) (err error) {
		if params.Path, err = absolute(c.args[0]); err != nil {
			return err
		}
		return importArchive(c, params)
	})
}

func importArchive(c *invocation, params rpc.ImportParams) error {
	result, err := callWithProgress(c, rpc.ArchiveImport, params)
	if err != nil {
		return err
	}
	if result.Done || params.DryRun {
		return printImport(c, result)
	}
	if !c.json {
		_ = printImport(c, result) // only JSON can fail
	}
	if err := c.confirm("Import, and erase "+term.Count(result.Erased, "memory")+" for good?", false); err != nil {
		if c.json {
			err = errors.Join(err, printImport(c, result))
		}
		return err
	}
	params.Confirm = true
	return importArchive(c, params)
}

// noteWaitingRules tells whoever restores a backup that its rules are not yet in force.
func noteWaitingRules(c *invocation) {
	if list, err := call(c, rpc.RuleList, rpc.RuleParams{}); err == nil && list.Waiting > 0 {
		c.note("Not in force until you accept: %s. See '%s'.", term.Count(list.Waiting, "rule"), c.commandLine("rule suggest --all"))
	}
}

func printImport(c *invocation, result rpc.ImportResult) error {
	if len(result.Pauses) > 0 && result.Done {
		defer c.note("Capture is under %s; see '%s'.", term.Count(len(result.Pauses), "pause"), c.commandLine("status"))
	}
	if c.json {
		return c.out.JSON(result)
	}
	if result.Done && result.Added > 0 {
		defer noteWaitingRules(c)
	}
	add, leave, erase := "Imported", "Left out", "Erased"
	if !result.Done {
		add, leave, erase = "Would import", "Would leave out", "Would erase"
	}
	c.out.Printf("%s %s; %s already here.\n", add, term.Count(result.Added, "memory"), term.Number(result.Present))
	if result.LeftOut > 0 {
		c.out.Printf("%s %s: forgotten, purged, paused or excluded here.\n", leave, term.Count(result.LeftOut, "memory"))
	}
	if result.Erased > 0 {
		c.out.Printf("%s %s that the archive lists as forgotten or purged.\n", erase, term.Count(result.Erased, "memory"))
	}
	for _, hit := range result.Sample {
		c.out.Printf("  %s  %s\n", hit.ID, plain.CutLine(hit.Snippet, 80))
	}
	if len(result.Pauses) > 0 && !result.Done {
		c.out.Printf("Would take over %s of a project or session from the archive.\n", term.Count(len(result.Pauses), "pause"))
	}
	if n := len(result.MissingRoots); n > 0 && result.Added > 0 {
		remedy := "--map OLD=NEW"
		if result.Done {
			remedy = "'" + c.commandLine("project move") + "'"
		}
		c.out.Printf("This machine lacks the folder of %s, such as %s. If it is elsewhere here, use %s.\n", term.Count(n, "project"), term.Path(result.MissingRoots[0]), remedy)
	}
	return nil
}
