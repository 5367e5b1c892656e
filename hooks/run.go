// Package hooks answers coding agents' hooks by asking the daemon. Whatever
// goes wrong, it prints nothing and the agent carries on.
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
	"math/rand/v2"
	"runtime"
	"time"

	"aforesaid/internal/agent"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/base/process"
	"aforesaid/internal/base/version"
	"aforesaid/internal/delivery"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

const (
	// Both count from the start, and leave the process time to load and exit
	// within the 250 ms that agents are promised.
	answerTimeout = 205 * time.Millisecond
	totalTimeout  = 230 * time.Millisecond
)

// Options are the surroundings of one hook call.
type Options struct {
	// Args are the flags, without the program's name: --agent, --event, --failures, --home, --version.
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
	c, err := within(ctx, start.Add(answerTimeout), func(context.Context) (call, error) { return readCall(opts) })
	if err != nil {
		return err
	}
	c.event.ID = fmt.Sprintf("%016x", rand.Uint64())
	c.event.Time, c.event.Deadline = start, start.Add(answerTimeout)
	output, cause := within(ctx, c.event.Deadline, c.answer)
	if cause == nil && len(output) == 0 {
		return nil
	}
	_, err = within(ctx, start.Add(totalTimeout), func(context.Context) (int, error) {
		if cause == nil {
			return opts.Stdout.Write(output)
		}
		if c.probe != "" {
			return 0, nil
		}
		return 0, delivery.Defer(c.home, c.event, cause)
	})
	return errors.Join(cause, err)
}

// within returns when fn does, when it panics, or when the time is up.
func within[T any](ctx context.Context, deadline time.Time, fn func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithDeadline(ctx, deadline)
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

// A call is one run of a hook.
type call struct {
	showVersion bool
	home        string
	env         environment
	// mistake is what is wrong with the payload or the agent's name.
	mistake error
	dialect dialect
	// hookEvent is the agent's name for event.
	hookEvent string
	event     rpc.Event
	// wanted is set if the daemon should get the event.
	wanted bool
	// probe is set if the call only tests the installation.
	probe string
}

// readCall fails only if it cannot tell which home the call is for.
func readCall(opts Options) (c call, err error) {
	flags := flag.NewFlagSet("aforesaid-hook", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	agentFlag := flags.String("agent", agent.Claude, "")
	eventFlag := flags.String("event", "", "")
	failuresFlag := flags.Bool("failures", false, "")
	homeFlag := flags.String("home", "", "")
	flags.BoolVar(&c.showVersion, "version", false, "")
	if err = flags.Parse(opts.Args); err == nil && c.showVersion {
		return c, nil
	}
	// Reading comes before any refusal, so that the agent's write does not fail.
	input, inputErr := readPayload(opts.Stdin)
	if err != nil {
		return c, err
	}
	if flags.NArg() > 0 {
		return c, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	c.env = opts.Environ
	c.home = c.env.absolute(cmp.Or(*homeFlag, c.env.get("AFORESAID_HOME"), paths.DefaultHome))
	if c.home == "" {
		return c, errors.New("cannot find the home folder: set AFORESAID_HOME")
	}
	c.probe = input.text(delivery.ProbeKey)
	if inputErr != nil {
		// The decoder's message quotes the input, and this one is stored.
		c.mistake = errors.New("the hook's input was not a JSON object")
		return c, nil //nolint:nilerr // answer reports the mistake, once the home is known
	}
	c.dialect, c.mistake = dialectOf(*agentFlag, input)
	if page := systemCodePage(); page != nil && c.dialect.Name == agent.Cursor {
		undoCodePage(map[string]any(input), page)
	}
	if c.mistake == nil {
		c.hookEvent = cmp.Or(input.text("hook_event_name"), *eventFlag)
		c.event, c.wanted = c.dialect.event(c.hookEvent, input, c.env)
		if *failuresFlag && c.wanted && c.event.Name == rpc.EventToolEnd {
			c.event.Name, c.wanted = rpc.EventToolFailure, c.dialect.mayHaveFailed(c.event)
		}
		c.event.Scripted = c.wanted && c.dialect.isScripted(c.event.Name, c.env, process.Caller())
	}
	return c, nil
}

// answer returns what to print.
func (c call) answer(ctx context.Context) ([]byte, error) {
	switch {
	case c.showVersion:
		return []byte("aforesaid-hook " + version.String() + "\n"), nil
	case c.mistake != nil:
		return nil, c.mistake
	case c.probe != "":
		return encode(delivery.Probe(ctx, c.home, c.dialect.Name, c.probe))
	case !c.wanted:
		return nil, nil
	}
	result, err := delivery.Send(ctx, c.home, c.event)
	if err != nil {
		return nil, err
	}
	return encode(c.dialect.reply(c.hookEvent, c.event, result, c.env))
}

func encode(reply any) ([]byte, error) {
	if reply == nil {
		return nil, nil
	}
	var output bytes.Buffer
	encoder := json.NewEncoder(&output)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(reply)
	if runtime.GOOS == "windows" {
		return []byte(plain.ASCIIJSON(output.String())), err
	}
	return output.Bytes(), err
}
