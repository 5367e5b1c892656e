package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"aforesaid/internal/launch"
	"aforesaid/rpc"
)

func (a *app) serviceCommand() *cobra.Command {
	service := needSubcommand(&cobra.Command{
		Use:     "service",
		Short:   "Control the background daemon",
		Example: "  aforesaid service stop",
	})
	service.AddCommand(&cobra.Command{
		Use:   "stop",
		Short: "Stop the daemon",
		Long: `Stop the daemon, however it was started, and wait until it has exited.

The next command starts it again, and it reads whatever it missed.`,
		Example: "  aforesaid service stop",
		Args:    noArguments,
		RunE:    a.action(a.stop),
	})
	return service
}

func (a *app) stop(ctx context.Context, _ []string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	pid, err := a.requestStop(ctx)
	if errors.Is(err, rpc.ErrNotRunning) {
		fmt.Fprintln(a.out, "The daemon is not running.")
		return nil
	}
	if err != nil {
		return err
	}
	// A process that has exited can look alive until its parent reaps it, so a
	// lock that stays free is proof too.
	const lingering = time.Second
	for held := time.Now(); launch.Alive(pid) && time.Since(held) < lingering; time.Sleep(pollEvery) {
		if ctx.Err() != nil {
			return fmt.Errorf("the daemon (pid %d) is still stopping after %v; its logs are in %s", pid, patience, a.home.Path("logs"))
		}
		if rpc.Running(a.home.Path()) {
			held = time.Now()
		}
	}
	fmt.Fprintf(a.out, "Stopped the daemon (pid %d).\n", pid)
	return nil
}

// requestStop returns the id of the process that agreed to stop. A daemon that
// holds the lock but does not answer is starting or stopping, and is waited for.
func (a *app) requestStop(ctx context.Context) (int, error) {
	for ; ctx.Err() == nil; time.Sleep(pollEvery) {
		client, err := rpc.Dial(ctx, a.home.Path())
		if err == nil {
			var result rpc.StopResult
			result, err = rpc.DaemonStop.Call(ctx, client, rpc.Empty{})
			_ = client.Close() // the daemon may have hung up first
			if answered(err) {
				return result.PID, err
			}
		} else if !errors.Is(err, rpc.ErrNotRunning) && ctx.Err() == nil {
			return 0, err
		}
		if !rpc.Running(a.home.Path()) {
			return 0, rpc.ErrNotRunning
		}
	}
	return 0, a.unresponsive()
}
