package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/base/worker"
	"aforesaid/internal/cli/term"
	"aforesaid/internal/config"
	"aforesaid/internal/daemon"
	"aforesaid/internal/launch/control"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
	"aforesaid/service"
)

func serveCommand(a *app) *cobra.Command {
	var underManager, supervise bool
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the daemon in the foreground",
		Long: `Run the daemon in the foreground, until it is interrupted or stopped.

Other commands start it in the background, so this is for service managers
and for debugging. Only one daemon runs for each home.`,
		Example: `  aforesaid serve
  aforesaid serve --home ./scratch`,
	}
	cmd.Flags().BoolVar(&underManager, "managed", false, "for service managers: log failures, and exit 0 if a daemon is already running")
	cmd.Flags().BoolVar(&supervise, "supervise", false, "run the daemon as a child process, and restart it after a crash")
	cmd.MarkFlagsMutuallyExclusive("managed", "supervise")
	return a.action(cmd, func(c *invocation) error {
		ctx, stop := signal.NotifyContext(c.ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()
		// A second signal ends the process at once.
		context.AfterFunc(ctx, stop)
		switch {
		case supervise:
			exe, err := os.Executable()
			if err != nil {
				return err
			}
			return service.Supervise(ctx, service.Spec{Executable: exe, Home: c.daemon.Home.String()})
		case underManager:
			err := serveManaged(ctx, c)
			if disk.Unwritable(err) { // the manager would try again in two seconds
				c.note("%s %v; waiting before the next try", control.ErrorPrefix, err)
				if worker.Sleep(ctx, control.Timeout) != nil {
					return nil // told to stop, which is no failure
				}
			}
			return err
		}
		return serve(ctx, c)
	})
}

func serve(ctx context.Context, c *invocation) error {
	if _, err := config.Load(c.daemon.Home); err != nil {
		c.note("%s %s\nThe valid settings still apply.", c.err.Paint(term.Yellow, "warning:"), plain.Text(err.Error()))
	}
	if c.err.Width > 0 && !c.daemon.Running() {
		c.note("Serving %s. The log is %s; Ctrl-C stops.", term.Path(c.daemon.Home.String()), term.Path(c.daemon.Home.Path(paths.DaemonLog)))
	}
	err := daemon.Run(ctx, c.daemon.Home)
	if errors.Is(err, rpc.ErrRunning) {
		return fmt.Errorf("a daemon is already running for %s; '%s' stops it", c.daemon.Home.String(), c.commandLine("service stop"))
	}
	return err
}

// serveManaged fails only where a restart could help.
func serveManaged(ctx context.Context, c *invocation) error {
	log, err := c.daemon.BecomeService()
	if err != nil {
		return err
	}
	defer log.Close()
	err = daemon.RunManaged(ctx, c.daemon.Home)
	if errors.Is(err, rpc.ErrRunning) {
		c.note("Another daemon already serves %s.", term.Path(c.daemon.Home.String()))
		return nil
	}
	if err != nil {
		fmt.Fprintln(log, control.ErrorPrefix, err)
	}
	return err
}
