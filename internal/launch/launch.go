// Package launch starts the daemon in the background, so that it holds nothing
// of its caller's: no terminal, pipe or working directory.
package launch

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"aforesaid/internal/agent"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/base/worker"
)

const (
	// maxLog is the size at which the next start empties the log.
	maxLog = 1 << 20
	// maxReason bounds what Reason quotes; a crash names its cause first.
	maxReason = 2000
)

// Process is a daemon that this process started.
type Process struct {
	log    string
	offset int64
	done   chan struct{}
	state  string // set before done is closed
}

// Log returns the file that takes a background daemon's standard error.
func Log(home string) string {
	return paths.Home(home).Path(paths.StderrLog)
}

// Start runs "exe serve --home home" and returns without waiting for it to
// listen. Both paths must be absolute.
func Start(exe, home string) (*Process, error) {
	log, offset, err := OpenLog(home)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	cmd := exec.Command(exe, "serve", "--home", home)
	cmd.Dir = filepath.VolumeName(exe) + string(filepath.Separator)
	cmd.Env = environment(os.Environ())
	cmd.Stderr = log
	Detach(cmd)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{log: log.Name(), offset: offset, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		p.state = "exit status 0"
		if err := cmd.Wait(); err != nil {
			p.state = err.Error()
		}
	}()
	return p, nil
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool { return worker.IsClosed(p.done) }

// Reason waits for the process to end, and returns what has been written to
// the log since it started, or else its exit status.
func (p *Process) Reason() string {
	<-p.done
	log, err := os.Open(p.log)
	if err != nil {
		return p.state
	}
	defer log.Close()
	output, _ := io.ReadAll(io.NewSectionReader(log, p.offset, maxReason))
	if reason := strings.TrimSpace(string(output)); reason != "" {
		return reason
	}
	return p.state
}

// OpenLog opens Log for appending, since daemons that start together share it,
// and returns where the new output will begin.
func OpenLog(home string) (*os.File, int64, error) {
	path := Log(home)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, 0, fmt.Errorf("create the log folder: %w", err)
	}
	var size int64
	if info, err := os.Stat(path); err == nil {
		size = info.Size()
	}
	if size > maxLog && os.Truncate(path, 0) == nil {
		size = 0
	}
	log, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	return log, size, err
}

// environment adapts the caller's variables to a process that outlives the
// command and runs in another directory.
func environment(caller []string) []string {
	env := make([]string, 0, len(caller))
	for _, pair := range caller {
		name, value, _ := strings.Cut(pair, "=")
		name = strings.ToUpper(name)
		switch {
		case strings.HasPrefix(name, "AFORESAID_SAVE_"), strings.HasPrefix(name, "AFORESAID_AUTO_RECALL"), name == "AFORESAID_SHOW_RECALL", name == "AFORESAID_FAILURE_RECALL":
			// Each hook call brings its own. Inherited, they would override
			// config.toml for every agent until the daemon stops.
			continue
		case slices.Contains(agent.FolderVars(), name):
			if abs, err := filepath.Abs(value); err == nil && value != "" && !paths.HasTilde(value) {
				pair = name + "=" + abs
			}
		}
		env = append(env, pair)
	}
	return env
}
