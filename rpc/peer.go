//go:build linux || darwin

package rpc

import (
	"errors"
	"fmt"
	"net"
	"os"
)

// checkPeer asks the kernel whether the other end is this user.
func checkPeer(conn net.Conn) error {
	return checkPeerIs(conn, os.Geteuid())
}

func checkPeerIs(conn net.Conn, want int) error {
	raw, err := conn.(*net.UnixConn).SyscallConn()
	if err != nil {
		return err
	}
	var user int
	var askErr error
	err = raw.Control(func(fd uintptr) { user, askErr = peerUser(int(fd)) })
	if err = errors.Join(err, askErr); err != nil {
		return fmt.Errorf("identify the socket's peer: %w", err)
	}
	if user != want {
		return fmt.Errorf("%w: the other end is user %d", ErrUnauthorized, user)
	}
	return nil
}

// peerID asks the kernel which process is at the other end. It is zero if that is not known.
func peerID(conn net.Conn) (pid int) {
	if raw, err := conn.(*net.UnixConn).SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { pid, _ = peerProcess(int(fd)) })
	}
	return pid
}
