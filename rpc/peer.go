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
	user, _, err := peerOf(conn)
	if err != nil {
		return fmt.Errorf("identify the socket's peer: %w", err)
	}
	if user != want {
		return fmt.Errorf("%w: the other end is user %d", ErrUnauthorized, user)
	}
	return nil
}

// peerOf asks the kernel who is at the other end. pid is zero if that is not known.
func peerOf(conn net.Conn) (user, pid int, err error) {
	raw, err := conn.(*net.UnixConn).SyscallConn()
	if err != nil {
		return 0, 0, err
	}
	controlErr := raw.Control(func(fd uintptr) { user, pid, err = credentials(int(fd)) })
	return user, pid, errors.Join(controlErr, err)
}
