package install

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/cli/term"
	"aforesaid/internal/install/agentconfig"
	"aforesaid/internal/launch/control"
	"aforesaid/internal/text/plain"
	"aforesaid/service"
)

// UninstallReport is the result of Uninstall.
type UninstallReport struct {
	DryRun bool         `json:"dry_run"`
	Home   string       `json:"home"`
	Files  []FileReport `json:"files"`
	Skills []FileReport `json:"skills,omitempty"`
	// Service is the definition that was removed, and Programs the copies.
	Service  string   `json:"service,omitempty"`
	Stopped  bool     `json:"stopped"`
	Programs []string `json:"programs,omitempty"`
	Purged   bool     `json:"purged"`
	// Notes say what is left, and why.
	Notes []string `json:"notes,omitempty"`
	Problems
}

func (r *UninstallReport) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// OnlyAgents reports whether Uninstall is limited to some agents' settings.
func (o Options) OnlyAgents() bool { return len(o.Agents) > 0 || o.Project != "" }

// Uninstall returns an error only if it could not begin. Later failures go in the report.
func Uninstall(ctx context.Context, d control.Daemon, opts Options) (_ *UninstallReport, err error) {
	unlock := func() {}
	if _, installed := ReadRecord(d.Home); installed && !opts.DryRun {
		if unlock, err = lock(ctx, d.Home); err != nil {
			return nil, err
		}
	}
	opts.Home = d.Home
	r := &UninstallReport{DryRun: opts.DryRun, Home: d.Home.String(), Files: []FileReport{}}
	for _, change := range agentconfig.Uninstall(opts.Options) {
		r.Skills = append(r.Skills, changeSkill(change, opts, &r.Problems)...) // first, so that the agent's folder can go too
		if file := makeChange(change, r.DryRun, &r.Problems); file.Outcome != Unchanged {
			r.Files = append(r.Files, file)
		}
		if change.OtherHome != "" {
			r.note("%s keeps entries for another home; to remove them, add --home %s", term.Path(change.File), plain.Line(change.OtherHome))
		}
	}
	if !opts.OnlyAgents() {
		r.removeDaemon(ctx, d)
		r.addError(r.removePrograms(d.Home))
	}
	unlock() // a purge deletes the lock's file
	// A failed step is retried with the records and backups that a purge would delete.
	if opts.Purge && len(r.Errors) == 0 {
		r.purge(d.Home)
	}
	if disk.Exists(d.Home.Path(paths.Database)) && !r.Purged && !opts.OnlyAgents() {
		toDelete := "uninstall --purge deletes it"
		if len(r.Programs) > 0 {
			toDelete = "to erase it, delete that folder, after saving any files of your own from it"
		}
		r.note("Your memory is kept in %s. Installing again picks it up; %s.", term.Path(r.Home), toDelete)
	}
	return r, nil
}

// removeDaemon takes away what starts the daemon before it stops it.
func (r *UninstallReport) removeDaemon(ctx context.Context, d control.Daemon) {
	if state := d.ServiceState(); state.Installed {
		r.Service = state.Definition
	}
	if r.DryRun {
		r.Stopped = d.Running()
		return
	}
	r.addError(d.DisableOnDemand())
	pid, err := d.Stop(ctx)
	r.Stopped = pid != 0
	r.addError(err)
	if err := service.Uninstall(d.Spec()); err != nil {
		r.Service = ""
		r.addError(err)
	}
}

// removePrograms deletes the record, and the copies unless another home runs them.
func (r *UninstallReport) removePrograms(home paths.Home) error {
	record, installed := ReadRecord(home)
	if !installed {
		return nil
	}
	other := record.sharedWith(home)
	if other != "" {
		r.note("The programs stay, because %s uses them too.", term.Path(other.String()))
	} else if r.DryRun {
		r.Programs = record.removable()
	}
	if r.DryRun || len(r.Errors) > 0 { // the programs are needed to try again
		return nil
	}
	var err error
	if other != "" {
		err = record.handOver(other)
	} else {
		err = r.deleteCopies(record)
	}
	if err != nil {
		return err
	}
	return os.Remove(home.Path(paths.InstallRecord))
}

func (r *UninstallReport) deleteCopies(record Record) error {
	if err := disk.Remove(record.homesPath()); err != nil {
		return err
	}
	running, _ := os.Executable()
	for _, path := range record.removable() {
		if runtime.GOOS == "windows" {
			_ = os.Remove(path + replacedSuffix)
			if disk.Same(path, running) {
				r.note("Delete %s yourself: Windows does not let a program delete itself.", term.Path(path))
				continue
			}
		}
		if err := os.Remove(path); err != nil {
			return err
		}
		r.Programs = append(r.Programs, path)
	}
	for _, dir := range record.Dirs {
		disk.RemoveEmptyDir(dir)
	}
	return nil
}

// purge must follow the daemon's stop.
func (r *UninstallReport) purge(home paths.Home) {
	contents, err := ListHome(home)
	if err == nil && !r.DryRun {
		err = contents.remove(home)
	}
	r.addError(err)
	r.Purged = err == nil && len(contents.Ours) > 0
	if foreign := contents.Foreign; len(foreign) > 0 {
		const most = 5
		names := plain.Line(strings.Join(foreign[:min(most, len(foreign))], ", "))
		if len(foreign) > most {
			names += " and " + term.Number(len(foreign)-most) + " more"
		}
		r.note("These stay in %s, because they are not ours: %s", term.Path(r.Home), names)
	}
}
