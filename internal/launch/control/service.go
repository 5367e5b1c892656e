package control

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/base/worker"
	"aforesaid/internal/launch"
	"aforesaid/rpc"
	"aforesaid/service"
)

// Spec names this home's service, for calls that need no program.
func (d Daemon) Spec() service.Spec { return service.Spec{Home: d.Home.String()} }

// ServiceState is for callers that can do with a part of the state, where the
// manager cannot be asked.
func (d Daemon) ServiceState() service.State {
	state, _ := service.Status(d.Spec())
	return state
}

// Managed reports whether starts and stops should go through a manager.
func Managed(state service.State) bool { return state.Installed && state.Manager != "" }

// RunAsService installs the service and leaves the daemon running under it, on
// exe. A daemon that already does so is not disturbed.
func (d Daemon) RunAsService(ctx context.Context, exe string) (service.State, error) {
	before := d.ServiceState()
	oldDefinition, _ := os.ReadFile(before.Definition)
	if err := service.Install(service.Spec{Executable: exe, Home: d.Home.String()}); err != nil {
		return before, err
	}
	if err := d.DisableOnDemand(); err != nil {
		return before, err
	}
	newDefinition, _ := os.ReadFile(before.Definition)
	upToDate := before.Running && bytes.Equal(oldDefinition, newDefinition) && d.ServiceRuns(ctx, exe)
	_, startErr := d.runUnderManager(ctx, !upToDate)
	state, err := service.Status(d.Spec())
	return state, cmp.Or(startErr, err)
}

// runUnderManager returns once the service's own daemon answers. With replace,
// it first stops whichever daemon there is.
func (d Daemon) runUnderManager(ctx context.Context, replace bool) (pid int, err error) {
	log, _ := os.ReadFile(launch.Log(d.Home.String()))
	// A command elsewhere may start a daemon of its own in between, which then has the lock.
	for range maxStarts {
		if replace {
			if _, err := d.Stop(ctx); err != nil {
				return 0, err
			}
			if err := service.Start(d.Spec()); err != nil {
				return 0, err
			}
		}
		if status, ok := d.awaitService(ctx); ok {
			return status.PID, OutageError(status)
		}
		if replace && !d.Running() {
			break
		}
		replace = true
	}
	return 0, fmt.Errorf("the service did not start: %s", d.serviceFailure(len(log)))
}

// awaitService returns the status of the service's daemon, unless the manager
// has none that answers.
func (d Daemon) awaitService(ctx context.Context) (status rpc.StatusResult, ok bool) {
	const (
		// Each question to the manager costs a process or two.
		askInterval = 500 * time.Millisecond
		// A manager can take a moment to show a process that it was told to start.
		maxAbsences = 6
	)
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	absences := 0
	lastAsked := time.Now()
	_ = worker.Poll(ctx, pollInterval, func() bool {
		status = d.Status(ctx)
		ok = status.PID != 0 && strings.HasPrefix(d.readStamp(), fmt.Sprintf("%d\n", status.PID))
		if !ok && time.Since(lastAsked) > askInterval {
			if !d.ServiceState().Running {
				absences++
			}
			lastAsked = time.Now()
		}
		return ok || absences == maxAbsences
	})
	return status, ok
}

// serviceFailure quotes what the daemon added to its error log after offset.
func (d Daemon) serviceFailure(offset int) string {
	if log, _ := os.ReadFile(launch.Log(d.Home.String())); len(log) > offset {
		reason, _, _ := strings.Cut(string(log[offset:]), "\n")
		return strings.TrimPrefix(reason, ErrorPrefix+" ")
	}
	state := d.ServiceState()
	if !disk.Exists(state.Executable) {
		return fmt.Sprintf("its program %s is missing; run '%s'", state.Executable, d.Command("install"))
	}
	return fmt.Sprintf("see what %s says of %s, and the logs in %s", state.Manager, filepath.Base(state.Definition), d.Home.Path(paths.Logs))
}

// BecomeService is for the process that a manager has started. It writes the stamp by
// which commands know the service's daemon, and returns the log for its failures,
// which not every manager keeps. Crashes go there too.
func (d Daemon) BecomeService() (log *os.File, err error) {
	if err := errors.Join(disk.PrivateDir(d.Home.String()), disk.PrivateDir(d.Home.Path(paths.Logs))); err != nil {
		return nil, err
	}
	if log, _, err = launch.OpenLog(d.Home.String()); err != nil {
		return nil, err
	}
	if exe, err := os.Executable(); err == nil && disk.PrivateDir(d.Home.Path(paths.Run)) == nil {
		// Without it, commands say that this daemon runs outside the service.
		_ = disk.WriteFile(d.Home.Path(paths.ServiceStamp), []byte(stamp(os.Getpid(), exe)), 0o600)
	}
	return log, debug.SetCrashOutput(log, debug.CrashOptions{})
}

// ServiceRuns reports whether the daemon that answers is the service's, on the file now at exe.
func (d Daemon) ServiceRuns(ctx context.Context, exe string) bool {
	return d.readStamp() == stamp(d.Status(ctx).PID, exe)
}

func (d Daemon) readStamp() string {
	text, _ := os.ReadFile(d.Home.Path(paths.ServiceStamp))
	return string(text)
}

// stamp names a process, and tells builds apart even where their path and version are equal.
func stamp(pid int, exe string) string {
	text := fmt.Sprintf("%d\n", pid)
	resolved, _ := filepath.EvalSymlinks(exe)
	if info, err := os.Stat(resolved); err == nil {
		text += fmt.Sprintf("%s\n%d %d\n", resolved, info.Size(), info.ModTime().UnixNano())
	}
	return text
}
