// Package service registers the daemon with the user's own service manager: a
// systemd user unit, a launchd agent or a Windows logon task. It needs no root.
//
// The service starts at login and after a crash, but not after a clean exit.
// A manager that serves another home folder than the caller's counts as none,
// so a program that runs with a scratch HOME never changes the real services.
package service

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"unicode"
	"unicode/utf8"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
)

// ErrNoManager means that no service manager runs for this user, as in most
// containers and in WSL without systemd.
var ErrNoManager = errors.New("no service manager runs for this user")

var errNotInstalled = errors.New("the service is not installed; run 'aforesaid service install'")

// Spec names a service. Each home has its own.
type Spec struct {
	// Executable is the absolute path of the aforesaid program. Only Install,
	// Definition and Supervise need it.
	Executable string
	// Home is the absolute path of the daemon's data folder.
	Home string
}

// State is what is known of a service.
type State struct {
	// Manager is "systemd", "launchd" or "Task Scheduler", or empty if none runs.
	Manager string `json:"manager"`
	// Installed is true if the definition exists, with or without a manager.
	Installed bool `json:"installed"`
	// Running is true if the manager has a process for the service.
	Running bool `json:"running"`
	// Definition is the path of the file that defines the service, or would.
	Definition string `json:"definition"`
	// Executable is the program that the installed definition names.
	Executable string `json:"executable"`
}

// A manager is one system's way to run a unit.
type manager interface {
	name() string
	// path is where the definition belongs.
	path(u unit) string
	render(u unit) (string, error)
	// executable reads the program's path from a definition, or returns "".
	executable(text string) string

	// available reports whether the manager runs, and serves u.userHome.
	available(u unit) bool
	running(u unit) (bool, error)
	// register creates or replaces the definition, and enables it at login.
	register(u unit, text string) error
	// unregister stops the unit and removes its definition. It tells the manager
	// only if that is reachable.
	unregister(u unit, reachable bool) error
	start(u unit) error
	stop(u unit) error
}

// unit is a Spec that has been checked and named.
type unit struct {
	Spec
	name, userHome string
}

func resolve(spec Spec) (manager, unit, error) {
	if err := checkPath("home", spec.Home); err != nil {
		return nil, unit{}, err
	}
	spec.Home = filepath.Clean(spec.Home)
	u := unit{Spec: spec, name: "aforesaid"}
	userHome, err := os.UserHomeDir()
	if err != nil || !filepath.IsAbs(userHome) {
		return nil, u, ErrNoManager
	}
	u.userHome = filepath.Clean(userHome)
	if !disk.Same(u.Home, paths.ExpandTo(userHome, paths.DefaultHome)) {
		sum := sha256.Sum256([]byte(u.Home))
		u.name += fmt.Sprintf("-%x", sum[:4])
	}
	switch runtime.GOOS {
	case "linux":
		return systemd{}, u, nil
	case "darwin":
		return launchd{}, u, nil
	case "windows":
		return scheduler{}, u, nil
	}
	return nil, u, ErrNoManager
}

func checkPath(what, path string) error {
	if !filepath.IsAbs(path) {
		return fmt.Errorf("the service's %s must be an absolute path, not %q", what, path)
	}
	return nil
}

// define returns the text of u's definition.
func define(m manager, u unit) (string, error) {
	if err := checkPath("program", u.Executable); err != nil {
		return "", err
	}
	for _, path := range []string{u.Executable, u.Home} {
		if !utf8.ValidString(path) || strings.ContainsFunc(path, unicode.IsControl) {
			return "", fmt.Errorf("a service definition cannot hold the path %q; use one with printable characters only", path)
		}
	}
	return m.render(u)
}

// Definition returns the file that Install would write, and changes nothing.
// It does not ask whether the system's manager is running.
func Definition(spec Spec) (path, text string, err error) {
	m, u, err := resolve(spec)
	if err != nil {
		return "", "", err
	}
	text, err = define(m, u)
	return m.path(u), text, err
}

// Install registers the service to start at login, or updates its definition.
// It neither starts nor restarts it. If it fails, the files are as they were.
func Install(spec Spec) error {
	m, u, err := resolve(spec)
	if err != nil {
		return err
	}
	if !m.available(u) {
		return ErrNoManager
	}
	return install(m, u)
}

func install(m manager, u unit) error {
	text, err := define(m, u)
	if err != nil {
		return err
	}
	if _, err := os.Stat(u.Executable); err != nil {
		return fmt.Errorf("the service would have no program to run: %w", err)
	}
	path := m.path(u)
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is masked or is not a file; remove it and try again", path)
	}
	before, err := os.ReadFile(path)
	existed := err == nil
	if !existed && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err = m.register(u, text); err == nil {
		return nil
	}
	// The manager has just failed, so its part of the undoing may fail too.
	if existed {
		_ = m.register(u, disk.Text(before))
	} else if m.unregister(u, true) != nil {
		_ = m.unregister(u, false)
	}
	return fmt.Errorf("register the service with %s: %w", m.name(), err)
}

// Uninstall stops the service and removes it. It also works when the manager
// is not running, and does nothing if the service is not installed.
func Uninstall(spec Spec) error {
	m, u, err := resolve(spec)
	if errors.Is(err, ErrNoManager) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := m.unregister(u, m.available(u)); err != nil {
		return fmt.Errorf("remove the service from %s: %w", m.name(), err)
	}
	return nil
}

// Start has the manager run the service, if it is not running. It does not
// wait for the daemon to listen.
func Start(spec Spec) error { return control(spec, "start", manager.start) }

// Stop ends the service until the next Start or login.
func Stop(spec Spec) error { return control(spec, "stop", manager.stop) }

// Restart stops the service if it is running, and starts it as now defined.
func Restart(spec Spec) error { return control(spec, "restart", manager.stop, manager.start) }

func control(spec Spec, verb string, steps ...func(manager, unit) error) error {
	m, u, err := resolve(spec)
	if err != nil {
		return err
	}
	if !m.available(u) {
		return ErrNoManager
	}
	if !disk.Exists(m.path(u)) {
		return errNotInstalled
	}
	for _, step := range steps {
		if err := step(m, u); err != nil {
			return fmt.Errorf("%s the service through %s: %w", verb, m.name(), err)
		}
	}
	return nil
}

// Status describes the service. Having no manager is not an error.
func Status(spec Spec) (State, error) {
	m, u, err := resolve(spec)
	if errors.Is(err, ErrNoManager) {
		return State{}, nil
	}
	if err != nil {
		return State{}, err
	}
	state := State{Definition: m.path(u)}
	if m.available(u) {
		state.Manager = m.name()
	}
	if !disk.Exists(state.Definition) {
		return state, nil
	}
	state.Installed = true
	raw, err := os.ReadFile(state.Definition)
	if err != nil {
		return state, fmt.Errorf("read the service's definition: %w", err)
	}
	state.Executable = m.executable(disk.Text(raw))
	if state.Manager != "" {
		state.Running, err = m.running(u)
	}
	return state, err
}
