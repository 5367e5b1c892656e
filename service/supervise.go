package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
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
	lock := supervisorLock(spec.Home)
	if err := errors.Join(disk.PrivateDir(spec.Home), disk.PrivateDir(filepath.Dir(lock))); err != nil {
		return err
	}
	// Status holds the lock for an instant when it looks.
	unlock, err := disk.Lock(lock)
	for try := 0; errors.Is(err, disk.ErrLocked) && try < 10; try++ {
		time.Sleep(20 * time.Millisecond)
		unlock, err = disk.Lock(lock)
	}
	if err != nil {
		return fmt.Errorf("become the only supervisor of %s: %w", spec.Home, err)
	}
	defer unlock()

	for ctx.Err() == nil {
		cmd := exec.CommandContext(ctx, spec.Executable, unit{Spec: spec}.arguments()...)
		// Windows has no such signal, but there the daemon shares our console
		// and is told when that closes. WaitDelay kills one that lingers.
		cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
		cmd.WaitDelay = queryLimit
		if err := cmd.Run(); ctx.Err() == nil && !errors.As(err, new(*exec.ExitError)) {
			return err
		}
		select {
		case <-ctx.Done():
		case <-time.After(restartDelay):
		}
	}
	return nil
}
