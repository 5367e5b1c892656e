package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"aforesaid/internal/base/paths"
	"aforesaid/internal/base/version"
	"aforesaid/internal/config"
	"aforesaid/internal/launch"
	"aforesaid/rpc"
	"aforesaid/service"
)

const (
	// patience bounds a start, a stop, and any call that should be quick.
	patience = 30 * time.Second
	// maxStarts allows for daemons that lose the lock to one that is stopping.
	maxStarts = 3
	pollEvery = 10 * time.Millisecond
)

// clientFunc is the work of a command that needs the daemon.
type clientFunc func(ctx context.Context, client *rpc.Client, args []string) error

// clientAction runs a command against the daemon, provided that the settings
// are valid: a typo would otherwise change results without a word.
func (a *app) clientAction(run clientFunc) func(*cobra.Command, []string) error {
	return a.action(func(ctx context.Context, args []string) error {
		if _, err := config.Load(a.home); err != nil {
			return err
		}
		return a.withClient(ctx, args, run)
	})
}

func (a *app) withClient(ctx context.Context, args []string, run clientFunc) error {
	client, err := a.connect(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	return a.explain(ctx, client, run(ctx, client, args))
}

// connect dials the daemon, and starts it if need be: through the service
// manager if possible. Commands that race may each start one: the home's lock
// picks the winner, and all of them dial that.
func (a *app) connect(ctx context.Context) (*rpc.Client, error) {
	home := a.home.String()
	var started *launch.Process
	starts, triedService := 0, false
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(pollEvery) {
		client, err := a.greet(ctx)
		if !errors.Is(err, rpc.ErrNotRunning) {
			return client, err
		}
		if started != nil && !started.Exited() || rpc.Running(home) {
			continue
		}
		if !triedService {
			triedService = true
			_ = a.resumeOnDemand() // the command itself can do without
			// Should the service fail, a start of our own works or says why not.
			if service.Start(a.unit()) == nil {
				a.awaitService(ctx)
				deadline = time.Now().Add(patience)
				continue
			}
		}
		if starts == maxStarts {
			return nil, fmt.Errorf("the daemon could not start: %s", strings.TrimPrefix(started.Reason(), errorPrefix+" "))
		}
		exe, err := os.Executable()
		if err == nil {
			started, err = launch.Start(exe, home)
		}
		if err != nil {
			return nil, fmt.Errorf("the daemon could not start: %w", err)
		}
		starts++
	}
	return nil, a.unresponsive()
}

// greet returns a client whose daemon has answered. A daemon listens before it
// opens the database, so one that accepts may still be about to fail or stop.
func (a *app) greet(ctx context.Context) (*rpc.Client, error) {
	client, err := rpc.Dial(ctx, a.home.String())
	if err != nil {
		return nil, err
	}
	if _, err = call(ctx, client, rpc.Initialize, rpc.Empty{}); answered(err) {
		return client, nil
	}
	_ = client.Close()
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, a.unresponsive()
	}
	return nil, rpc.ErrNotRunning
}

// answered reports whether a call's outcome came from a daemon that is serving.
func answered(err error) bool {
	return err == nil || errors.As(err, new(*rpc.Error)) && !hasCode(err, rpc.CodeUnavailable)
}

// call makes a call that should not take long.
func call[P, R any](ctx context.Context, client *rpc.Client, method rpc.Method[P, R], params P) (R, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return method.Call(ctx, client, params)
}

// explain adds the next step to errors that any call can return.
func (a *app) explain(ctx context.Context, client *rpc.Client, err error) error {
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return a.unresponsive()
	case hasCode(err, rpc.CodeProtocol), hasCode(err, rpc.CodeMethodNotFound):
		// A daemon that will not introduce itself names its protocol when it refuses.
		theirs, _, _ := strings.Cut(err.Error(), ";")
		if daemon, err := call(ctx, client, rpc.Initialize, rpc.Empty{}); err == nil {
			theirs = fmt.Sprintf("it is version %s (protocol %d)", daemon.Version, daemon.Protocol)
		}
		return fmt.Errorf("the daemon does not match this command, version %s (protocol %d): %s\n%s",
			version.String(), rpc.Protocol, theirs, a.restartAdvice())
	}
	return err
}

func (a *app) restartAdvice() string {
	// A service would come back on the program that it names.
	if state, _ := service.Status(a.unit()); managed(state) {
		return "Run '" + a.commandLine("install") + "' to restart the service on this version."
	}
	return "Run '" + a.commandLine("service stop") + "'; the next command starts this version."
}

func (a *app) unresponsive() error {
	return fmt.Errorf("the daemon has not responded in %v; its logs are in %s", patience, a.home.Path(paths.Logs))
}

func hasCode(err error, code int) bool {
	var refusal *rpc.Error
	return errors.As(err, &refusal) && refusal.Code == code
}
