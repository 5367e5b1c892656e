package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/cli/term"
	"aforesaid/internal/install"
	"aforesaid/internal/launch/control"
	"aforesaid/internal/text/plain"
	"aforesaid/service"
)

func serviceCommand(a *app) *cobra.Command {
	parent := withSubcommands(&cobra.Command{
		Use:   "service",
		Short: "Control the background daemon",
		Long: `Control the background daemon, and its registration with systemd, launchd or
Task Scheduler. Nothing here needs root, or changes an agent's settings.`,
		Example: `  aforesaid service status
  aforesaid service restart`,
	})
	add := func(name, short, long string, run func(*invocation) error) *cobra.Command {
		cmd := a.action(&cobra.Command{Use: name, Short: short, Long: long, Example: "  aforesaid service " + name}, run)
		parent.AddCommand(cmd)
		return cmd
	}
	add("install", "Run the daemon at login, and start it now", `Register the daemon to start at login and after a crash, and start it now.

Where there is no service manager, hooks start it on demand instead.`, serviceInstall)
	add("uninstall", "Stop the daemon and remove its registration", `Stop the daemon and remove its registration.

What is stored stays, and so do the agents' hooks.`, serviceUninstall)
	add("start", "Start the daemon", `Start the daemon, through the service manager if the service is installed,
and wait until it answers.`, serviceStart)
	add("stop", "Stop the daemon", `Stop the daemon, however it was started, and wait until it has exited.

Neither the service manager nor a hook brings it back. The next command or
login starts it again, and it reads whatever it missed.`, serviceStop)
	add("restart", "Stop the daemon and start it again", `Stop the daemon if it is running, start it again and wait until it answers.`, serviceRestart)
	a.jsonFlag(add("status", "Show whether the daemon runs, and what starts it", `Show whether the daemon runs, and what starts it. This starts nothing.`, serviceStatus))
	return parent
}

func serviceInstall(c *invocation) error {
	copied, state, err := install.Service(c.ctx, c.daemon)
	for _, path := range copied {
		c.out.Printf("Installed %s.\n", term.Path(path))
	}
	if err != nil {
		return err
	}
	if state.Manager == "" {
		c.out.Println("The daemon is running. There is no service manager here, so hooks and commands start it on demand.")
	} else {
		c.out.Printf("The daemon runs under %s, and starts at login.\nIts definition is %s.\n", state.Manager, term.Path(state.Definition))
	}
	return nil
}

func serviceUninstall(c *invocation) error {
	outcome := "No service was installed."
	if state := c.daemon.ServiceState(); state.Installed {
		outcome = "Removed " + term.Path(state.Definition) + "."
	} else if c.daemon.OnDemand() != "" {
		outcome = "Hooks no longer start it."
	}
	if err := c.daemon.DisableOnDemand(); err != nil {
		return err
	}
	if err := errors.Join(serviceStop(c), service.Uninstall(c.daemon.Spec())); err != nil {
		return err
	}
	c.out.Println(outcome)
	return nil
}

func serviceStart(c *invocation) error {
	before := c.daemon.Status(c.ctx).PID
	pid, err := c.daemon.Start(c.ctx)
	switch {
	case err != nil:
		return err
	case pid == before:
		c.out.Printf("The daemon is already running (pid %d).\n", pid)
	default:
		c.out.Printf("Started the daemon (pid %d).\n", pid)
	}
	return nil
}

func serviceStop(c *invocation) error {
	if err := c.daemon.SuspendOnDemand(); err != nil {
		return err
	}
	pid, err := c.daemon.Stop(c.ctx)
	switch {
	case err != nil:
		return err
	case pid == 0:
		c.out.Println("The daemon is not running.")
	default:
		c.out.Printf("Stopped the daemon (pid %d).\n", pid)
	}
	return nil
}

func serviceRestart(c *invocation) error {
	if _, err := c.daemon.Stop(c.ctx); err != nil {
		return err
	}
	return serviceStart(c)
}

// serviceReport is the result of service status. The daemon can be running
// while the service is not.
type serviceReport struct {
	service.State
	OnDemand bool `json:"on_demand"`
	// PID is 0 unless a daemon answers.
	PID int `json:"pid"`
}

func serviceStatus(c *invocation) error {
	state, err := service.Status(c.daemon.Spec())
	report := serviceReport{State: state, OnDemand: c.daemon.OnDemand() != "", PID: c.daemon.Status(c.ctx).PID}
	return c.report(report, err, func() { printService(c, report) })
}

func printService(c *invocation, report serviceReport) {
	state := report.State
	field := c.out.Fields(8)
	switch {
	case report.PID != 0 && control.Managed(state) && !state.Running:
		field("Daemon", fmt.Sprintf("%s, pid %d, outside the service; '%s' hands it over", c.out.Paint(term.Yellow, "running"), report.PID, c.commandLine("service start")))
	case report.PID != 0:
		field("Daemon", fmt.Sprintf("%s, pid %d", c.out.Paint(term.Green, "running"), report.PID))
	case c.daemon.Running():
		field("Daemon", c.out.Paint(term.Yellow, "not answering")+"; its logs are in "+term.Path(c.daemon.Home.Path(paths.Logs)))
	default:
		field("Daemon", c.out.Paint(term.Yellow, "stopped"))
	}
	field("Manager", cmp.Or(state.Manager, "none"))
	switch {
	case control.Managed(state):
		field("Starts", "at login, and after a crash")
	case report.OnDemand:
		field("Starts", "when a hook or a command needs it")
	default:
		field("Starts", "when a command needs it; see '"+c.commandLine("service install --help")+"'")
	}
	if state.Installed {
		field("File", term.Path(state.Definition))
	}
	if exe := cmp.Or(state.Executable, c.daemon.OnDemand()); disk.Exists(exe) {
		field("Program", term.Path(exe))
	} else if exe != "" {
		field("Program", plain.Line(exe)+c.out.Paint(term.Red, " is missing")+"; run '"+c.commandLine("install")+"'")
	}
}
