package service

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	kardianos "github.com/kardianos/service"

	"aforesaid/internal/base/disk"
)

type systemd struct{}

const unitFile = `# Written by 'aforesaid service install'. Make changes with 'systemctl --user edit %s'.
[Unit]
Description=%s
# Never give up after repeated crashes.
StartLimitIntervalSec=0

[Service]
ExecStart=%s
Restart=on-failure
RestartSec=2
# These mean that the program is gone or cannot be run.
RestartPreventExitStatus=126 127 203
TimeoutStopSec=30

[Install]
WantedBy=default.target
`

// viaShell starts a program whose path systemd refuses as a command: one with
// a quote or a backslash. The shell is replaced, so signals reach the daemon.
const viaShell = `/bin/sh -c 'exec "$$0" "$$@"' `

var (
	unitEscape   = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `%`, `%%`, `$`, `$$`)
	unitUnescape = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `%%`, `%`, `$$`, `$`)
	unitProgram  = regexp.MustCompile(`(?m)^ExecStart=(?:` + regexp.QuoteMeta(viaShell) + `)?(?:"((?:[^"\\]|\\.)*)"|(\S+))`)
)

func (systemd) name() string { return "systemd" }

func (systemd) path(u unit) string {
	return filepath.Join(u.userHome, ".config", "systemd", "user", u.name+".service")
}

func (systemd) render(u unit) (string, error) {
	words := append([]string{u.Executable}, u.arguments()...)
	for i, word := range words {
		if strings.Contains(word, "/") {
			words[i] = `"` + unitEscape.Replace(word) + `"`
		}
	}
	command := strings.Join(words, " ")
	// A dollar sign is not unescaped in the command's own path.
	if strings.ContainsAny(u.Executable, `'"\$`) {
		command = viaShell + command
	}
	return fmt.Sprintf(unitFile, u.name, description, command), nil
}

func (systemd) executable(text string) string {
	return unitUnescape.Replace(captured(unitProgram, text))
}

func (systemd) available(u unit) bool {
	if !disk.Exists("/run/systemd/system") {
		return false
	}
	environment, err := run(queryTimeout, "systemctl", "--user", "show-environment")
	return err == nil && disk.Same(managerHome(environment), u.userHome)
}

// managerHome finds HOME in what show-environment printed, where a value with
// special characters is written $'like\'this'.
func managerHome(environment string) string {
	for line := range strings.Lines(environment) {
		value, ok := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "HOME=")
		if !ok {
			continue
		}
		if quoted, ok := strings.CutPrefix(value, "$'"); ok {
			return strings.NewReplacer(`\\`, `\`, `\'`, `'`).Replace(strings.TrimSuffix(quoted, "'"))
		}
		return value
	}
	return ""
}

// running does not ask the library, which counts the wait after a crash.
func (systemd) running(u unit) (bool, error) {
	pid, err := run(queryTimeout, "systemctl", "--user", "show", "--property=MainPID", u.name+".service")
	return err == nil && strings.TrimSpace(pid) != "MainPID=0", err
}

func (s systemd) register(u unit, text string) error {
	if !disk.Exists(s.path(u)) {
		// Where the file was written, the steps below repair or explain a failure.
		if err := callLibrary(u, text, kardianos.Service.Install); err == nil || !disk.Exists(s.path(u)) {
			return err
		}
	}
	if err := disk.Update(s.path(u), []byte(text), definitionMode); err != nil {
		return err
	}
	// By path, since a manager with its own XDG_CONFIG_HOME looks elsewhere.
	// Enabling also reloads.
	return systemctl("enable", s.path(u))
}

func (s systemd) unregister(u unit, reachable bool) error {
	path := s.path(u)
	tellManager := reachable && disk.Exists(path)
	if tellManager {
		if err := s.stop(u); err != nil {
			return err
		}
		_ = systemctl("reset-failed", u.name+".service") // refused unless it had failed
	}
	wants := filepath.Join(filepath.Dir(path), "default.target.wants", filepath.Base(path))
	if err := remove(wants, u.userHome); err != nil {
		return err
	}
	if tellManager {
		_ = systemctl("disable", u.name+".service") // for links that are kept elsewhere
	}
	if err := remove(path, u.userHome); err != nil {
		return err
	}
	if tellManager {
		return systemctl("daemon-reload")
	}
	return nil
}

func (systemd) start(u unit) error { return systemctl("start", u.name+".service") }

func (s systemd) stop(u unit) error {
	err := systemctl("stop", u.name+".service")
	// A unit that the manager never loaded cannot be stopped, and need not be.
	if running, queryErr := s.running(u); err != nil && queryErr == nil && !running {
		return nil
	}
	return err
}

// systemctl is used where the library would drop the reason for a failure.
func systemctl(args ...string) error {
	_, err := run(changeTimeout, "systemctl", append([]string{"--user"}, args...)...)
	return err
}
