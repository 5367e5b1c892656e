package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"aforesaid/internal/agent"
	"aforesaid/internal/base/disk"
	"aforesaid/internal/cli/term"
	"aforesaid/internal/install"
	"aforesaid/rpc"
)

func installCommand(a *app) *cobra.Command {
	var opts install.Options
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Set everything up: programs, service, hooks and history",
		Long: `Put both programs in a lasting place, add hooks and the MCP server to the
agents that are on this machine, run the daemon as a service and import your
history.

Settings files are backed up, and edited in place. Run it again after an
upgrade or for a new agent: it changes only what is out of date.`,
		Example: `  aforesaid install
  aforesaid install --dry-run
  aforesaid install --agent claude --agent codex
  aforesaid install --project ~/src/billing`,
		Args: func(cmd *cobra.Command, args []string) error { return installArguments(cmd, args, &opts) },
	}
	installFlags(cmd, &opts, "wire only `AGENT`, present or not; repeatable", "wire the project in `DIR`, not your user settings")
	cmd.Flags().BoolVar(&opts.NoService, "no-service", false, "register no service; hooks start the daemon on demand")
	cmd.Flags().BoolVar(&opts.NoServer, "no-mcp", false, "register no MCP server, and remove any of ours")
	toolHooks := cmd.Flags().Bool("tool-hooks", false, "also hook each tool call; =false takes those hooks out again")
	allowTools := cmd.Flags().Bool("allow-tools", false, "let Claude Code call recall and get without asking; =false takes that back")
	return a.action(a.jsonFlag(cmd), withValidSettings(func(c *invocation) error {
		if cmd.Flags().Changed("tool-hooks") {
			opts.ToolHooks = toolHooks
		}
		if cmd.Flags().Changed("allow-tools") {
			opts.AllowTools = allowTools
		}
		return runInstall(c, opts)
	}))
}

func runInstall(c *invocation, opts install.Options) error {
	if err := resolveProject(&opts); err != nil {
		return err
	}
	if opts.Project != "" && !disk.IsDir(opts.Project) {
		return fmt.Errorf("--project: %s is not a folder", opts.Project)
	}
	opts.Home = c.daemon.Home
	if term.CanAsk() && !c.json && !opts.DryRun && install.ShouldOfferTools(opts) {
		c.note("Claude Code asks before it uses aforesaid's tools. Two of them, recall and get, only read your history, in all projects.")
		opts.AllowTools = new(c.confirm("Let it use those two without asking?", false) == nil)
	}
	opts.OnBuild = func(checkout string) { c.hint("Building from " + term.Path(checkout) + "…") }
	opts.Import = func(client *rpc.Client) (rpc.StatusResult, error) {
		c.client = client
		return callWithProgress(c, rpc.IngestSync, rpc.Empty{})
	}
	report, err := install.Install(c.ctx, c.daemon, opts)
	if err := c.report(report, err, func() { printInstall(c, report) }); err != nil {
		return err
	}
	return report.Err()
}

// installFlags adds the flags that install and uninstall share.
func installFlags(cmd *cobra.Command, opts *install.Options, agentUsage, projectUsage string) {
	cmd.Flags().Var((*agentList)(&opts.Agents), "agent", agentUsage)
	completeFlag(cmd, "agent", installableNames())
	cmd.Flags().StringVar(&opts.Project, "project", "", projectUsage)
	cmd.Flag("project").NoOptDefVal = "."
	cmd.Flags().BoolVar(&opts.DryRun, "dry-run", false, "show what would change, and change nothing")
}

// installArguments takes the DIR of "--project DIR": a flag whose value is
// optional gets one only after "=".
func installArguments(cmd *cobra.Command, args []string, opts *install.Options) error {
	if opts.Project == "." && len(args) > 0 {
		opts.Project, args = args[0], args[1:]
	}
	if opts.Project == "" && cmd.Flags().Changed("project") {
		return errors.New("--project was given an empty folder name")
	}
	if len(args) > 0 && slices.Contains(installableNames(), args[0]) {
		return fmt.Errorf("%s takes no arguments; did you mean --agent %s?", cmd.Name(), args[0])
	}
	return noArguments(cmd, args)
}

func resolveProject(opts *install.Options) (err error) {
	if opts.Project != "" {
		opts.Project, err = absolute(opts.Project)
	}
	return err
}

func installableNames() (names []string) {
	for _, a := range agent.Installable() {
		names = append(names, a.Name)
	}
	return names
}

// agentList is a flag that takes agents' names, repeated or with commas.
type agentList []string

func (l *agentList) String() string { return strings.Join(*l, ",") }
func (l *agentList) Type() string   { return "AGENT" }

func (l *agentList) Set(value string) error {
	for name := range strings.SplitSeq(strings.ToLower(value), ",") {
		name = strings.TrimSpace(name)
		if !slices.Contains(installableNames(), name) {
			return errors.New("use one of " + strings.Join(installableNames(), ", "))
		}
		*l = append(*l, name)
	}
	return nil
}
