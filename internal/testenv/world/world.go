// Package world runs the real programs as a throw-away user: with a home folder
// of their own and none of the caller's environment. Tests begin with For;
// the rest needs no testing.T, so that benchmarks can use it too.
package world

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// Patience bounds every wait. It only has to tell slow from stuck.
const Patience = 90 * time.Second

// World is one user's machine.
type World struct {
	Binaries
	// UserHome is $HOME, and Home is aforesaid's folder in it.
	UserHome, Home string
	// Dir is where commands run.
	Dir string
	// Env is the whole environment of every command.
	Env []string

	daemon *Process
}

// New makes a world in an existing, empty folder. Close it before removing that.
func New(bin Binaries, dir string) (*World, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	w := &World{Binaries: bin, UserHome: dir, Home: filepath.Join(dir, ".aforesaid"), Dir: dir}
	w.Env = []string{
		"HOME=" + dir,
		"USERPROFILE=" + dir,
		"SYSTEMROOT=" + os.Getenv("SYSTEMROOT"),
		"PATH=" + filepath.Dir(bin.CLI),
		"TZ=UTC",
		"GORACE=atexit_sleep_ms=0 log_path='" + filepath.Join(dir, "race") + "'",
	}
	if runtime.GOOS == "windows" {
		w.Env = append(w.Env, "LOCALAPPDATA="+filepath.Join(dir, "AppData", "Local"), "TEMP="+os.TempDir(), "PATHEXT="+os.Getenv("PATHEXT"))
	}
	return w, nil
}

// Close stops the daemon, and fails if any program crashed in the background
// or had a data race.
func (w *World) Close() error {
	err := w.Stop()
	reports, _ := filepath.Glob(filepath.Join(w.UserHome, "race.*"))
	for _, path := range reports {
		report, _ := os.ReadFile(path)
		err = errors.Join(err, errors.New(string(report)))
	}
	if logs := w.Logs(); strings.Contains(logs, "\ngoroutine ") {
		err = errors.Join(err, fmt.Errorf("the daemon panicked:\n%s", logs))
	}
	return err
}

// Result is how a program ended.
type Result struct {
	Stdout, Stderr string
	// Code is -1 if the program could not start or was killed.
	Code    int
	Elapsed time.Duration
}

func (r Result) String() string {
	return fmt.Sprintf("exit %d after %v\nstdout: %s\nstderr: %s", r.Code, r.Elapsed, r.Stdout, r.Stderr)
}

// Process is a program that has been started.
type Process struct {
	cmd    *exec.Cmd
	done   chan struct{}
	result Result // set before done is closed
}

// Wait waits for the program to end and its output to close.
func (p *Process) Wait() Result {
	<-p.done
	return p.result
}

// Exited reports whether Wait would return at once.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Signal sends the program a signal.
func (p *Process) Signal(signal os.Signal) error {
	if p.cmd.Process == nil {
		return os.ErrProcessDone
	}
	return p.cmd.Process.Signal(signal)
}

// Spawn starts the CLI and does not wait for it.
func (w *World) Spawn(args ...string) *Process {
	return w.spawn(w.CLI, nil, args)
}

// Run runs the CLI.
func (w *World) Run(args ...string) Result {
	return finish(w.Spawn(args...))
}

// RunHook gives the stub one payload.
func (w *World) RunHook(agent string, payload map[string]any, flags ...string) Result {
	input, err := json.Marshal(payload)
	if err != nil {
		return Result{Code: -1, Stderr: err.Error()}
	}
	return finish(w.spawn(w.Hook, input, append([]string{"--agent", agent}, flags...)))
}

func finish(p *Process) Result {
	stuck := time.AfterFunc(Patience, func() { _ = p.Signal(os.Kill) })
	defer stuck.Stop()
	return p.Wait()
}

func (w *World) spawn(program string, input []byte, args []string) *Process {
	var stdout, stderr strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = w.Dir, w.Env, Patience
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(input), &stdout, &stderr
	p := &Process{cmd: cmd, done: make(chan struct{})}
	began := time.Now()
	err := cmd.Start()
	go func() {
		defer close(p.done)
		if err == nil {
			err = cmd.Wait()
		}
		p.result = Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode(), Elapsed: time.Since(began)}
		if err != nil && !errors.As(err, new(*exec.ExitError)) {
			p.result.Code, p.result.Stderr = -1, p.result.Stderr+err.Error()
		}
	}()
	return p
}

// Configure replaces config.toml.
func (w *World) Configure(toml string) error {
	return WriteFile(filepath.Join(w.Home, "config.toml"), []byte(toml))
}

// WriteFile writes a private file, and makes its folder if need be.
func WriteFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

// FilesContaining lists the files in Home that hold text anywhere, in any case.
func (w *World) FilesContaining(text string) (paths []string, err error) {
	err = filepath.WalkDir(w.Home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var data []byte
			if data, err = os.ReadFile(path); bytes.Contains(bytes.ToLower(data), []byte(strings.ToLower(text))) {
				paths = append(paths, path)
			}
		}
		if os.IsNotExist(err) && path != w.Home {
			return nil // a running daemon replaces its index files
		}
		return err
	})
	return paths, err
}

// Logs returns all that the daemon has logged.
func (w *World) Logs() string {
	var all []byte
	paths, _ := filepath.Glob(filepath.Join(w.Home, "logs", "*.log"))
	for _, path := range paths {
		data, _ := os.ReadFile(path)
		all = append(all, data...)
	}
	return string(all)
}

// Eventually polls until ok holds, and reports whether it did within Patience.
func Eventually(ok func() bool) bool {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	for pause := 2 * time.Millisecond; !ok(); pause = min(2*pause, 100*time.Millisecond) {
		if ctx.Err() != nil {
			return false
		}
		time.Sleep(pause)
	}
	return true
}
