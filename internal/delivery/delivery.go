// Package delivery takes a hook's event to the daemon, at once or by way of
// the spool, and keeps count of what went wrong.
package delivery

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/look"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/config"
	"aforesaid/internal/delivery/spool"
	"aforesaid/internal/launch"
	"aforesaid/internal/text/redact"
	"aforesaid/rpc"
)

// The ways in which an event can fail to be delivered. The first two are temporary.
const (
	saturated    = "saturated"
	unreachable  = "unreachable"
	failed       = "failed"
	unauthorized = "unauthorized"
)

const (
	maxNoteBytes = 400
	// folderTimeout leaves a hook the time to spool its event and start the daemon.
	folderTimeout = 150 * time.Millisecond
)

// Spool returns the spool of home.
func Spool(home string) spool.Dir { return spool.Dir(paths.Home(home).Path(paths.Spool)) }

// Send delivers event, and touches no file. After an error, call Defer.
func Send(ctx context.Context, home string, event rpc.Event) (rpc.EventResult, error) {
	client, err := rpc.Dial(ctx, home)
	if err != nil {
		return rpc.EventResult{}, err
	}
	defer client.Close()
	return rpc.HookEvent.Call(ctx, client, event)
}

func outcome(err error) string {
	var refusal *rpc.Error
	switch {
	case errors.Is(err, rpc.ErrUnauthorized):
		return unauthorized
	case errors.Is(err, rpc.ErrNotRunning):
		return unreachable
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled):
		return saturated
	case errors.As(err, &refusal):
		switch refusal.Code {
		case rpc.CodeBusy, rpc.CodeCancelled:
			return saturated
		case rpc.CodeProtocol, rpc.CodeMethodNotFound, rpc.CodeUnavailable:
			return unreachable
		}
	}
	return failed
}

// Defer deals with an event that cause kept from the daemon. It counts the
// outcome, spools what a later attempt can use, and starts the daemon where
// that is the hooks' job. It writes only in an existing home of this user's.
func Defer(home string, event rpc.Event, cause error) (err error) {
	if info, err := os.Stat(home); err != nil || !info.IsDir() || !disk.IsOwn(info) {
		return nil //nolint:nilerr // an agent run under sudo must not leave root's files there
	}
	how := outcome(cause)
	settings, _ := config.LoadAtOnce(paths.Home(home)) // mistakes are the daemon's to report
	if how == saturated || how == unreachable {
		err = errors.Join(store(look.Hurried(folderTimeout), home, event, settings), Spool(home).Trim())
	}
	Spool(home).Count(how, redact.New(settings.RedactPatterns).Prompt(cause.Error()).Head(maxNoteBytes).String())
	// A daemon that is merely busy, or of another version, is never replaced.
	if errors.Is(cause, rpc.ErrNotRunning) {
		err = errors.Join(err, launch.StartOnDemand(home))
	}
	return err
}

// Drain passes the spooled events to take, which may be given one twice.
func Drain(home string, take func(rpc.Event) error) error {
	return Spool(home).Drain(func(data []byte) error {
		var event rpc.Event
		if json.Unmarshal(data, &event) != nil {
			return fmt.Errorf("%w: its file was damaged", spool.ErrUnusable)
		}
		return take(event)
	})
}

// Counts returns what the hooks have recorded in home, which is everything but
// the delivered events.
func Counts(home string) rpc.Delivery {
	dir := Spool(home)
	tally := func(name string) rpc.Tally { return rpc.Tally(dir.Tally(name)) }
	return rpc.Delivery{
		Saturated: tally(saturated), Unreachable: tally(unreachable), Failed: tally(failed),
		Unauthorized: tally(unauthorized), Dropped: tally(spool.Dropped), Spooled: dir.Depth(),
	}
}
