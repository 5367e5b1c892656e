package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/base/worker"
)

const restartDelay = 2 * time.Second

func supervisorLock(home string) string { return paths.Home(home).Path(paths.SupervisorLock) }

// Supervise runs the daemon, and runs it again whenever it fails, until it
// exits cleanly or ctx ends. The Windows task needs this, because Task
// Scheduler waits at least a minute before it restarts anything.
func Supervise(ctx context.Context, spec Spec) error {
	if err := errors.Join(checkPath("program", spec.Executable), checkPath("home", spec.Home)); err != nil {
		return err
	}
	if err := disk.PrivateDir(spec.Home); err != nil {
		return err
	}
	// Status holds the lock for an instant when it looks.
	unlock, err := disk.AwaitLock(ctx, supervisorLock(spec.Home), 200*time.Millisecond)
	if err != nil {
		return fmt.Errorf("become the only supervisor of %s: %w", spec.Home, err)
	}
	defer unlock()

	for ctx.Err() == nil {
		cmd := exec.CommandContext(ctx, spec.Executable, unit{Spec: spec}.arguments()...)
		// Windows has no such signal, but there the daemon shares our console
		// and is told when that closes. WaitDelay kills one that does not exit.
		cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
		cmd.WaitDelay = queryTimeout
		if err := cmd.Run(); ctx.Err() == nil && !errors.As(err, new(*exec.ExitError)) {
			return err
		}
		_ = worker.Sleep(ctx, restartDelay) // the loop checks ctx
	}
	return nil
}
