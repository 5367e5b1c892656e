package doctor

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"aforesaid/internal/base/paths"
	"aforesaid/internal/base/version"
	"aforesaid/internal/config"
	"aforesaid/internal/delivery"
	"aforesaid/internal/launch"
	"aforesaid/rpc"
	"aforesaid/service"
)

const (
	// patience tells a slow program from a stuck one.
	patience = 30 * time.Second
	// recently is how long a delivery failure stays a warning.
	recently = 24 * time.Hour
)

// checkStartup returns the program that is set to run as the daemon, or "".
func (e *exam) checkStartup() (installed string) {
	const name = "service"
	state, err := service.Status(service.Spec{Home: e.Home.String()})
	managed := state.Installed && state.Manager != ""
	if installed = e.OnDemand; managed {
		installed = state.Executable
	}
	_, statErr := os.Stat(installed)
	switch {
	case err != nil:
		e.fail(name, "cannot ask the service manager: "+err.Error(), e.run("install"))
	case installed == "" && state.Installed:
		e.warn(name, state.Definition+" exists, but this shell reaches no service manager",
			"Run doctor in a login session. If there is no manager any more, run '"+e.Command("install --no-service")+"'.")
	case installed == "" && rpc.Running(e.Home.String()):
		e.warn(name, "nothing will start the daemon again once it stops", e.run("install"))
	case installed == "":
		e.fail(name, "nothing starts the daemon: no service runs it, and hooks may not", e.run("install"))
	case statErr != nil:
		e.fail(name, "the daemon's program "+installed+" is missing", e.run("install"))
		return ""
	case !managed:
		e.pass(name, "hooks start the daemon on demand")
	case !state.Running:
		e.fail(name, "registered with "+state.Manager+", but it was not running", e.run("service restart"))
	default:
		e.pass(name, "running under "+state.Manager)
	}
	return installed
}

func (e *exam) checkDaemon(ctx context.Context, installed string) {
	const name = "daemon"
	logs := "Remove that cause; the logs in " + e.Home.Path(paths.Logs) + " have more. Then run '" + e.Command("service restart") + "'."
	wasRunning := rpc.Running(e.Home.String())
	client, err := e.Connect(ctx)
	if err != nil {
		e.fail(name, err.Error(), logs)
		return
	}
	defer client.Close()
	unhurried := ctx
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if hello, err := rpc.Initialize.Call(ctx, client, rpc.Empty{}); err == nil && hello.Protocol != rpc.Protocol {
		e.fail(name, fmt.Sprintf("outdated: the daemon is version %s (protocol %d), and this command %s (protocol %d)",
			hello.Version, hello.Protocol, version.String(), rpc.Protocol), e.runNewerInstall())
		return
	}
	var list rpc.SessionListResult
	if e.status, err = rpc.Status.Call(ctx, client, rpc.Empty{}); err == nil && e.status.Outage == nil {
		list, err = rpc.SessionList.Call(ctx, client, rpc.SessionListParams{})
	}
	if err != nil {
		if !e.failOnOutage(unhurried) {
			e.fail(name, err.Error(), logs)
		}
		return
	}
	e.sessions = list.Sessions
	defer func() { e.serving = e.checkDatabase(unhurried, client) }()

	self, _ := os.Executable() // unknown, it differs from nothing
	differs := func(exe string) bool {
		build := launch.Build(exe)
		return build != "" && build != e.status.Build
	}
	running := fmt.Sprintf("version %s, pid %d", e.status.Version, e.status.PID)
	switch {
	case e.status.Version != version.String():
		e.fail(name, "outdated: "+running+", but this command is version "+version.String(), e.runNewerInstall())
	case differs(installed):
		e.fail(name, "outdated: "+running+", is not the build now in "+installed, e.run("install"))
	case differs(self):
		e.fail(name, "outdated: "+running+", is not the same build as "+self, e.runNewerInstall())
	case wasRunning:
		e.pass(name, running)
	default:
		e.pass(name, running+"; started just now")
	}
}

// checkDatabase has every page read, and reports whether the daemon is at work.
func (e *exam) checkDatabase(ctx context.Context, client *rpc.Client) bool {
	_, err := rpc.DatabaseCheck.Call(ctx, client, rpc.Empty{})
	switch {
	case err == nil:
		e.pass("database", "sound")
	case e.failOnOutage(ctx):
		return false
	default:
		e.warn("database", "it could not be checked: "+err.Error(), e.run("doctor"))
	}
	return true
}

