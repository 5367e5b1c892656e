// Package install sets aforesaid up and takes it away again: the two programs,
// the entries in agents' settings, what starts the daemon, and the home.
package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"aforesaid/internal/agent"
	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/config"
	"aforesaid/internal/install/agentconfig"
	"aforesaid/internal/launch/control"
	"aforesaid/rpc"
	"aforesaid/service"
	"aforesaid/transcript"
)

// Options say what Install or Uninstall is to do.
type Options struct {
	// The caller leaves out Home, CLI and Stub.
	agentconfig.Options
	DryRun bool
	// NoService is for Install, and Purge for Uninstall.
	NoService, Purge bool
	// OnBuild is called before Install compiles the programs.
	OnBuild func(checkout string)
	// Import is how Install waits for the history to be read.
	Import func(*rpc.Client) (rpc.StatusResult, error)
}

// Report is the result of Install.
type Report struct {
	DryRun bool   `json:"dry_run"`
	Home   string `json:"home"`
	CLI    string `json:"cli"`
	Stub   string `json:"stub"`
	// Copied are the programs that were written.
	Copied []string `json:"copied,omitempty"`
	// OnPath says whether a shell finds CLI by name.
	OnPath      bool          `json:"on_path"`
	Service     service.State `json:"service"`
	ServiceDiff string        `json:"service_diff,omitempty"`
	OnDemand    bool          `json:"on_demand"`
	NoService   bool          `json:"-"`
	// ToolsAsk is set if the user has yet to choose whether to allow the read-only tools.
	ToolsAsk bool              `json:"-"`
	Agents   []AgentReport     `json:"agents"`
	Status   *rpc.StatusResult `json:"status,omitempty"`
	Problems
}

// AgentReport is the part of a Report that is about one agent.
type AgentReport struct {
	Agent    string       `json:"agent"`
	Present  bool         `json:"present"`
	HasHooks bool         `json:"has_hooks"`
	Selected bool         `json:"selected"`
	Files    []FileReport `json:"files,omitempty"`
	// Skills are those that changed.
	Skills   []FileReport `json:"skills,omitempty"`
	Sessions int          `json:"sessions"`
	// Advice is what the user must still do.
	Advice string `json:"advice,omitempty"`
}

// ServiceOutOfReach reports whether a service is kept whose manager this shell cannot ask.
func (r *Report) ServiceOutOfReach() bool {
	return !r.NoService && r.Service.Installed && r.Service.Manager == ""
}

// Install returns an error only if nothing useful could be done. Later failures
// go in the report, beside what succeeded.
func Install(ctx context.Context, d control.Daemon, opts Options) (*Report, error) {
	p, err := locatePrograms()
	if err != nil {
		return nil, err
	}
	opts.Home, opts.CLI, opts.Stub = d.Home, p.cli, p.stub
	r := &Report{DryRun: opts.DryRun, NoService: opts.NoService, Home: d.Home.String(), CLI: p.cli, Stub: p.stub, OnPath: onPath(filepath.Dir(p.cli))}
	if opts.DryRun {
		r.Copied = p.pending()
		r.changeAgents(opts)
		r.previewService(d)
		return r, nil
	}
	unlock, err := lock(ctx, d.Home)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if p.checkout != "" {
		opts.OnBuild(p.checkout)
	}
	if r.Copied, err = p.copy(ctx, d.Home); err != nil {
		return nil, err
	}
	record, _ := ReadRecord(d.Home)
	record.NoService, record.NoMCP = opts.NoService, opts.NoServer
	record.ToolsChosen = record.ToolsChosen || opts.AllowTools != nil
	if err := errors.Join(record.save(d.Home), saveRoots(d.Home)); err != nil {
		return nil, err
	}
	r.changeAgents(opts)
	r.ToolsAsk = ShouldOfferTools(opts)
	err = r.startDaemon(ctx, d)
	if err == nil {
		err = d.Use(ctx, func(client *rpc.Client) error { return r.importHistory(ctx, client, opts) })
	}
	r.addError(err)
	return r, nil
}

