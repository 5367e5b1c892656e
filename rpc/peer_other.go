//go:build !linux && !darwin

package rpc

import "net"

// checkPeer relies on the socket's private folder.
func checkPeer(net.Conn) error { return nil }

func peerID(net.Conn) int { return 0 }
