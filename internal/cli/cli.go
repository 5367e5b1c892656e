// Package cli parses commands and prints their results. Apart from serve,
// every command is a client of the daemon.
package cli

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"aforesaid/internal/base/version"
	"aforesaid/internal/cli/term"
	"aforesaid/internal/launch/control"
	"aforesaid/internal/text/plain"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

// Main runs one command line and returns the exit status.
func Main(args []string) int {
	a := &app{out: term.NewScreen(os.Stdout), err: term.NewScreen(os.Stderr)}
	root := rootCommand(a)
	root.SetArgs(args)
	cmd, err := root.ExecuteC()
	if flushErr := a.out.Flush(); err == nil && flushErr != nil {
		err = failure{flushErr}
	}
	if err == nil {
		return 0
	}
	a.note("%s %s", a.err.Paint(term.Red, control.ErrorPrefix), strings.TrimSpace(plain.Text(err.Error())))
	if errors.As(err, new(failure)) {
		return exitFailure
	}
	a.note("Usage: %s\nRun '%s --help' for examples.", usageLine(cmd), cmd.CommandPath())
	return exitUsage
}

// failure marks an error from an action. Every other error arose while the
// command line was parsed, and is wrong usage.
type failure struct{ error }

func rootCommand(a *app) *cobra.Command {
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

	addSection(root, "Your history", searchCommand(a), showCommand(a), sessionsCommand(a), whyCommand(a), usageCommand(a))
	addSection(root, "What is kept", projectCommand(a), pauseCommand(a), resumeCommand(a), muteCommand(a), unmuteCommand(a), forgetCommand(a),
		exportCommand(a), importCommand(a), remoteCommand(a))
	addSection(root, "Carrying on", openCommand(a), handoffCommand(a), rememberCommand(a), ruleCommand(a), mcpCommand(a))
	addSection(root, "Other ways in", webCommand(a), demoCommand(a), rpcCommand(a))
	addSection(root, "The daemon", statusCommand(a), syncCommand(a), ingestCommand(a), reindexCommand(a), recoverCommand(a), serveCommand(a), serviceCommand(a))
	addSection(root, "Setting up", installCommand(a), hybridCommand(a), doctorCommand(a), uninstallCommand(a))
	addBuiltins(root)
	return root
}
