package install

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/config"
	"aforesaid/transcript"
)

// Record is what installs have done, apart from wiring agents.
type Record struct {
	// CLI and Stub are the paths that the service and the hooks were given.
	CLI  string `json:"cli"`
	Stub string `json:"stub"`
	// NoService is set if the user chose to do without the service manager.
	NoService bool `json:"no_service,omitempty"`
	// NoMCP is set if they chose to do without the MCP server.
	NoMCP bool `json:"no_mcp,omitempty"`
	// Copies maps the programs that we copied to their digests.
	Copies map[string]string `json:"copies,omitempty"`
	// Dirs are the folders made for them, deepest first.
	Dirs []string `json:"dirs,omitempty"`
}

// Installed returns a home's record, and whether it has one.
func Installed(home paths.Home) (r Record, found bool) {
	data, err := os.ReadFile(home.Path(paths.InstallRecord))
	if found = err == nil && json.Unmarshal([]byte(disk.Text(data)), &r) == nil && r.CLI != ""; !found {
		r = Record{}
	}
	if r.Copies == nil {
		r.Copies = map[string]string{}
	}
	return r, found
}

// Save writes the record if it differs from the one on disk.
func (r Record) Save(home paths.Home) error {
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	data = append(data, '\n')
	if old, _ := os.ReadFile(home.Path(paths.InstallRecord)); bytes.Equal(old, data) {
		return nil
	}
	return disk.WriteFile(home.Path(paths.InstallRecord), data, 0o600)
}

// Removable lists the copies that nobody has replaced since.
func (r Record) Removable() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.Copies)), func(path string) bool {
		return isLink(path) || digest(path) != r.Copies[path]
	})
}

// RemovePrograms deletes the record, and the copies unless another home runs
// them. It returns what it deleted, and what the user must: Windows cannot
// delete a running program.
func RemovePrograms(home paths.Home) (removed, inUse []string, err error) {
	r, found := Installed(home)
	if !found {
		return nil, nil, nil
	}
	if heir := r.SharedWith(home); heir != "" {
		if err := r.bequeath(heir); err != nil {
			return nil, nil, err
		}
		return nil, nil, os.Remove(home.Path(paths.InstallRecord))
	}
	if err := r.forgetHomes(); err != nil {
		return nil, nil, err
	}
	running, _ := os.Executable()
	for _, path := range r.Removable() {
		if runtime.GOOS == "windows" {
			if _ = os.Remove(path + retiredSuffix); sameFile(path, running) {
				inUse = append(inUse, path)
				continue
			}
		}
		if err := os.Remove(path); err != nil {
			return removed, inUse, err
		}
		removed = append(removed, path)
	}
	for _, dir := range r.Dirs {
		removeIfEmpty(dir)
	}
	return removed, inUse, os.Remove(home.Path(paths.InstallRecord))
}

func removeIfEmpty(dir string) {
	if info, err := os.Lstat(dir); err == nil && info.IsDir() {
		_ = os.Remove(dir)
	}
}

// SaveRoots tells the daemon where this shell's agents keep their transcripts.
func SaveRoots(home paths.Home) error {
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

// Lock creates the home, and waits until no other install or uninstall is at work in it.
func Lock(ctx context.Context, home paths.Home) (unlock func(), err error) {
	for _, dir := range []string{home.String(), home.Path(paths.Run)} {
		if err := disk.PrivateDir(dir); err != nil {
			return nil, fmt.Errorf("prepare the home folder: %w", err)
		}
	}
	for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		if unlock, err = disk.Lock(home.Path(paths.InstallLock)); !errors.Is(err, disk.ErrLocked) {
			return unlock, err
		}
	}
	return nil, errors.New("another install or uninstall is still running; try again when it has finished")
}
