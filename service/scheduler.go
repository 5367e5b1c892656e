package service

import (
	"errors"
	"fmt"
	"html"
	"os/user"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
)

// scheduler is the Windows Task Scheduler. The library is of no use here: it
// makes a machine-wide service, which needs an administrator.
type scheduler struct{}

// A trigger and a principal that both name the user need no elevation. The
// defaults would end the task on battery or after three days, and run it at low
// priority. conhost gives the program a console that has no window.
const taskFile = `<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo>
    <Description>%[1]s</Description>
  </RegistrationInfo>
  <Triggers>
    <LogonTrigger>
      <Enabled>true</Enabled>
      <UserId>%[2]s</UserId>
    </LogonTrigger>
  </Triggers>
  <Principals>
    <Principal id="Author">
      <UserId>%[2]s</UserId>
      <LogonType>InteractiveToken</LogonType>
      <RunLevel>LeastPrivilege</RunLevel>
    </Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>5</Priority>
  </Settings>
  <Actions Context="Author">
    <Exec>
      <Command>%%SystemRoot%%\System32\conhost.exe</Command>
      <Arguments>%[3]s</Arguments>
    </Exec>
  </Actions>
</Task>
`

var taskProgram = regexp.MustCompile(`<Arguments>--headless "([^"]*)"`)

func (scheduler) name() string { return "Task Scheduler" }

// path is our copy of the definition; the scheduler keeps its own.
func (scheduler) path(u unit) string { return paths.Home(u.Home).Path(paths.ScheduledTask) }

// task includes the user, because all users' tasks share one namespace.
func (scheduler) task(u unit) string { return u.name + "-" + filepath.Base(u.userHome) }

func (scheduler) render(u unit) (string, error) {
	account, err := user.Current()
	if err != nil {
		return "", fmt.Errorf("find the user to run the task as: %w", err)
	}
	arguments := "--headless " + quoteWindows(u.Executable) + " serve --supervise --home " + quoteWindows(u.Home)
	return fmt.Sprintf(taskFile, description, html.EscapeString(account.Username), html.EscapeString(arguments)), nil
}

// quoteWindows quotes a path, which cannot itself hold a double quote.
// Backslashes are special only before the closing one.
func quoteWindows(path string) string {
	return `"` + path + path[len(strings.TrimRight(path, `\`)):] + `"`
}

func (scheduler) executable(text string) string {
	return captured(taskProgram, html.UnescapeString(text))
}

func (scheduler) available(u unit) bool { return isAccountHome(u.userHome) }

// running does not ask schtasks, which answers in the user's language.
func (scheduler) running(u unit) (bool, error) { return disk.Held(supervisorLock(u.Home)), nil }

// encodeTask returns UTF-16 with a byte order mark, as schtasks expects.
func encodeTask(text string) ([]byte, error) {
	return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(text))
}

func (s scheduler) register(u unit, text string) error {
	data, err := encodeTask(text)
	if err != nil {
		return err
	}
	if err := disk.PrivateDir(u.Home); err != nil {
		return err
	}
	if err := disk.Update(s.path(u), data, definitionMode); err != nil {
		return err
	}
	return s.schtasks(u, "/Create", "/F", "/XML", s.path(u))
}

func (s scheduler) unregister(u unit, reachable bool) error {
	if reachable && s.schtasks(u, "/Query") == nil {
		if err := s.stop(u); err != nil {
			return err
		}
		if err := s.schtasks(u, "/Delete", "/F"); err != nil {
			return err
		}
	}
	return remove(s.path(u), u.Home)
}

func (s scheduler) start(u unit) error { return s.schtasks(u, "/Run") }

func (s scheduler) stop(u unit) error {
	err := s.schtasks(u, "/End")
	if !waitUntil(changeTimeout, func() bool { return !disk.Held(supervisorLock(u.Home)) }) {
		return errors.Join(errors.New("the task is still running"), err)
	}
	return nil
}

func (s scheduler) schtasks(u unit, verb string, args ...string) error {
	_, err := run(changeTimeout, "schtasks", append([]string{verb, "/TN", s.task(u)}, args...)...)
	return err
}
