package world

import (
	"context"
	"errors"
	"fmt"
	"os"

	"aforesaid/rpc"
)

// Start runs the daemon in the foreground and waits until it answers.
func (w *World) Start() error {
	daemon := w.Spawn("serve")
	w.daemon = daemon
	var err error
	Eventually(func() bool {
		_, err = Call(w, rpc.Status, rpc.Empty{})
		return err == nil || daemon.Exited()
	})
	if daemon.Exited() {
		w.daemon = nil
		return fmt.Errorf("the daemon did not start: %s", daemon.Wait())
	}
	return err
}

// Stop stops the daemon, whoever started it. It fails if the one from Start
// does not end cleanly.
func (w *World) Stop() (err error) {
	if w.daemon == nil && !rpc.Running(w.Home) {
		return nil
	}
	if result := w.Run("service", "stop"); result.Code != 0 {
		return errors.Join(fmt.Errorf("service stop: %s", result), w.Kill())
	}
	if w.daemon != nil {
		if result := finish(w.daemon); result.Code != 0 {
			err = fmt.Errorf("serve: %s", result)
		}
		w.daemon = nil
	}
	return err
}

// Kill ends the daemon with no chance to tidy up.
func (w *World) Kill() error {
	if daemon := w.daemon; daemon != nil {
		w.daemon = nil
		defer daemon.Wait()
		return daemon.Signal(os.Kill)
	}
	status, err := Call(w, rpc.Status, rpc.Empty{})
	if err != nil {
		return err
	}
	process, err := os.FindProcess(status.PID)
	if err != nil {
		return err
	}
	if err := process.Kill(); err != nil {
		return err
	}
	if !Eventually(func() bool { return !rpc.Running(w.Home) }) {
		return fmt.Errorf("process %d was killed, but the home is still locked", status.PID)
	}
	return nil
}

// Call makes one call, on a connection of its own.
func Call[P, R any](w *World, method rpc.Method[P, R], params P) (result R, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	client, err := rpc.Dial(ctx, w.Home)
	if err != nil {
		return result, err
	}
	defer client.Close()
	return method.Call(ctx, client, params)
}
