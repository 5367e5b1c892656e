// Package hooks answers coding agents' hooks by asking the daemon. It fails
// open: whatever goes wrong, the agent hears nothing and carries on.
package hooks

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"time"

	"aforesaid/internal/version"
	"aforesaid/rpc"
)

const (
	// Both count from the start, and leave the process time to load and exit
	// within the 250 ms that agents are promised.
	answerTimeout = 210 * time.Millisecond
	totalTimeout  = 225 * time.Millisecond
)

// Options are the surroundings of one hook call.
type Options struct {
	// Args are the flags, without the program's name: --agent, --home, --version.
	Args []string
	// Stdin holds one payload. It need not end.
	Stdin io.Reader
	// Stdout gets nothing, or one JSON object in one write.
	Stdout io.Writer
	// Environ is the environment, as from os.Environ.
	Environ []string
}

// Run answers one hook within 250 ms, and never panics. The error says why it
// stayed silent; a hook process must still exit 0. A read of Stdin or a write
// to Stdout that blocks is left behind.
func Run(ctx context.Context, opts Options) error {
	start := time.Now()
	output, err := within(ctx, answerTimeout, func(ctx context.Context) ([]byte, error) {
		return answer(ctx, opts)
	})
	if err != nil || len(output) == 0 {
		return err
	}
	_, err = within(ctx, totalTimeout-time.Since(start), func(context.Context) (int, error) {
		return opts.Stdout.Write(output)
	})
	return err
}

// within returns when fn does, when it panics, or when the time is up.
func within[T any](ctx context.Context, limit time.Duration, fn func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var value, zero T
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v", cause)
			}
			done <- err
		}()
		value, err = fn(ctx)
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return zero, ctx.Err()
	}
}

func answer(ctx context.Context, opts Options) ([]byte, error) {
	flags := flag.NewFlagSet("aforesaid-hook", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	agent := flags.String("agent", "claude", "")
	homeFlag := flags.String("home", "", "")
	showVersion := flags.Bool("version", false, "")
	flagErr := flags.Parse(opts.Args)
	if flagErr == nil && *showVersion {
		return []byte("aforesaid-hook " + version.String() + "\n"), nil
	}
	// Reading comes before any refusal, so that the agent's write does not fail.
	input, err := readPayload(opts.Stdin)
	if err = cmp.Or(flagErr, err); err != nil {
		return nil, err
	}
	if flags.NArg() > 0 {
		return nil, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	row := slices.IndexFunc(dialects, func(d dialect) bool { return d.agent == *agent })
	if row < 0 {
		return nil, fmt.Errorf("unknown agent %q", *agent)
	}
	d, hookEvent := dialects[row], input.text("hook_event_name")
	name, handled := d.events[hookEvent]
	if !handled {
		return nil, nil
	}

	env := environment(opts.Environ)
	event := input.event(name, d.agent, env)
	result, err := ask(ctx, env.absolute(cmp.Or(*homeFlag, env.get("AFORESAID_HOME"), "~/.aforesaid")), event)
	if err != nil {
		return nil, err
	}
	reply := d.reply(hookEvent, event, result)
	if reply == nil {
		return nil, nil
	}
	var output bytes.Buffer
	encoder := json.NewEncoder(&output)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(reply)
	return output.Bytes(), err
}

func ask(ctx context.Context, home string, event rpc.Event) (rpc.EventResult, error) {
	if home == "" {
		return rpc.EventResult{}, errors.New("cannot find the home folder: set AFORESAID_HOME")
	}
	client, err := rpc.Dial(ctx, home)
	if err != nil {
		return rpc.EventResult{}, err
	}
	defer client.Close()
	return rpc.HookEvent.Call(ctx, client, event)
}
