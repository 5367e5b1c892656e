// Package cli parses commands and prints their results. Apart from serve,
// every command is a client of the daemon.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"aforesaid/internal/base/paths"
	"aforesaid/internal/base/version"
	"aforesaid/internal/install/doctor"
	"aforesaid/internal/text/plain"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

// app is what the commands share.
type app struct {
	// out carries results. Notes and progress go to err, so that a pipe gets
	// results alone.
	out, err *screen

	homeFlag string
	json     bool
	noWait   bool

	home paths.Home // set before an action runs
}

// Main runs one command line and returns the exit status.
func Main(args []string) int {
	a := &app{out: newScreen(os.Stdout), err: newScreen(os.Stderr)}
	root := a.rootCommand()
	root.SetArgs(args)
	cmd, err := root.ExecuteC()
	if flushErr := a.out.Flush(); err == nil && flushErr != nil {
		err = failure{flushErr}
	}
	if err == nil {
		return 0
	}
	a.note("%s %s", a.err.paint(red, errorPrefix), strings.TrimSpace(plain.Text(err.Error())))
	if errors.As(err, new(failure)) {
		return exitFailure
	}
	a.note("Usage: %s\nRun '%s --help' for examples.", usageLine(cmd), cmd.CommandPath())
	return exitUsage
}

const errorPrefix = "aforesaid:"

// failure marks an error from an action. Every other error arose while the
// command line was parsed, and is wrong usage.
type failure struct{ error }

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "aforesaid",
		Short: "A local memory for coding agents",
		Long: `aforesaid keeps and searches what you and your coding agents have said.

A background daemon reads the agents' transcripts as they are written.
Commands start it when it is not running.`,
		Example: `  aforesaid search why we chose postgres
  aforesaid sessions --scope project
  aforesaid status`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("aforesaid {{.Version}}\n")
	root.PersistentFlags().StringVar(&a.homeFlag, "home", "", "keep data in `DIR` (default $AFORESAID_HOME, else ~/.aforesaid)")
	cobra.CheckErr(root.MarkPersistentFlagDirname("home"))
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)

	addSection(root, "Your history", a.searchCommand(), a.showCommand(), a.sessionsCommand(), a.whyCommand(), a.usageCommand())
	addSection(root, "What is kept", a.projectCommand(), a.pauseCommand(), a.resumeCommand(), a.forgetCommand(), a.exportCommand(), a.importCommand())
	addSection(root, "Carrying on", slices.Concat([]*cobra.Command{a.handoffCommand()}, a.rememberCommands(), a.mcpCommands())...)
	addSection(root, "Other ways in", append(a.webCommands(), a.rpcCommand())...)
	addSection(root, "The daemon", a.statusCommand(), a.syncCommand(), a.ingestCommand(), a.reindexCommand(), a.recoverCommand(), a.serveCommand(), a.serviceCommand())
	addSection(root, "Setting up", a.installCommand(), a.hybridCommand(), a.doctorCommand(), a.uninstallCommand())
	addBuiltins(root)
	return root
}

// action adapts a command's work to cobra.
func (a *app) action(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) (err error) {
		if a.home, err = paths.FindHome(a.homeFlag); err == nil {
			err = run(cmd.Context(), args)
		}
		if err != nil {
			return failure{err}
		}
		return nil
	}
}

// note tells the user something that is not part of the result.
func (a *app) note(format string, args ...any) {
	_ = a.out.Flush() // keeps the order on a terminal; Main reports a failure
	fmt.Fprintf(a.err, format+"\n", args...)
	_ = a.err.Flush()
}

// commandLine spells a command to suggest, for the home that is in use.
func (a *app) commandLine(words string) string {
	if a.homeFlag == "" {
		return "aforesaid " + words
	}
	return "aforesaid --home " + doctor.Quote(a.home.String()) + " " + words
}
