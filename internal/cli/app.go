package cli

import (
	"context"

	"github.com/spf13/cobra"

	"aforesaid/internal/base/paths"
	"aforesaid/internal/cli/term"
	"aforesaid/internal/config"
	"aforesaid/internal/launch/control"
	"aforesaid/rpc"
)

// app holds the output streams, and the flags that many commands have.
type app struct {
	// out carries results. Notes and progress go to err, so that a pipe gets
	// results alone.
	out, err *term.Screen

	homeFlag     string
	json, noWait bool
}

// An invocation is one run of a command.
type invocation struct {
	app
	ctx    context.Context
	args   []string
	daemon control.Daemon
	// client is set for the commands that clientAction runs.
	client *rpc.Client
	// status is what an answer is based on. awaitImport sets it.
	status rpc.StatusResult
}

// action gives a command its work. One whose usage line is only its name takes no arguments.
func (a *app) action(cmd *cobra.Command, run func(*invocation) error) *cobra.Command {
	if cmd.Args == nil && cmd.Use == cmd.Name() {
		cmd.Args = noArguments
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		home, err := paths.FindHome(a.homeFlag)
		if err == nil {
			c := &invocation{app: *a, ctx: cmd.Context(), args: args}
			c.daemon = control.Daemon{Home: home, Command: c.commandLine}
			err = run(c)
		}
		if err != nil {
			return failure{err}
		}
		return nil
	}
	return cmd
}

// clientAction gives a command --json, and work that needs the daemon. The settings
// must be valid: a typo would otherwise change results without a word.
func (a *app) clientAction(cmd *cobra.Command, run func(*invocation) error) *cobra.Command {
	return a.action(a.jsonFlag(cmd), withValidSettings(withClient(run)))
}

// historyAction is clientAction for a command that answers from the whole history, and so waits for an import.
func (a *app) historyAction(cmd *cobra.Command, run func(*invocation) error) *cobra.Command {
	cmd.Flags().BoolVar(&a.noWait, "no-wait", false, "answer from what is stored, even during an import")
	return a.clientAction(cmd, func(c *invocation) error {
		if err := awaitImport(c); err != nil {
			return err
		}
		return run(c)
	})
}

// lenientAction is clientAction for the commands that must work with broken settings.
func (a *app) lenientAction(cmd *cobra.Command, run func(*invocation) error) *cobra.Command {
	return a.action(a.jsonFlag(cmd), withClient(run))
}

func withValidSettings(run func(*invocation) error) func(*invocation) error {
	return func(c *invocation) error {
		if _, err := config.Load(c.daemon.Home); err != nil {
			return err
		}
		return run(c)
	}
}

func withClient(run func(*invocation) error) func(*invocation) error {
	return func(c *invocation) error {
		return c.daemon.Use(c.ctx, func(client *rpc.Client) error {
			c.client = client
			return run(c)
		})
	}
}

// call makes a call that should not take long.
func call[P, R any](c *invocation, method rpc.Method[P, R], params P) (R, error) {
	return control.Call(c.ctx, c.client, method, params)
}

// report ends a command: with err if there is one, and else with the result, as
// JSON or through printText.
func (a *app) report(result any, err error, printText func()) error {
	if err != nil {
		return err
	}
	if a.json {
		return a.out.JSON(result)
	}
	printText()
	return nil
}

// note tells the user something that is not part of the result.
func (a *app) note(format string, args ...any) {
	_ = a.out.Flush() // keeps the order on a terminal; Main reports a failure
	a.err.Printf(format+"\n", args...)
	_ = a.err.Flush()
}

func (a *app) warn(text string) { a.note("%s", a.err.Paint(term.Yellow, text)) }
func (a *app) hint(text string) { a.note("%s", a.err.Paint(term.Dim, text)) }

// commandLine returns a command to suggest, for the home that is in use.
func (c *invocation) commandLine(args string) string {
	if c.homeFlag == "" {
		return "aforesaid " + args
	}
	return "aforesaid --home " + term.Quote(c.daemon.Home.String()) + " " + args
}

type cell = term.Cell
