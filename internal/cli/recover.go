package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

func (a *app) recoverCommand() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "recover",
		Short: "Save what can be read of a damaged database",
		Long: `Copy every readable row of a damaged database into a new one, and read all
transcripts again. The damaged file is renamed, and not changed.

A sound database is left alone.`,
		Example: "  aforesaid recover",
		Args:    noArguments,
		RunE: a.action(func(ctx context.Context, args []string) error {
			return a.withClient(ctx, args, func(ctx context.Context, client *rpc.Client, _ []string) error {
				return a.recoverDatabase(ctx, client, yes)
			})
		}),
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "go ahead without asking")
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) recoverDatabase(ctx context.Context, client *rpc.Client, yes bool) error {
	status, err := call(ctx, client, rpc.Status, rpc.Empty{})
	if err == nil && status.Outage == nil {
		if _, err = rpc.DatabaseCheck.Call(ctx, client, rpc.Empty{}); err == nil {
			return errors.New("the database is sound, so nothing was changed")
		}
	}
	// A daemon that meets damage hangs up, and comes back to stand by.
	for tries, failure := 0, err; status.Outage == nil; tries++ {
		if tries > maxStarts {
			return fmt.Errorf("the database could not be checked: %w", failure)
		}
		if client, err = a.connect(ctx); err != nil {
			return err
		}
		if status, _ = call(ctx, client, rpc.Status, rpc.Empty{}); status.Outage == nil {
			_ = client.Close() // it may have hung up
			time.Sleep(10 * pollEvery)
		}
	}
	defer client.Close()
	if !status.Outage.Damaged {
		return standingBy(status)
	}
	a.note("%s", a.err.paint(yellow, plain.Line(status.Outage.Cause)))
	a.note("Every readable row goes into a new database, and all transcripts are read again.\n" +
		"If the record of what you forgot, purged or paused is lost, that text comes back from the transcripts.")
	if err := a.confirm("Recover?", yes); err != nil {
		return err
	}
	result, err := rpc.DatabaseRecover.Call(ctx, client, rpc.Empty{})
	if err != nil {
		return err
	}
	if a.json {
		return a.out.printJSON(result)
	}
	a.printRecovery(result)
	return nil
}

func (a *app) printRecovery(r rpc.RecoverResult) {
	memories := fmt.Sprint(r.Memories, " memories")
	if r.Memories == 1 {
		memories = "1 memory"
	}
	fmt.Fprintf(a.out, "Saved %s in %s. The transcripts are being read again.\n", memories, count(r.Sessions, "session"))
	if r.Kept != "" {
		fmt.Fprintf(a.out, "The damaged file is now %s. The next forget or purge deletes it.\n", place(r.Kept))
	}
	if len(r.Incomplete) > 0 {
		fmt.Fprintf(a.out, "Some rows could not be read. If you have an export, '%s' adds what is missing.\n", a.commandLine("import FILE"))
	}
	if slices.ContainsFunc(r.Incomplete, func(table string) bool { return table == "tombstones" || table == "pauses" || table == "projects" }) {
		a.out.block("", yellow, "The record of what you forgot, purged or paused is incomplete: forget, purge or pause it again.")
	}
}
