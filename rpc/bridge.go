package rpc

import (
	"context"
	"fmt"
	"io"
)

// Bridge joins in and out to the socket of home's daemon, byte for byte. When
// in ends, the replies still due are delivered. It returns when the daemon
// hangs up, perhaps with a read of in still waiting.
func Bridge(ctx context.Context, home string, in io.Reader, out io.Writer) error {
	socket, err := dialSocket(ctx, home)
	if err != nil {
		return fmt.Errorf("%w for %s: %w", ErrNotRunning, home, err)
	}
	defer socket.Close()
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	go func() {
		_, _ = io.Copy(socket, in) // either end's failure shows in the other copy
		if half, ok := socket.(interface{ CloseWrite() error }); ok {
			_ = half.CloseWrite()
		}
	}()
	_, err = io.Copy(out, socket)
	return err
}
