//go:build !linux

package clients

import "errors"

func isolate() error {
	return errors.New("that takes Linux namespaces: unset " + clientsVariable)
}
