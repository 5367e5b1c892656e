package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/launch"
	"aforesaid/rpc"
	"aforesaid/service"
)

// askManagerEvery spaces the questions to a service manager, since each one
// costs a process or two.
const askManagerEvery = 500 * time.Millisecond

// unit names this home's service, for calls that need no program.
func (a *app) unit() service.Spec { return service.Spec{Home: a.home.String()} }

// managed reports whether starts and stops should go through a manager.
func managed(state service.State) bool { return state.Installed && state.Manager != "" }

// registerService installs the service and leaves the daemon running under it,
// on exe. A daemon that already does so is not disturbed.
func (a *app) registerService(ctx context.Context, exe string) (service.State, error) {
	spec := service.Spec{Executable: exe, Home: a.home.String()}
	before, _ := service.Status(spec) // Install meets the same errors
	definition, _ := os.ReadFile(before.Definition)
	if err := service.Install(spec); err != nil {
		return before, err
	}
	if err := errors.Join(a.forgetStop(), launch.DisableOnDemand(spec.Home)); err != nil {
		return before, err
	}
	updated, _ := os.ReadFile(before.Definition)
	current := before.Running && string(updated) == string(definition) && a.runs(a.daemonPID(ctx), exe)
	_, startErr := a.runUnderManager(ctx, !current)
	state, err := service.Status(spec)
	return state, cmp.Or(startErr, err)
}

// runUnderManager returns once the service's own daemon answers. With replace,
// it first stops whichever daemon there is.
func (a *app) runUnderManager(ctx context.Context, replace bool) (pid int, err error) {
	log, _ := os.ReadFile(launch.Log(a.home.String()))
	// A command elsewhere may slip in a daemon of its own, which then has the lock.
	for range maxStarts {
		if replace {
			if _, err := a.halt(ctx); err != nil {
				return 0, err
			}
			if err := service.Start(a.unit()); err != nil {
				return 0, err
			}
		}
		if pid = a.awaitService(ctx); pid != 0 {
			return pid, standingBy(a.daemonStatus(ctx))
		}
		if replace && !rpc.Running(a.home.String()) {
			break
		}
		replace = true
	}
	return 0, fmt.Errorf("the service did not start: %s", a.serviceFailure(len(log)))
}

// awaitService returns the id of the service's daemon, or 0 if the manager has
// none that answers.
func (a *app) awaitService(ctx context.Context) int {
	// A manager can take a moment to show a process that it was told to start.
	const maxAbsences = 6
	absences, asked := 0, time.Now()
	for deadline := asked.Add(patience); time.Now().Before(deadline) && absences < maxAbsences; time.Sleep(pollEvery) {
		if pid := a.daemonPID(ctx); pid != 0 && a.isService(pid) {
			return pid
		}
		if time.Since(asked) > askManagerEvery {
			if state, _ := service.Status(a.unit()); !state.Running {
				absences++
			}
			asked = time.Now()
		}
	}
	return 0
}

// serviceFailure quotes what the daemon added to its error log after offset.
func (a *app) serviceFailure(offset int) string {
	if log, _ := os.ReadFile(launch.Log(a.home.String())); len(log) > offset {
		reason, _, _ := strings.Cut(string(log[offset:]), "\n")
		return strings.TrimPrefix(reason, errorPrefix+" ")
	}
	state, _ := service.Status(a.unit())
	if _, err := os.Stat(state.Executable); err != nil {
		return fmt.Sprintf("its program %s is missing; run '%s'", state.Executable, a.commandLine("install"))
	}
	return fmt.Sprintf("see what %s says of %s, and the logs in %s", state.Manager, filepath.Base(state.Definition), a.home.Path(paths.Logs))
}

// daemonPID returns 0 if no daemon answers. It starts none.
func (a *app) daemonPID(ctx context.Context) int { return a.daemonStatus(ctx).PID }

func (a *app) daemonStatus(ctx context.Context) rpc.StatusResult {
	client, err := rpc.Dial(ctx, a.home.String())
	if err != nil {
		return rpc.StatusResult{}
	}
	defer client.Close()
	status, _ := call(ctx, client, rpc.Status, rpc.Empty{})
	return status
}

// connectedPID starts the daemon if need be.
func (a *app) connectedPID(ctx context.Context) (pid int, err error) {
	err = a.withClient(ctx, nil, func(ctx context.Context, client *rpc.Client, _ []string) error {
		status, err := call(ctx, client, rpc.Status, rpc.Empty{})
		pid = status.PID
		return cmp.Or(err, standingBy(status))
	})
	return pid, err
}

// stopDaemon stops the daemon, however it was started, and waits until it has
// exited. It is for commands that go on to set anew what starts it.
func (a *app) stopDaemon(ctx context.Context) (wasRunning bool, err error) {
	pid, err := a.halt(ctx)
	return pid != 0, errors.Join(err, a.forgetStop())
}

// halt returns the id of the daemon that it stopped, or 0.
func (a *app) halt(ctx context.Context) (int, error) {
	pid, err := a.askToExit(ctx)
	// The manager may be about to restart one that crashed, and can end one
	// that does not listen.
	if state, _ := service.Status(a.unit()); managed(state) {
		if stopErr := service.Stop(a.unit()); stopErr != nil || !rpc.Running(a.home.String()) {
			return pid, stopErr
		}
	}
	return pid, err
}

func (a *app) askToExit(ctx context.Context) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	pid, err := a.requestStop(ctx)
	if errors.Is(err, rpc.ErrNotRunning) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	// A process that has exited can look alive until its parent reaps it, so a
	// lock that stays free is proof too.
	const lingering = time.Second
	for held := time.Now(); launch.Alive(pid) && time.Since(held) < lingering; time.Sleep(pollEvery) {
		if ctx.Err() != nil {
			return pid, fmt.Errorf("the daemon (pid %d) is still stopping after %v; its logs are in %s", pid, patience, a.home.Path(paths.Logs))
		}
		if rpc.Running(a.home.String()) {
			held = time.Now()
		}
	}
	return pid, nil
}

// requestStop returns the id of the process that agreed to stop. A daemon that
// holds the lock but does not answer is starting or stopping, and is waited for.
func (a *app) requestStop(ctx context.Context) (int, error) {
	for ; ctx.Err() == nil; time.Sleep(pollEvery) {
		client, err := rpc.Dial(ctx, a.home.String())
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
		if !rpc.Running(a.home.String()) {
			return 0, rpc.ErrNotRunning
		}
	}
	return 0, a.unresponsive()
}

// stopFile holds the on-demand program while the user wants the daemon stopped.
func (a *app) stopFile() string { return a.home.Path(paths.OnDemandStopped) }

// onDemand returns the program that hooks start, now or after the next start.
func (a *app) onDemand() string {
	suspended, _ := os.ReadFile(a.stopFile())
	return cmp.Or(launch.OnDemand(a.home.String()), string(suspended))
}

// suspendOnDemand keeps the next hook from undoing a stop.
func (a *app) suspendOnDemand() error {
	exe := launch.OnDemand(a.home.String())
	if exe == "" {
		return nil
	}
	if err := disk.WriteFile(a.stopFile(), []byte(exe), 0o600); err != nil {
		return err
	}
	return launch.DisableOnDemand(a.home.String())
}

func (a *app) resumeOnDemand() error {
	if exe := a.onDemand(); filepath.IsAbs(exe) {
		if err := launch.EnableOnDemand(a.home.String(), exe); err != nil {
			return err
		}
	}
	return a.forgetStop()
}

func (a *app) forgetStop() error {
	if err := os.Remove(a.stopFile()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
