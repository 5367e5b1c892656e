package service

import (
	"errors"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"aforesaid/internal/base/disk"
)

// launchd is driven directly. The library would use "load" and "unload", which
// guess the domain from the caller's session.
type launchd struct{}

// Prompts wait for the daemon, and launchd throttles every job that is not Interactive.
const plistFile = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
	<key>Label</key>
	<string>%s</string>
	<key>ProgramArguments</key>
	<array>
%s	</array>
	<key>RunAtLoad</key>
	<true/>
	<key>KeepAlive</key>
	<dict>
		<key>SuccessfulExit</key>
		<false/>
	</dict>
	<key>ProcessType</key>
	<string>Interactive</string>
	<key>ThrottleInterval</key>
	<integer>2</integer>
	<key>ExitTimeOut</key>
	<integer>30</integer>
</dict>
</plist>
`

var (
	plistProgram = regexp.MustCompile(`<key>ProgramArguments</key>\s*<array>\s*<string>([^<]*)</string>`)
	printedPID   = regexp.MustCompile(`(?m)^\s*pid = [1-9]`)
)

// launchd takes some seconds to let go of a job's name, and refuses it until then.
const releaseTimeout = 10 * time.Second

func (launchd) name() string { return "launchd" }

func (launchd) path(u unit) string {
	return filepath.Join(u.userHome, "Library", "LaunchAgents", u.name+".plist")
}

func (launchd) render(u unit) (string, error) {
	var words strings.Builder
	for _, word := range append([]string{u.Executable}, u.arguments()...) {
		fmt.Fprintf(&words, "\t\t<string>%s</string>\n", html.EscapeString(word))
	}
	return fmt.Sprintf(plistFile, u.name, words.String()), nil
}

func (launchd) executable(text string) string {
	return html.UnescapeString(captured(plistProgram, text))
}

func (launchd) available(u unit) bool {
	if !isAccountHome(u.userHome) {
		return false
	}
	_, err := run(queryTimeout, "launchctl", "print", loginDomain())
	return err == nil
}

func loginDomain() string { return fmt.Sprintf("gui/%d", os.Getuid()) }

func (launchd) target(u unit) string { return loginDomain() + "/" + u.name }

func (l launchd) loaded(u unit) bool {
	_, err := run(queryTimeout, "launchctl", "print", l.target(u))
	return err == nil
}

func (l launchd) running(u unit) (bool, error) {
	job, err := run(queryTimeout, "launchctl", "print", l.target(u))
	return err == nil && printedPID.MatchString(job), nil // it fails for a job that is not loaded
}

// register always writes the file, to set its mode: launchd refuses one that a group can write.
func (l launchd) register(u unit, text string) error {
	if err := os.MkdirAll(filepath.Dir(l.path(u)), 0o755); err != nil {
		return err
	}
	return disk.WriteFile(l.path(u), []byte(text), definitionMode)
}

func (l launchd) unregister(u unit, reachable bool) error {
	if reachable && disk.Exists(l.path(u)) {
		if err := l.stop(u); err != nil {
			return err
		}
	}
	return remove(l.path(u), u.userHome)
}

func (l launchd) start(u unit) (err error) {
	if l.loaded(u) {
		_, err = run(changeTimeout, "launchctl", "kickstart", l.target(u))
		return err
	}
	if waitUntil(releaseTimeout, func() bool {
		_, err = run(changeTimeout, "launchctl", "bootstrap", loginDomain(), l.path(u))
		return err == nil || l.loaded(u)
	}) {
		return nil
	}
	return fmt.Errorf("%w; allow aforesaid under Login Items in System Settings, or run 'launchctl enable %s'", err, l.target(u))
}

// stop unloads the job, so the next start reads its definition again.
func (l launchd) stop(u unit) error {
	if !l.loaded(u) {
		return nil
	}
	// This can return, with or without an error, while the daemon is still exiting.
	_, err := run(changeTimeout, "launchctl", "bootout", l.target(u))
	if !waitUntil(changeTimeout, func() bool { return !l.loaded(u) }) {
		return errors.Join(errors.New("the job is still loaded"), err)
	}
	return nil
}
