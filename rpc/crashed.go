package rpc

import "os"

// Crashed reports whether home's last daemon died. One that is stopped removes
// its socket before it lets go of the lock.
func Crashed(home string) bool {
	path, err := socketPath(home)
	if err != nil || Running(home) {
		return false
	}
	_, err = os.Lstat(path)
	return err == nil
}
