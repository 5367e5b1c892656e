// Package demo makes a throw-away user with an invented history. It writes
// only what an agent would; the daemon does the rest.
package demo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"aforesaid/internal/launch"
	"aforesaid/rpc"
)

// These only have to tell slow from stuck.
const startTimeout, stopTimeout = time.Minute, 10 * time.Second

// Demo is a temporary folder, and the daemon that serves it.
type Demo struct {
	// Home is the daemon's home.
	Home string

	user   string
	daemon *exec.Cmd
	stderr strings.Builder
	exited chan struct{}
}

// Start runs exe as the daemon of a new user, and plays the history to it.
func Start(ctx context.Context, exe string) (_ *Demo, err error) {
	user, err := os.MkdirTemp("", "aforesaid-demo-")
	if err != nil {
		return nil, err
	}
	d := &Demo{user: user, Home: filepath.Join(user, ".aforesaid")}
	defer func() {
		if err != nil {
			err = errors.Join(err, d.Close())
		}
	}()
	if err := d.startDaemon(exe); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	client, err := d.dial(ctx)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	return d, play(ctx, client, user, time.Now())
}

func (d *Demo) startDaemon(exe string) error {
	cmd := exec.Command(exe, "serve", "--home", d.Home)
	// Nothing else is inherited: a variable can point at an agent's real folder.
	cmd.Env = []string{"HOME=" + d.user, "USERPROFILE=" + d.user, "LOCALAPPDATA=" + d.user}
	for _, name := range []string{"TZ", "SYSTEMROOT", "GORACE"} {
		if value, set := os.LookupEnv(name); set {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	cmd.Dir = d.user
	cmd.Stderr = &d.stderr
	launch.Detach(cmd) // Ctrl-C reaches only this process, which then stops the daemon
	dieWithParent(cmd)
	if err := cmd.Start(); err != nil {
		return err
	}
	d.daemon = cmd
	d.exited = make(chan struct{})
	go func() {
		defer close(d.exited)
		_ = cmd.Wait() // stderr says more
	}()
	return nil
}

func (d *Demo) dial(ctx context.Context) (*rpc.Client, error) {
	for {
		client, err := rpc.Dial(ctx, d.Home)
		if !errors.Is(err, rpc.ErrNotRunning) {
			return client, err
		}
		select {
		case <-d.exited:
			return nil, fmt.Errorf("its daemon ended: %s", strings.TrimSpace(d.stderr.String()))
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// Close stops the daemon and removes the folder.
func (d *Demo) Close() error {
	if d.daemon != nil {
		// An interrupt lets it remove a socket that lies outside a long home.
		if d.daemon.Process.Signal(os.Interrupt) != nil {
			_ = d.daemon.Process.Kill() // Windows has no interrupt
		}
		stuck := time.AfterFunc(stopTimeout, func() { _ = d.daemon.Process.Kill() })
		defer stuck.Stop()
		<-d.exited
	}
	return os.RemoveAll(d.user)
}
