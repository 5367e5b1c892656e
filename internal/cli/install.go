package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"aforesaid/internal/config"
	"aforesaid/internal/install"
	"aforesaid/internal/install/agentconfig"
	"aforesaid/internal/launch"
	"aforesaid/rpc"
	"aforesaid/service"
)

// lockPatience allows for another install that is compiling.
const lockPatience = 5 * time.Minute

type installOptions struct {
	wiringFlags
	noService, noMCP bool
	toolHooks        *bool // nil unless the flag is given
}

func (a *app) installCommand() *cobra.Command {
	var opts installOptions
	var toolHooks bool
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
		Args: opts.arguments,
	}
	cmd.RunE = a.action(func(ctx context.Context, _ []string) error {
		if cmd.Flags().Changed("tool-hooks") {
			opts.toolHooks = &toolHooks
		}
		return a.install(ctx, opts)
	})
	opts.register(cmd, "wire only `AGENT`, present or not; repeatable", "wire the project in `DIR`, not your user settings")
	cmd.Flags().BoolVar(&opts.noService, "no-service", false, "register no service; hooks start the daemon on demand")
	cmd.Flags().BoolVar(&opts.noMCP, "no-mcp", false, "register no MCP server, and remove any of ours")
	cmd.Flags().BoolVar(&toolHooks, "tool-hooks", false, "also hook each tool call; =false takes those hooks out again")
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) install(ctx context.Context, opts installOptions) error {
	if _, err := config.Load(a.home); err != nil {
		return err
	}
	project, err := opts.projectDir(true)
	if err != nil {
		return err
	}
	programs, err := install.Locate()
	if err != nil {
		return err
	}
	plan := agentconfig.Options{
		Home: a.home, CLI: programs.CLI, Stub: programs.Stub,
		Agents: opts.agents, Project: project, ToolHooks: opts.toolHooks, NoServer: opts.noMCP,
	}
	report := installReport{
		DryRun: opts.dryRun, Home: a.home.String(), CLI: programs.CLI, Stub: programs.Stub,
		OnPath: install.OnPath(filepath.Dir(programs.CLI)),
	}
	if opts.dryRun {
		report.Copied = programs.Pending()
		report.addAgents(opts.agents, agentconfig.Install(plan))
		report.previewService(opts.noService)
	} else if err := a.carryOut(ctx, programs, plan, opts.noService, &report); err != nil {
		return err
	}
	if err := a.printInstall(report); err != nil {
		return err
	}
	return report.failure()
}

// carryOut returns an error only if nothing useful could be done. Later
// failures go in the report, beside what succeeded.
func (a *app) carryOut(ctx context.Context, programs install.Programs, plan agentconfig.Options, noService bool, report *installReport) error {
	unlock, err := a.lockSetup(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if programs.Checkout != "" {
		a.note("%s", a.err.paint(dim, "Building from "+place(programs.Checkout)+"…"))
	}
	if report.Copied, err = programs.Place(ctx, a.home); err != nil {
		return err
	}
	record, _ := install.Installed(a.home)
	record.NoService, record.NoMCP = noService, plan.NoServer
	if err := errors.Join(record.Save(a.home), install.SaveRoots(a.home)); err != nil {
		return err
	}
	report.addAgents(plan.Agents, agentconfig.Install(plan))

	before, _ := service.Status(a.unit()) // registering meets the same errors
	if !noService {
		if report.Service, err = a.registerService(ctx, programs.CLI); !errors.Is(err, service.ErrNoManager) {
			report.fail(err)
		}
	}
	if report.OnDemand = noService || err != nil; report.OnDemand {
		report.NoService = noService
		// An earlier service is kept: it may work well, out of this shell's reach.
		if noService || !before.Installed {
			report.fail(service.Uninstall(a.unit()))
		}
		if report.outOfReach() && a.runs(a.daemonPID(ctx), programs.CLI) {
			report.OnDemand = false
		} else if err := a.runOnDemand(ctx, programs.CLI); err != nil {
			report.fail(err)
			return nil
		}
	}
	report.fail(a.withClient(ctx, nil, func(ctx context.Context, client *rpc.Client, _ []string) error {
		status, err := a.callWithProgress(ctx, client, rpc.IngestSync)
		if err != nil {
			return err
		}
		list, err := call(ctx, client, rpc.SessionList, rpc.SessionListParams{})
		report.addHistory(status, list.Sessions)
		return err
	}))
	return nil
}

func (a *app) lockSetup(ctx context.Context) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	return install.Lock(ctx, a.home)
}

// runOnDemand leaves the daemon running on exe, with hooks to bring it back.
// One that already runs exe is not disturbed.
func (a *app) runOnDemand(ctx context.Context, exe string) error {
	home := a.home.String()
	// This comes before the stop, so that a hook in between starts the new program.
	if err := errors.Join(a.forgetStop(), launch.EnableOnDemand(home, exe)); err != nil {
		return err
	}
	if a.runsBuild(ctx, exe) {
		return nil
	}
	if _, err := a.stopDaemon(ctx); err != nil {
		return err
	}
	started, err := launch.Start(exe, home)
	if err != nil {
		return fmt.Errorf("the daemon could not start: %w", err)
	}
	for deadline := time.Now().Add(patience); a.daemonPID(ctx) == 0; time.Sleep(pollEvery) {
		if started.Exited() && !rpc.Running(home) {
			return fmt.Errorf("the daemon could not start: %s", started.Reason())
		}
		if time.Now().After(deadline) {
			return a.unresponsive()
		}
	}
	return nil
}

func (a *app) runsBuild(ctx context.Context, exe string) bool {
	client, err := rpc.Dial(ctx, a.home.String())
	if err != nil {
		return false
	}
	defer client.Close()
	status, err := call(ctx, client, rpc.Status, rpc.Empty{})
	if err != nil || status.Build != launch.Build(exe) {
		return false
	}
	// The same build may be running from a download that is about to be deleted.
	theirs, errTheirs := os.Stat(status.Executable)
	ours, errOurs := os.Stat(exe)
	return errTheirs == nil && errOurs == nil && os.SameFile(theirs, ours)
}