// failOnOutage follows a call that failed, and reports whether that is because
// the daemon stands by. One that has just met damage hangs up first.
func (e *exam) failOnOutage(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for tries := 0; e.status.Outage == nil; tries++ {
		client, err := e.Connect(ctx)
		if err != nil {
			return false
		}
		status, err := rpc.Status.Call(ctx, client, rpc.Empty{})
		_ = client.Close() // it may have hung up
		if e.status.Outage = status.Outage; status.Outage == nil && (err == nil || tries == 3) {
			return false
		}
	}
	repair := "Remove that cause; check the free space and permissions of " + e.Home.String() + ". The daemon then catches up by itself."
	if e.status.Outage.Damaged {
		repair = "Run '" + e.Command("recover") + "', which copies every readable row into a new database, keeps the damaged file, " +
			"and reads all transcripts again. If you have an export, then run '" + e.Command("import FILE") + "'."
	}
	e.fail("database", e.status.Outage.Cause, repair)
	return true
}

func (e *exam) runNewerInstall() string {
	return "Run '" + e.Command("install") + "' with the newer program, which restarts the daemon on it."
}

// checkDelivery reads the counts from disk, since they matter most when the
// daemon cannot give them.
func (e *exam) checkDelivery() {
	const name = "delivery"
	counts := delivery.Counts(e.Home.String())
	e.pass(name, fmt.Sprintf("%d delivered since the daemon started; in all %d saturated, %d unreachable, %d failed, %d unauthorized, %d dropped",
		e.status.Delivery.Delivered.Count, counts.Saturated.Count, counts.Unreachable.Count, counts.Failed.Count, counts.Unauthorized.Count, counts.Dropped.Count))
	for _, trouble := range []struct {
		tally        rpc.Tally
		what, repair string
	}{
		{counts.Failed, "failed", "Remove that cause if it remains. Then run '" + e.Command("sync") + "'."},
		{counts.Unauthorized, "unauthorized", "Keep " + e.Home.String() + " private, and run agents as its owner."},
		{counts.Dropped, "dropped", "Transcripts in the usual folders are read anyway; add others with '" + e.Command("ingest PATH") + "'."},
	} {
		if t := trouble.tally; t.Count > 0 && time.Since(t.Last).Abs() < recently {
			e.warn(name, fmt.Sprintf("%s %s, the last at %s: %s", count(t.Count, "event"), trouble.what, t.Last.Format(time.DateTime), t.Reason), trouble.repair)
		}
	}
	if counts.Spooled == 0 {
		e.pass("spool", "empty")
	} else {
		e.warn("spool", count(counts.Spooled, "event")+" not yet stored", e.run("sync"))
	}
}

// checkWarnings passes on what status says, with format trouble as a failure.
func (e *exam) checkWarnings() {
	var known []string
	if _, err := config.Load(e.Home); err != nil {
		known = strings.Split(err.Error(), "\n")
	}
	understood := true
	for _, warning := range e.status.Warnings {
		drifted := slices.ContainsFunc(e.status.Drifted, func(path string) bool { return strings.HasPrefix(warning, path+":") })
		switch {
		case slices.Contains(known, warning), strings.HasPrefix(warning, rpc.EmbedderWarning):
		case drifted:
			understood = false
			e.fail("formats", warning, "Upgrade aforesaid, run '"+e.Command("install")+"', and keep the file until then.")
		case strings.Contains(warning, "unrecognised transcript format"):
			understood = false
			e.fail("formats", warning, "The agent's format has drifted: upgrade aforesaid, and keep the file until then. If it is no transcript, move it away.")
		case strings.HasPrefix(warning, "capture is held"):
			e.fail("capture", warning, e.heldRepair(warning))
		case strings.HasPrefix(warning, "nothing can be stored"):
			e.fail("status", warning, "Free some space, then run '"+e.Command("sync")+"'.")
		default:
			e.warn("status", warning, "'"+e.Command("status")+"' shows this for as long as it lasts.")
		}
	}
	if understood {
		e.pass("formats", "no unrecognised transcript; "+count(e.status.Sessions, "session")+" stored")
	}
}
