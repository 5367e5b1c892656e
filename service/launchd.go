package service

import (
	"fmt"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	kardianos "github.com/kardianos/service"

	"aforesaid/internal/base/disk"
)

type launchd struct{}

// The job is not marked as Background, which would throttle the answers that
// prompts wait for.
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
	<key>ThrottleInterval</key>
	<integer>2</integer>
	<key>ExitTimeOut</key>
	<integer>30</integer>
</dict>
</plist>
`

var plistProgram = regexp.MustCompile(`<key>ProgramArguments</key>\s*<array>\s*<string>([^<]*)</string>`)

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

// available guards every use of the library, which finds LaunchAgents through
// the user database whatever HOME says.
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

func (launchd) running(u unit) (running bool, err error) {
	err = callLibrary(u, "", func(s kardianos.Service) error {
		status, err := s.Status()
		running = status == kardianos.StatusRunning
		return err
	})
	return running, err
}

func (l launchd) register(u unit, text string) error {
	if disk.Exists(l.path(u)) {
		return disk.Update(l.path(u), []byte(text), definitionMode)
	}
	return callLibrary(u, text, kardianos.Service.Install)
}

func (l launchd) unregister(u unit, reachable bool) error {
	if reachable && disk.Exists(l.path(u)) {
		if err := l.stop(u); err != nil {
			return err
		}
	}
	return remove(l.path(u), u.userHome)
}

func (l launchd) start(u unit) error {
	if !l.loaded(u) {
		return callLibrary(u, "", kardianos.Service.Start)
	}
	_, err := run(changeTimeout, "launchctl", "kickstart", l.target(u))
	return err
}

// stop unloads the job, so the next start reads its definition again.
func (l launchd) stop(u unit) error {
	if !l.loaded(u) {
		return nil
	}
	return callLibrary(u, "", kardianos.Service.Stop)
}