// changeAgents edits the agents' settings, unless this is a dry run.
func (r *Report) changeAgents(opts Options) {
	changes := agentconfig.Install(opts.Options)
	for _, a := range agent.Installable() {
		report := AgentReport{Agent: a.Name, Present: agentconfig.Present(a), HasHooks: a.HasHooks(), Selected: opts.Selects(a.Name)}
		for _, change := range changes {
			if change.Agent.Name != a.Name {
				continue
			}
			file := makeChange(change, r.DryRun, &r.Problems)
			report.Files = append(report.Files, file)
			report.Skills = append(report.Skills, changeSkill(change, opts, &r.Problems)...)
			if file.Hooks && file.Outcome == Added || file.OtherHome == "" && change.AwaitsTrust() {
				report.Advice = a.Hooks.Advice
			}
		}
		r.Agents = append(r.Agents, report)
	}
}

// startDaemon runs it as a service or, failing that, on demand.
func (r *Report) startDaemon(ctx context.Context, d control.Daemon) (err error) {
	hadService := d.ServiceState().Installed
	if !r.NoService {
		if r.Service, err = d.RunAsService(ctx, r.CLI); err == nil {
			return nil
		}
		if !errors.Is(err, service.ErrNoManager) {
			r.addError(err)
		}
	}
	// An earlier service is kept: it may work well, out of this shell's reach.
	if r.NoService || !hadService {
		r.addError(service.Uninstall(d.Spec()))
	}
	if r.ServiceOutOfReach() && d.ServiceRuns(ctx, r.CLI) {
		return nil
	}
	r.OnDemand = true
	return d.RunOnDemand(ctx, r.CLI)
}

func (r *Report) previewService(d control.Daemon) {
	r.Service = d.ServiceState()
	r.OnDemand = r.NoService || r.Service.Manager == ""
	old, readErr := os.ReadFile(r.Service.Definition)
	if r.NoService {
		r.ServiceDiff = unifiedDiff(r.Service.Definition, old, nil, false, true)
	} else if !r.OnDemand {
		path, text, err := service.Definition(service.Spec{Executable: r.CLI, Home: r.Home})
		r.addError(err)
		r.ServiceDiff = unifiedDiff(path, old, []byte(text), readErr != nil, false)
	}
}

func (r *Report) importHistory(ctx context.Context, client *rpc.Client, opts Options) error {
	status, err := opts.Import(client)
	if err != nil {
		return err
	}
	r.Status = &status
	list, err := control.Call(ctx, client, rpc.SessionList, rpc.SessionListParams{Brief: true})
	for i := range r.Agents {
		for _, session := range list.Sessions {
			if session.Agent == r.Agents[i].Agent {
				r.Agents[i].Sessions++
			}
		}
	}
	return err
}

// Service is Install without the agents and the history. If state has no
// manager, the daemon runs on demand. Programs may be copied despite an error.
func Service(ctx context.Context, d control.Daemon) (copied []string, state service.State, err error) {
	p, err := locatePrograms()
	if err != nil {
		return nil, state, err
	}
	unlock, err := lock(ctx, d.Home)
	if err != nil {
		return nil, state, err
	}
	defer unlock()
	if copied, err = p.copy(ctx, d.Home); err != nil {
		return copied, state, err
	}
	state, err = d.RunAsService(ctx, p.cli)
	if errors.Is(err, service.ErrNoManager) && state.Installed {
		err = fmt.Errorf("%s exists, but this shell reaches no service manager; run this in a login session, or run '%s' first to do without one",
			state.Definition, d.Command("service uninstall"))
	} else if errors.Is(err, service.ErrNoManager) {
		err = d.RunOnDemand(ctx, p.cli)
	}
	return copied, state, err
}

// saveRoots tells the daemon where this shell's agents keep their transcripts.
func saveRoots(home paths.Home) error {
	user, _ := os.UserHomeDir()
	var roots []config.Root
	for _, root := range transcript.Roots(user, os.Getenv) {
		dir, err := filepath.Abs(root.Dir)
		if err != nil {
			return err
		}
		roots = append(roots, config.Root{Agent: root.Agent, Dir: dir})
	}
	return config.SaveRoots(home, roots)
}

// lock creates the home, and waits until no other install or uninstall is at work in it.
func lock(ctx context.Context, home paths.Home) (unlock func(), err error) {
	const timeout = 5 * time.Minute // the other may be compiling
	if err := disk.PrivateDir(home.String()); err != nil {
		return nil, fmt.Errorf("prepare the home folder: %w", err)
	}
	unlock, err = disk.AwaitLock(ctx, home.Path(paths.InstallLock), timeout)
	if errors.Is(err, disk.ErrLocked) {
		err = errors.New("another install or uninstall is still running; try again when it has finished")
	}
	return unlock, err
}
