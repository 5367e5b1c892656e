//go:build !linux && !darwin

package rpc

import "net"

// checkPeer relies on the socket's private folder.
func checkPeer(net.Conn) error { return nil }

func peerOf(net.Conn) (user, pid int, err error) { return 0, 0, nil }
