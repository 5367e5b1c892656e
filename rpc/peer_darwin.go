package rpc

import "golang.org/x/sys/unix"

func credentials(fd int) (user, pid int, err error) {
	peer, err := unix.GetsockoptXucred(fd, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	if err != nil {
		return 0, 0, err
	}
	pid, _ = unix.GetsockoptInt(fd, unix.SOL_LOCAL, unix.LOCAL_PEERPID) // the user is enough to go on
	return int(peer.Uid), pid, nil
}
