package service

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	kardianos "github.com/kardianos/service"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/worker"
)

const (
	description    = "aforesaid, a local memory for coding agents"
	definitionMode = 0o644
	// queryTimeout bounds a question to the manager, and changeTimeout a start, stop or registration.
	queryTimeout  = 5 * time.Second
	changeTimeout = 45 * time.Second
)

// arguments follow the program's path in a definition.
func (u unit) arguments() []string { return []string{"serve", "--managed", "--home", u.Home} }

// callLibrary does one of the library's actions, such as kardianos.Service.Install.
// Its templates neither start at login nor quote paths, so ours only repeats
// text, which is the complete definition.
func callLibrary(u unit, text string, action func(kardianos.Service) error) error {
	const verbatim = "{{range Arguments}}{{.}}{{end}}"
	s, err := kardianos.New(nil, &kardianos.Config{
		Name: u.name, Executable: u.Executable, Arguments: []string{text},
		Option: kardianos.KeyValue{"UserService": true, "SystemdScript": verbatim},
	})
	if err != nil {
		return err
	}
	return action(s)
}

// run returns what a manager's tool printed. An error quotes its standard error.
func run(timeout time.Duration, tool string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, tool, args...)
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w: %s", tool, strings.Join(args, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(out), err
}

// waitUntil reports whether done became true in time.
func waitUntil(timeout time.Duration, done func() bool) bool {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	return worker.Poll(ctx, 100*time.Millisecond, done) == nil
}

// isAccountHome reports whether the user database gives this user that folder.
func isAccountHome(path string) bool {
	account, err := user.Current()
	return err == nil && disk.Same(account.HomeDir, path)
}

// remove deletes a file, and the folders below top that this leaves empty.
func remove(path, top string) error {
	err := os.Remove(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	disk.RemoveEmptyDirs(filepath.Dir(path), top)
	return err
}

// captured joins the groups of pattern's first match in text.
func captured(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return strings.Join(match[1:], "")
	}
	return ""
}
