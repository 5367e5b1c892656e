// Package control connects to the daemon, starts it and stops it, through the
// service manager where there is one. The hook stub uses only package launch,
// so that it links no service manager's code.
package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"aforesaid/internal/base/paths"
	"aforesaid/internal/base/version"
	"aforesaid/internal/base/worker"
	"aforesaid/internal/launch"
	"aforesaid/rpc"
	"aforesaid/service"
)

const (
	// Timeout bounds a start, a stop, and any call that should be quick.
	Timeout = 30 * time.Second
	// ErrorPrefix begins each error that the program prints, in a daemon's log too.
	ErrorPrefix = "aforesaid:"
	// maxStarts allows for daemons that lose the lock to one that is stopping.
	maxStarts    = 3
	pollInterval = 10 * time.Millisecond
)

// Daemon is the daemon of one home, whether or not it is running.
type Daemon struct {
	Home paths.Home
	// Command returns the command line to suggest for some arguments, with this home.
	Command func(args string) string
}

// Running reports whether a daemon holds the home's lock. It may not answer yet.
func (d Daemon) Running() bool { return rpc.Running(d.Home.String()) }

// Call makes a call that should not take long.
func Call[P, R any](ctx context.Context, client *rpc.Client, method rpc.Method[P, R], params P) (R, error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	return method.Call(ctx, client, params)
}

// HasCode reports whether err is an RPC error with any of the codes.
func HasCode(err error, codes ...int) bool {
	remote, ok := errors.AsType[*rpc.Error](err)
	return ok && slices.Contains(codes, remote.Code)
}

// Use runs work on a new connection, and adds the next step to the errors that
// any call can return. It starts the daemon if need be.
func (d Daemon) Use(ctx context.Context, work func(*rpc.Client) error) error {
	client, err := d.Connect(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	err = work(client)
	if !HasCode(err, rpc.CodeProtocol, rpc.CodeMethodNotFound) {
		return d.explainTimeout(err)
	}
	// A daemon that refuses initialize too has named its protocol in the error.
	theirs, _, _ := strings.Cut(err.Error(), ";")
	if daemon, err := Call(ctx, client, rpc.Initialize, rpc.Empty{}); err == nil {
		theirs = fmt.Sprintf("it is version %s (protocol %d)", daemon.Version, daemon.Protocol)
	}
	return fmt.Errorf("the daemon does not match this command, version %s (protocol %d): %s\n%s",
		version.String(), rpc.Protocol, theirs, d.RestartAdvice())
}

// RestartAdvice says how to get a daemon of this program's version.
func (d Daemon) RestartAdvice() string {
	// A service would come back on the program that it names.
	if Managed(d.ServiceState()) {
		return "Run '" + d.Command("install") + "' to restart the service on this version."
	}
	return "Run '" + d.Command("service stop") + "'; the next command starts this version."
}

func (d Daemon) explainTimeout(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("the daemon has not responded in %v; its logs are in %s", Timeout, d.Home.Path(paths.Logs))
	}
	return err
}

// Connect dials the daemon, and starts it if need be: through the service
// manager if possible. Commands that race may each start one: the home's lock
// picks the winner, and all of them dial that.
func (d Daemon) Connect(ctx context.Context) (*rpc.Client, error) {
	client, err := d.awaitAnswer(ctx, nil)
	if !errors.Is(err, rpc.ErrNotRunning) {
		return client, err
	}
	_ = d.resumeOnDemand() // the command itself can do without
	// Should the service fail, a start of our own works or says why not.
	if service.Start(d.Spec()) == nil {
		d.awaitService(ctx)
		if client, err := d.awaitAnswer(ctx, nil); !errors.Is(err, rpc.ErrNotRunning) {
			return client, err
		}
	}
	exe, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("the daemon could not start: %w", err)
	}
	return d.startDetached(ctx, exe)
}

// startDetached runs exe as the daemon, outside any service manager.
func (d Daemon) startDetached(ctx context.Context, exe string) (client *rpc.Client, err error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	var started *launch.Process
	for range maxStarts {
		if started, err = launch.Start(exe, d.Home.String()); err != nil {
			return nil, fmt.Errorf("the daemon could not start: %w", err)
		}
		if client, err = d.awaitAnswer(ctx, started); !errors.Is(err, rpc.ErrNotRunning) {
			return client, err
		}
	}
	return nil, fmt.Errorf("the daemon could not start: %s", strings.TrimPrefix(started.Reason(), ErrorPrefix+" "))
}

// awaitAnswer dials for as long as there is a daemon that may yet answer: one
// that holds the lock, or started, which may be nil.
func (d Daemon) awaitAnswer(ctx context.Context, started *launch.Process) (client *rpc.Client, err error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	waitErr := worker.Poll(ctx, pollInterval, func() bool {
		client, err = d.Dial(ctx)
		starting := started != nil && !started.Exited()
		return !errors.Is(err, rpc.ErrNotRunning) || !starting && !d.Running()
	})
	return client, d.explainTimeout(cmp.Or(waitErr, err))
}

// Dial returns a client whose daemon has answered, and starts none. A daemon listens
// before it opens the database, so one that accepts may still be about to fail or stop.
func (d Daemon) Dial(ctx context.Context) (*rpc.Client, error) {
	client, err := rpc.Dial(ctx, d.Home.String())
	if err != nil {
		return nil, err
	}
	_, err = Call(ctx, client, rpc.Initialize, rpc.Empty{})
	refused := errors.As(err, new(*rpc.Error)) && !HasCode(err, rpc.CodeUnavailable)
	if err == nil || refused {
		return client, nil
	}
	_ = client.Close()
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, d.explainTimeout(err)
	}
	return nil, rpc.ErrNotRunning
}

// callOnce makes a quick call on a connection of its own. It starts no daemon.
func callOnce[R any](ctx context.Context, d Daemon, method rpc.Method[rpc.Empty, R]) (result R, err error) {
	client, err := rpc.Dial(ctx, d.Home.String())
	if err != nil {
		return result, err
	}
	defer client.Close()
	return Call(ctx, client, method, rpc.Empty{})
}

// Status is empty if no daemon answers. It starts none.
func (d Daemon) Status(ctx context.Context) rpc.StatusResult {
	status, _ := callOnce(ctx, d, rpc.Status)
	return status
}

// OutageError returns why a daemon that answers does no work, if that is so.
func OutageError(status rpc.StatusResult) error {
	if status.Outage == nil {
		return nil
	}
	return fmt.Errorf("the daemon (pid %d) is standing by: %s", status.PID, strings.Join(status.Warnings, "\n"))
}

// AwaitOutage follows a call that failed. A daemon that finds its database
// damaged hangs up, and comes back to report that. The status has no Outage if
// nothing of the kind happens.
func (d Daemon) AwaitOutage(ctx context.Context) (status rpc.StatusResult, err error) {
	const tries = 4
	for range tries {
		client, err := d.Connect(ctx)
		if err != nil {
			return status, err
		}
		status, _ = Call(ctx, client, rpc.Status, rpc.Empty{}) // it may hang up yet
		_ = client.Close()
		if status.Outage != nil {
			break
		}
		if err := worker.Sleep(ctx, 100*time.Millisecond); err != nil {
			return status, err
		}
	}
	return status, nil
}
