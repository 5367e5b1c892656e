package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"aforesaid/internal/base/paths"
	"aforesaid/internal/base/worker"
	"aforesaid/internal/launch"
	"aforesaid/rpc"
	"aforesaid/service"
)

// Start leaves the daemon running, under the service manager if the service is
// installed, and lets hooks start it again if Stop had forbidden that.
func (d Daemon) Start(ctx context.Context) (pid int, err error) {
	if err := d.resumeOnDemand(); err != nil {
		return 0, err
	}
	state, err := service.Status(d.Spec())
	if err != nil {
		return 0, err
	}
	if Managed(state) {
		return d.runUnderManager(ctx, !state.Running)
	}
	return d.EnsureWorking(ctx)
}

// EnsureWorking starts the daemon if there is none, and fails if it has an outage.
func (d Daemon) EnsureWorking(ctx context.Context) (pid int, err error) {
	err = d.Use(ctx, func(client *rpc.Client) error {
		status, err := Call(ctx, client, rpc.Status, rpc.Empty{})
		pid = status.PID
		return cmp.Or(err, OutageError(status))
	})
	return pid, err
}

// Stop ends the daemon, however it was started, and waits until it has exited.
// One that has not done so in time is killed.
// It returns the daemon's process id, or 0 if none was running. A hook may start
// another, unless SuspendOnDemand or DisableOnDemand came first.
func (d Daemon) Stop(ctx context.Context) (pid int, err error) {
	listener := rpc.ListenerPID(ctx, d.Home.String()) // now, since one that is stopping no longer listens
	pid, err = d.askToExit(ctx)
	// The manager may be about to restart one that crashed, and can end one
	// that does not listen.
	if Managed(d.ServiceState()) {
		if stopErr := service.Stop(d.Spec()); stopErr != nil || !d.Running() {
			return pid, stopErr
		}
	}
	if errors.As(err, new(stuckError)) && ctx.Err() == nil && listener > 0 && d.Running() {
		return listener, d.kill(ctx, listener)
	}
	return pid, err
}

// stuckError means that the daemon has had its time to stop.
type stuckError struct{ error }

// kill loses nothing that was committed.
func (d Daemon) kill(ctx context.Context, pid int) error {
	process, err := os.FindProcess(pid)
	if err == nil {
		err = process.Kill()
	}
	if err == nil {
		ctx, cancel := context.WithTimeout(ctx, Timeout)
		defer cancel()
		err = worker.Poll(ctx, pollInterval, func() bool { return !d.Running() })
	}
	if err != nil {
		return fmt.Errorf("the daemon (pid %d) does not respond and cannot be ended, perhaps because it waits for a disk: %w", pid, err)
	}
	return nil
}

func (d Daemon) askToExit(ctx context.Context) (pid int, err error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	// A daemon that holds the lock but does not answer is starting or stopping, and is waited for.
	waitErr := worker.Poll(ctx, pollInterval, func() bool {
		result, callErr := callOnce(ctx, d, rpc.DaemonStop)
		if errors.Is(callErr, rpc.ErrNotRunning) || HasCode(callErr, rpc.CodeUnavailable) {
			return !d.Running()
		}
		pid, err = result.PID, callErr
		return true
	})
	if err := cmp.Or(waitErr, err); errors.Is(err, context.DeadlineExceeded) {
		return 0, stuckError{d.explainTimeout(err)}
	} else if err != nil {
		return 0, err
	}
	// A process that has exited can look alive until its parent reaps it, so a
	// lock that stays free for a second is proof too.
	lastLocked := time.Now()
	waitErr = worker.Poll(ctx, pollInterval, func() bool {
		if d.Running() {
			lastLocked = time.Now()
		}
		return !launch.Alive(pid) || time.Since(lastLocked) >= time.Second
	})
	if waitErr != nil {
		return pid, stuckError{fmt.Errorf("the daemon (pid %d) is still stopping after %v; its logs are in %s", pid, Timeout, d.Home.Path(paths.Logs))}
	}
	return pid, nil
}
