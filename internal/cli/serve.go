package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/config"
	"aforesaid/internal/daemon"
	"aforesaid/internal/launch"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
	"aforesaid/service"
)

func (a *app) serveCommand() *cobra.Command {
	var underManager, supervise bool
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the daemon in the foreground",
		Long: `Run the daemon in the foreground, until it is interrupted or stopped.

Other commands start it in the background, so this is for service managers
and for debugging. Only one daemon runs for each home.`,
		Example: `  aforesaid serve
  aforesaid serve --home ./scratch`,
		Args: noArguments,
		RunE: a.action(func(ctx context.Context, _ []string) error {
			ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
			defer stop()
			// A second signal ends the process at once.
			context.AfterFunc(ctx, stop)
			switch {
			case supervise:
				exe, err := os.Executable()
				if err != nil {
					return err
				}
				return service.Supervise(ctx, service.Spec{Executable: exe, Home: a.home.String()})
			case underManager:
				err := a.serveManaged(ctx)
				if disk.Unwritable(err) { // the manager would try again in two seconds
					a.note("%s %v; waiting before the next try", errorPrefix, err)
					select {
					case <-ctx.Done():
						return nil
					case <-time.After(patience):
					}
				}
				return err
			}
			return a.serve(ctx)
		}),
	}
	cmd.Flags().BoolVar(&underManager, "managed", false, "for service managers: log failures, and exit 0 if a daemon is already running")
	cmd.Flags().BoolVar(&supervise, "supervise", false, "run the daemon as a child process, and restart it after a crash")
	cmd.MarkFlagsMutuallyExclusive("managed", "supervise")
	return cmd
}

func (a *app) serve(ctx context.Context) error {
	if _, err := config.Load(a.home); err != nil {
		a.note("%s %s\nThe valid settings still apply.", a.err.paint(yellow, "warning:"), plain.Text(err.Error()))
	}
	if a.err.width > 0 && !rpc.Running(a.home.String()) {
		a.note("Serving %s. The log is %s; Ctrl-C stops.", place(a.home.String()), place(a.home.Path(paths.DaemonLog)))
	}
	err := daemon.Run(ctx, a.home)
	if errors.Is(err, rpc.ErrRunning) {
		return fmt.Errorf("a daemon is already running for %s; '%s' stops it", a.home.String(), a.commandLine("service stop"))
	}
	return err
}

// serveManaged fails only where a restart could help. Its failures go to the
// same file as a detached daemon's, since not every manager keeps them.
func (a *app) serveManaged(ctx context.Context) error {
	log, err := a.openErrorLog()
	if err != nil {
		return err
	}
	defer log.Close()
	if err := debug.SetCrashOutput(log, debug.CrashOptions{}); err != nil {
		return err
	}
	if exe, err := os.Executable(); err == nil && disk.PrivateDir(a.home.Path(paths.Run)) == nil {
		// Without it, commands take this daemon for a stranger and say so.
		_ = disk.WriteFile(a.serviceStamp(), []byte(processStamp(os.Getpid(), exe)), 0o600)
	}
	err = daemon.RunManaged(ctx, a.home)
	if errors.Is(err, rpc.ErrRunning) {
		a.note("Another daemon already serves %s.", place(a.home.String()))
		return nil
	}
	if err != nil {
		fmt.Fprintln(log, errorPrefix, err)
	}
	return err
}

// openErrorLog empties a log that repeated failures have filled.
func (a *app) openErrorLog() (*os.File, error) {
	const maxSize = 1 << 20
	path := launch.Log(a.home.String())
	if err := errors.Join(disk.PrivateDir(a.home.String()), disk.PrivateDir(filepath.Dir(path))); err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err == nil && info.Size() > maxSize {
		_ = os.Truncate(path, 0) // a long log is no reason not to start
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

// serviceStamp is the file in which the service's daemon says who it is.
func (a *app) serviceStamp() string { return a.home.Path(paths.ServiceStamp) }

// processStamp tells builds apart even where their path and version are equal.
func processStamp(pid int, exe string) string {
	stamp := fmt.Sprintf("%d\n", pid)
	resolved, _ := filepath.EvalSymlinks(exe)
	if info, err := os.Stat(resolved); err == nil {
		stamp += fmt.Sprintf("%s\n%d %d\n", resolved, info.Size(), info.ModTime().UnixNano())
	}
	return stamp
}

// isService reports whether a service manager started that daemon.
func (a *app) isService(pid int) bool {
	stamp, _ := os.ReadFile(a.serviceStamp())
	return strings.HasPrefix(string(stamp), fmt.Sprintf("%d\n", pid))
}

// runs reports whether that daemon is the service's, on the file now at exe.
func (a *app) runs(pid int, exe string) bool {
	stamp, _ := os.ReadFile(a.serviceStamp())
	return string(stamp) == processStamp(pid, exe)
}
