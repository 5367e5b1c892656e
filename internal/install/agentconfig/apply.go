package agentconfig

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/worker"
	"aforesaid/internal/install/jsonedit"
)

// Apply backs the file up and makes the change. It sets Err if that fails, and
// returns the backup's path if there was anything to back up.
func (c *Change) Apply() (backup string) {
	if c.onDisk == nil {
		return ""
	}
	isStateFile := c.Agent.Servers.InStateFile && filepath.Base(c.File) == c.Agent.Servers.UserFile
	if isStateFile && (c.Changed() || c.Err != nil) && takeAgentLock(c.File+".lock") {
		defer func() { _ = os.Remove(c.File + ".lock") }()
	}
	// A running agent may save its settings at any moment.
	const attempts = 5
	for range attempts {
		if errors.Is(c.onDisk.Unchanged(), jsonedit.ErrChanged) {
			fresh, file := open(c.home, c.oldRecord)
			fresh.Removes = c.Removes
			fresh.runPlan(file, c.plan)
			*c = *fresh
		}
		backup = c.applyOnce()
		if c.onDisk == nil || !errors.Is(c.Err, jsonedit.ErrChanged) {
			break
		}
	}
	return backup
}

// takeAgentLock takes the lock under which an agent rewrites its state file: a
// folder beside it. Without the lock, a write still fails if the file has changed.
func takeAgentLock(path string) (taken bool) {
	const abandonedAfter = 10 * time.Second // as Claude Code judges it
	ctx, cancel := context.WithTimeout(context.Background(), abandonedAfter)
	defer cancel()
	_ = worker.Poll(ctx, 10*time.Millisecond, func() bool {
		err := os.Mkdir(path, 0o700)
		taken = err == nil
		info, statErr := os.Stat(path)
		return !errors.Is(err, fs.ErrExist) || statErr == nil && time.Since(info.ModTime()) > abandonedAfter
	})
	return taken
}

func (c *Change) applyOnce() (backup string) {
	if c.Changed() && !c.Creates {
		backup, c.Err = c.record.backUp(c.home, c.Before)
	}
	switch {
	case c.Err != nil:
	case c.Removes:
		c.Err = c.applyUninstall()
	case c.Changed() || c.record.Written == "" && c.OtherHome == "":
		c.Err = c.applyInstall()
	}
	return backup
}

func (c *Change) applyInstall() error {
	r := c.record
	if c.original != nil {
		if _, err := r.backUp(c.home, c.original); err != nil {
			return err
		}
		r.Original = r.backupName(c.original)
	}
	// The record comes first, so that no crash leaves a hook that we do not know of.
	r.Written = digest(c.After)
	if err := saveRecord(c.home, r); err != nil || !c.Changed() {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(c.onDisk.Target), 0o700); err != nil {
		return fmt.Errorf("%s: %w", c.File, err)
	}
	return c.onDisk.Write(c.After)
}

func (c *Change) applyUninstall() (err error) {
	if c.Deletes {
		err = c.onDisk.Remove()
	} else if c.Changed() {
		err = c.onDisk.Write(c.After)
	}
	if err != nil {
		return err
	}
	for _, dir := range c.record.Dirs {
		disk.RemoveEmptyDir(dir)
	}
	return saveRecord(c.home, record{File: c.File})
}
