package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"aforesaid/internal/config"
	"aforesaid/internal/daemon"
	"aforesaid/internal/plain"
	"aforesaid/rpc"
)

func (a *app) serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Run the daemon in the foreground",
		Long: `Run the daemon in the foreground, until it is interrupted or stopped.

Other commands start it in the background, so this is for service managers
and for debugging. Only one daemon runs for each home.`,
		Example: `  aforesaid serve
  aforesaid serve --home ./scratch`,
		Args: noArguments,
		RunE: a.action(a.serve),
	}
}

func (a *app) serve(ctx context.Context, _ []string) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)

	if _, err := config.Load(a.home); err != nil {
		a.note("%s %s\nThe valid settings still apply.", a.err.paint(yellow, "warning:"), plain.Text(err.Error()))
	}
	if a.err.width > 0 && !rpc.Running(a.home.Path()) {
		a.note("Serving %s. The log is %s; Ctrl-C stops.", place(a.home.Path()), place(a.home.Path("logs", "daemon.log")))
	}
	err := daemon.Run(ctx, a.home)
	if errors.Is(err, rpc.ErrRunning) {
		return fmt.Errorf("a daemon is already running for %s; '%s' stops it", a.home.Path(), a.commandLine("service stop"))
	}
	return err
}
