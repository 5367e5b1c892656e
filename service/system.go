package service

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"time"

	kardianos "github.com/kardianos/service"

	"aforesaid/internal/base/disk"
)

const (
	description = "aforesaid, a local memory for coding agents"
	// queryLimit bounds a question to the manager, and changeLimit an order.
	queryLimit  = 5 * time.Second
	changeLimit = 45 * time.Second
)

// arguments follow the program's path in a definition.
func (u unit) arguments() []string { return []string{"serve", "--managed", "--home", u.Home} }

// library returns u as kardianos/service sees it. Its templates neither start
// at login nor quote paths, so ours only repeats text that is already complete.
func library(u unit, text string) (kardianos.Service, error) {
	const verbatim = "{{range Arguments}}{{.}}{{end}}"
	return kardianos.New(nil, &kardianos.Config{
		Name: u.name, Executable: u.Executable, Arguments: []string{text},
		Option: kardianos.KeyValue{"UserService": true, "SystemdScript": verbatim, "LaunchdConfig": verbatim},
	})
}

// through does one of the library's actions, such as kardianos.Service.Start.
func through(u unit, text string, action func(kardianos.Service) error) error {
	s, err := library(u, text)
	if err != nil {
		return err
	}
	return action(s)
}

// run returns what a manager's tool printed. An error quotes its complaint.
func run(limit time.Duration, tool string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, tool, args...)
	cmd.Stderr, cmd.WaitDelay = &stderr, time.Second
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w: %s", tool, strings.Join(args, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(out), err
}

// isAccountHome reports whether the user database gives this user that folder.
func isAccountHome(path string) bool {
	account, err := user.Current()
	return err == nil && samePlace(account.HomeDir, path)
}

func samePlace(a, b string) bool {
	if filepath.Clean(a) == filepath.Clean(b) {
		return true
	}
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// rewrite leaves a file alone if it already holds data.
func rewrite(path string, data []byte) error {
	if current, err := os.ReadFile(path); err == nil && bytes.Equal(current, data) {
		return nil
	}
	return disk.WriteFile(path, data, 0o644)
}

// remove deletes a file, and the folders below top that this leaves empty.
func remove(path, top string) error {
	err := os.Remove(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	for dir := filepath.Dir(path); len(dir) > len(top) && removedIfEmpty(dir); {
		dir = filepath.Dir(dir)
	}
	return nil
}

// removedIfEmpty spares a link, whose removal would succeed whatever lay behind it.
func removedIfEmpty(dir string) bool {
	info, err := os.Lstat(dir)
	return err == nil && info.IsDir() && os.Remove(dir) == nil
}

func escapeXML(text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text)) // a Builder cannot fail
	return escaped.String()
}
