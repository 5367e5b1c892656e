package doctor

import (
	"context"
	"fmt"
	"os"
	"time"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/base/version"
	"aforesaid/internal/delivery"
	"aforesaid/internal/launch"
	"aforesaid/internal/launch/control"
	"aforesaid/rpc"
	"aforesaid/service"
)

// checkStartup returns the program that is set to run as the daemon, or "".
func (c *checker) checkStartup() (installed string) {
	const name = "service"
	state, err := service.Status(c.Spec())
	managed := control.Managed(state)
	installed = c.OnDemand()
	if managed {
		installed = state.Executable
	}
	switch {
	case err != nil:
		c.fail(name, "cannot ask the service manager: "+err.Error(), c.adviseRun("install"))
	case installed == "" && state.Installed:
		c.warn(name, state.Definition+" exists, but this shell reaches no service manager",
			"Run doctor in a login session. If there is no manager any more, run '"+c.Command("install --no-service")+"'.")
	case installed == "" && c.Running():
		c.warn(name, "nothing will start the daemon again once it stops", c.adviseRun("install"))
	case installed == "":
		c.fail(name, "nothing starts the daemon: no service runs it, and hooks may not", c.adviseRun("install"))
	case !disk.Exists(installed):
		c.fail(name, "the daemon's program "+installed+" is missing", c.adviseRun("install"))
		return ""
	case !managed:
		c.pass(name, "hooks start the daemon on demand")
	case !state.Running:
		c.fail(name, "registered with "+state.Manager+", but it was not running", c.adviseRun("service restart"))
	default:
		c.pass(name, "running under "+state.Manager)
	}
	return installed
}

func (c *checker) checkDaemon(ctx context.Context, installed string) {
	const name = "daemon"
	logs := "Remove that cause; the logs in " + c.Home.Path(paths.Logs) + " have more. Then run '" + c.Command("service restart") + "'."
	wasRunning := c.Running()
	client, err := c.Connect(ctx)
	if err != nil {
		c.fail(name, err.Error(), logs)
		return
	}
	defer client.Close()
	if hello, err := control.Call(ctx, client, rpc.Initialize, rpc.Empty{}); err == nil && hello.Protocol != rpc.Protocol {
		c.fail(name, fmt.Sprintf("outdated: the daemon is version %s (protocol %d), and this command %s (protocol %d)",
			hello.Version, hello.Protocol, version.String(), rpc.Protocol), c.adviseNewerInstall())
		return
	}
	var list rpc.SessionListResult
	if c.status, err = control.Call(ctx, client, rpc.Status, rpc.Empty{}); err == nil && c.status.Outage == nil {
		list, err = control.Call(ctx, client, rpc.SessionList, rpc.SessionListParams{Brief: true})
	}
	if err != nil {
		if !c.failOnOutage(ctx) {
			c.fail(name, err.Error(), logs)
		}
		return
	}
	c.sessions = list.Sessions

	self, _ := os.Executable() // an unknown program counts as the same build
	differs := func(exe string) bool {
		build := launch.Build(exe)
		return build != "" && build != c.status.Build
	}
	running := fmt.Sprintf("version %s, pid %d", c.status.Version, c.status.PID)
	switch {
	case c.status.Version != version.String():
		c.fail(name, "outdated: "+running+", but this command is version "+version.String(), c.adviseNewerInstall())
	case differs(installed):
		c.fail(name, "outdated: "+running+", is not the build now in "+installed, c.adviseRun("install"))
	case differs(self):
		c.fail(name, "outdated: "+running+", is not the same build as "+self, c.adviseNewerInstall())
	case wasRunning:
		c.pass(name, running)
	default:
		c.pass(name, running+"; started just now")
	}
	c.serving = c.checkDatabase(ctx, client)
}

// checkDatabase has every page read, and reports whether the daemon is at work.
func (c *checker) checkDatabase(ctx context.Context, client *rpc.Client) bool {
	_, err := rpc.DatabaseCheck.Call(ctx, client, rpc.Empty{})
	switch {
	case err == nil:
		c.pass("database", "sound")
	case c.failOnOutage(ctx):
		return false
	default:
		c.warn("database", "it could not be checked: "+err.Error(), c.adviseRun("doctor"))
	}
	return true
}

// failOnOutage follows a call that failed, and reports whether an outage is the cause.
func (c *checker) failOnOutage(ctx context.Context) bool {
	outage := c.status.Outage
	if outage == nil {
		status, _ := c.AwaitOutage(ctx) // the caller reports the first failure
		outage = status.Outage
	}
	if outage == nil {
		return false
	}
	repair := "Remove that cause; check the free space and permissions of " + c.Home.String() + ". The daemon then catches up by itself."
	if outage.Damaged {
		repair = "Run '" + c.Command("recover") + "', which copies every readable row into a new database, keeps the damaged file, " +
			"and reads all transcripts again. If you have an export, then run '" + c.Command("import FILE") + "'."
	}
	c.fail("database", outage.Cause, repair)
	return true
}

func (c *checker) adviseNewerInstall() string {
	return "Run '" + c.Command("install") + "' with the newer program, which restarts the daemon on it."
}

// checkDelivery reads the counts from disk, since they matter most when the
// daemon cannot give them.
func (c *checker) checkDelivery() {
	const name = "delivery"
	const recent = 24 * time.Hour // how long a failure stays a warning
	counts := delivery.Counts(c.Home.String())
	c.pass(name, fmt.Sprintf("%d delivered since the daemon started; in all %d saturated, %d unreachable, %d failed, %d unauthorized, %d dropped",
		c.status.Delivery.Delivered.Count, counts.Saturated.Count, counts.Unreachable.Count, counts.Failed.Count, counts.Unauthorized.Count, counts.Dropped.Count))
	for _, trouble := range []struct {
		tally        rpc.Tally
		what, repair string
	}{
		{counts.Failed, "failed", "Remove that cause if it remains. Then run '" + c.Command("sync") + "'."},
		{counts.Unauthorized, "unauthorized", "Keep " + c.Home.String() + " private, and run agents as its owner."},
		{counts.Dropped, "dropped", "Transcripts in the usual folders are read anyway; add others with '" + c.Command("ingest PATH") + "'."},
	} {
		if t := trouble.tally; t.Count > 0 && time.Since(t.Last).Abs() < recent {
			c.warn(name, fmt.Sprintf("%s %s, the last at %s: %s", count(t.Count, "event"), trouble.what, t.Last.Format(time.DateTime), t.Reason), trouble.repair)
		}
	}
	if counts.Spooled == 0 {
		c.pass("spool", "empty")
	} else {
		c.warn("spool", count(counts.Spooled, "event")+" not yet stored", c.adviseRun("sync"))
	}
}
