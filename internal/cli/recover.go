package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"aforesaid/internal/cli/term"
	"aforesaid/internal/launch/control"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

func recoverCommand(a *app) *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "recover",
		Short: "Save what can be read of a damaged database",
		Long: `Copy every readable row of a damaged database into a new one, and read all
transcripts again. The damaged file is renamed, and not changed.

A sound database is left alone.`,
		Example: "  aforesaid recover",
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "go ahead without asking")
	return a.lenientAction(cmd, func(c *invocation) error { return recoverDatabase(c, yes) })
}

func recoverDatabase(c *invocation, yes bool) error {
	status, err := call(c, rpc.Status, rpc.Empty{})
	if err == nil && status.Outage == nil {
		if _, err = rpc.DatabaseCheck.Call(c.ctx, c.client, rpc.Empty{}); err == nil {
			return errors.New("the database is sound, so nothing was changed")
		}
	}
	if status.Outage == nil {
		checkErr := err
		if status, err = c.daemon.AwaitOutage(c.ctx); err != nil {
			return err
		}
		if status.Outage == nil {
			return fmt.Errorf("the database could not be checked: %w", checkErr)
		}
	}
	if !status.Outage.Damaged {
		return control.OutageError(status)
	}
	c.warn(plain.Line(status.Outage.Cause))
	c.note("Every readable row goes into a new database, and all transcripts are read again.\n" +
		"If the record of what you forgot, purged or paused is lost, that text comes back from the transcripts.")
	if err := c.confirm("Recover?", yes); err != nil {
		return err
	}
	// The first connection ended if the daemon found the damage just now.
	return c.daemon.Use(c.ctx, func(client *rpc.Client) error {
		result, err := rpc.DatabaseRecover.Call(c.ctx, client, rpc.Empty{})
		return c.report(result, err, func() { printRecovery(c, result) })
	})
}

func printRecovery(c *invocation, r rpc.RecoverResult) {
	c.out.Printf("Saved %s in %s. The transcripts are being read again.\n", term.Count(r.Memories, "memory"), term.Count(r.Sessions, "session"))
	if r.Kept != "" {
		c.out.Printf("The damaged file is now %s. The next forget or purge deletes it.\n", term.Path(r.Kept))
	}
	if len(r.Incomplete) > 0 {
		c.out.Printf("Some rows could not be read. If you have an export, '%s' adds what is missing.\n", c.commandLine("import FILE"))
	}
	if slices.ContainsFunc(r.Incomplete, func(table string) bool { return table == "tombstones" || table == "pauses" || table == "projects" }) {
		c.out.Block("", term.Yellow, "The record of what you forgot, purged or paused is incomplete: forget, purge or pause it again.")
	}
}
