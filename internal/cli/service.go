package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"aforesaid/internal/base/paths"
	"aforesaid/internal/install"
	"aforesaid/internal/launch"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
	"aforesaid/service"
)

func (a *app) serviceCommand() *cobra.Command {
	parent := needSubcommand(&cobra.Command{
		Use:   "service",
		Short: "Control the background daemon",
		Long: `Control the background daemon, and its registration with systemd, launchd or
Task Scheduler. Nothing here needs root, or changes an agent's settings.`,
		Example: `  aforesaid service status
  aforesaid service restart`,
	})
	add := func(name, short, long string, run func(context.Context, []string) error) *cobra.Command {
		cmd := &cobra.Command{
			Use: name, Short: short, Long: long, Example: "  aforesaid service " + name,
			Args: noArguments, RunE: a.action(run),
		}
		parent.AddCommand(cmd)
		return cmd
	}
	add("install", "Run the daemon at login, and start it now", `Register the daemon to start at login and after a crash, and start it now.

Where there is no service manager, hooks start it on demand instead.`, a.serviceInstall)
	add("uninstall", "Stop the daemon and remove its registration", `Stop the daemon and remove its registration.

What is stored stays, and so do the agents' hooks.`, a.serviceUninstall)
	add("start", "Start the daemon", `Start the daemon, through the service manager if the service is installed,
and wait until it answers.`, a.serviceStart)
	add("stop", "Stop the daemon", `Stop the daemon, however it was started, and wait until it has exited.

Neither the service manager nor a hook brings it back. The next command or
login starts it again, and it reads whatever it missed.`, a.serviceStop)
	add("restart", "Stop the daemon and start it again", `Stop the daemon if it is running, start it again and wait until it answers.`, a.serviceRestart)
	a.jsonFlag(add("status", "Show whether the daemon runs, and what starts it", `Show whether the daemon runs, and what starts it. This starts nothing.`, a.serviceStatus))
	return parent
}

func (a *app) serviceInstall(ctx context.Context, _ []string) error {
	programs, err := install.Locate()
	if err != nil {
		return err
	}
	unlock, err := a.lockSetup(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	written, err := programs.Place(ctx, a.home)
	for _, path := range written {
		fmt.Fprintf(a.out, "Installed %s.\n", place(path))
	}
	if err != nil {
		return err
	}
	state, err := a.registerService(ctx, programs.CLI)
	if err == nil {
		fmt.Fprintf(a.out, "The daemon runs under %s, and starts at login.\nIts definition is %s.\n", state.Manager, place(state.Definition))
	}
	if !errors.Is(err, service.ErrNoManager) {
		return err
	}
	if state.Installed {
		return fmt.Errorf("%s exists, but this shell reaches no service manager; run this in a login session, or run '%s' first to do without one",
			state.Definition, a.commandLine("service uninstall"))
	}
	if err := a.runOnDemand(ctx, programs.CLI); err != nil {
		return err
	}
	fmt.Fprintln(a.out, "The daemon is running. There is no service manager here, so hooks and commands start it on demand.")
	return nil
}

func (a *app) serviceUninstall(ctx context.Context, _ []string) error {
	state, _ := service.Status(a.unit()) // only to word the result
	onDemand := a.onDemand() != ""
	if err := launch.DisableOnDemand(a.home.String()); err != nil {
		return err
	}
	if err := errors.Join(a.forgetStop(), a.serviceStop(ctx, nil), service.Uninstall(a.unit())); err != nil {
		return err
	}
	switch {
	case state.Installed:
		fmt.Fprintf(a.out, "Removed %s.\n", place(state.Definition))
	case onDemand:
		fmt.Fprintln(a.out, "Hooks no longer start it.")
	default:
		fmt.Fprintln(a.out, "No service was installed.")
	}
	return nil
}

func (a *app) serviceStart(ctx context.Context, _ []string) error {
	if err := a.resumeOnDemand(); err != nil {
		return err
	}
	before := a.daemonPID(ctx)
	state, err := service.Status(a.unit())
	if err != nil {
		return err
	}
	var pid int
	if managed(state) {
		pid, err = a.runUnderManager(ctx, !state.Running)
	} else {
		pid, err = a.connectedPID(ctx)
	}
	if err != nil {
		return err
	}
	if pid == before {
		fmt.Fprintf(a.out, "The daemon is already running (pid %d).\n", pid)
	} else {
		fmt.Fprintf(a.out, "Started the daemon (pid %d).\n", pid)
	}
	return nil
}

func (a *app) serviceStop(ctx context.Context, _ []string) error {
	if err := a.suspendOnDemand(); err != nil {
		return err
	}
	pid, err := a.halt(ctx)
	switch {
	case err != nil:
		return err
	case pid == 0:
		fmt.Fprintln(a.out, "The daemon is not running.")
	default:
		fmt.Fprintf(a.out, "Stopped the daemon (pid %d).\n", pid)
	}
	return nil
}

func (a *app) serviceRestart(ctx context.Context, _ []string) error {
	if _, err := a.halt(ctx); err != nil {
		return err
	}
	return a.serviceStart(ctx, nil)
}

// serviceReport is the result of service status. The daemon can be running
// while the service is not.
type serviceReport struct {
	service.State
	OnDemand bool `json:"on_demand"`
	// PID is 0 unless a daemon answers.
	PID int `json:"pid"`
}

func (a *app) serviceStatus(ctx context.Context, _ []string) error {
	state, err := service.Status(a.unit())
	if err != nil {
		return err
	}
	report := serviceReport{State: state, OnDemand: a.onDemand() != "", PID: a.daemonPID(ctx)}
	if a.json {
		return a.out.printJSON(report)
	}
	field := func(name, value string) {
		fmt.Fprintf(a.out, "%s %s\n", a.out.paint(dim, fmt.Sprintf("%-8s", name)), value)
	}
	switch {
	case report.PID != 0 && managed(state) && !state.Running:
		field("Daemon", fmt.Sprintf("%s, pid %d, outside the service; '%s' hands it over", a.out.paint(yellow, "running"), report.PID, a.commandLine("service start")))
	case report.PID != 0:
		field("Daemon", fmt.Sprintf("%s, pid %d", a.out.paint(green, "running"), report.PID))
	case rpc.Running(a.home.String()):
		field("Daemon", a.out.paint(yellow, "not answering")+"; its logs are in "+place(a.home.Path(paths.Logs)))
	default:
		field("Daemon", a.out.paint(yellow, "stopped"))
	}
	field("Manager", cmp.Or(state.Manager, "none"))
	switch {
	case managed(state):
		field("Starts", "at login, and after a crash")
	case report.OnDemand:
		field("Starts", "when a hook or a command needs it")
	default:
		field("Starts", "when a command needs it; see '"+a.commandLine("service install --help")+"'")
	}
	if state.Installed {
		field("File", place(state.Definition))
	}
	if exe := cmp.Or(state.Executable, a.onDemand()); exe != "" {
		if _, err := os.Stat(exe); err != nil {
			field("Program", plain.Line(exe)+a.out.paint(red, " is missing")+"; run '"+a.commandLine("install")+"'")
		} else {
			field("Program", place(exe))
		}
	}
	return nil
}
