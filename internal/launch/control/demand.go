package control

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/launch"
)

// RunOnDemand leaves the daemon running on exe, with hooks to start it again.
// One that already runs exe is not disturbed.
func (d Daemon) RunOnDemand(ctx context.Context, exe string) error {
	// This comes before the stop, so that a hook in between starts the new program.
	if err := d.enableOnDemand(exe); err != nil {
		return err
	}
	// The same build may be running from a download that is about to be deleted.
	if status := d.Status(ctx); status.Build == launch.Build(exe) && disk.Same(status.Executable, exe) {
		return nil
	}
	if _, err := d.Stop(ctx); err != nil {
		return err
	}
	client, err := d.startDetached(ctx, exe)
	if err == nil {
		_ = client.Close()
	}
	return err
}

// suspendedFile holds the on-demand program while the user wants the daemon stopped.
func (d Daemon) suspendedFile() string { return d.Home.Path(paths.OnDemandStopped) }

// OnDemand returns the program that hooks start, now or after the next start, or "".
func (d Daemon) OnDemand() string {
	suspended, _ := os.ReadFile(d.suspendedFile())
	return cmp.Or(launch.OnDemand(d.Home.String()), string(suspended))
}

// SuspendOnDemand keeps hooks from starting the daemon until a command has done so.
func (d Daemon) SuspendOnDemand() error {
	exe := launch.OnDemand(d.Home.String())
	if exe == "" {
		return nil
	}
	if err := disk.WriteFile(d.suspendedFile(), []byte(exe), 0o600); err != nil {
		return err
	}
	return launch.DisableOnDemand(d.Home.String())
}

// DisableOnDemand keeps hooks from starting the daemon for good.
func (d Daemon) DisableOnDemand() error {
	return errors.Join(disk.Remove(d.suspendedFile()), launch.DisableOnDemand(d.Home.String()))
}

func (d Daemon) resumeOnDemand() error {
	if exe := d.OnDemand(); filepath.IsAbs(exe) {
		return d.enableOnDemand(exe)
	}
	return disk.Remove(d.suspendedFile())
}

func (d Daemon) enableOnDemand(exe string) error {
	if err := launch.EnableOnDemand(d.Home.String(), exe); err != nil {
		return err
	}
	return disk.Remove(d.suspendedFile())
}
