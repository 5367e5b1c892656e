package rpc

import (
	"context"
	"errors"
)

// The keys of what a handler's context holds.
type (
	connectionKey struct{}
	workTokenKey  struct{}
)

// Send notifies the client whose request or stream ctx belongs to. It waits
// for a client that is slow to read, and disconnects one that has stopped.
func (n Notification[P]) Send(ctx context.Context, params P) error {
	c, ok := ctx.Value(connectionKey{}).(*connection)
	if !ok {
		return errors.New("a notification needs the context of a request")
	}
	if c.send(map[string]any{"jsonrpc": "2.0", "method": n.name, "params": params}) != nil {
		return Errorf(CodeUnavailable, "the client has gone")
	}
	return nil
}

// Stream runs push for the client whose request ctx belongs to, until that
// client disconnects or Stream is called for it again. A nil push only ends the
// last one, which has returned by the time Stream does.
func Stream(ctx context.Context, push func(context.Context)) {
	if c, ok := ctx.Value(connectionKey{}).(*connection); ok {
		c.stream(push)
	}
}

func (c *connection) stream(push func(context.Context)) {
	c.streamMu.Lock()
	defer c.streamMu.Unlock()
	if c.endStream != nil {
		c.endStream()
		c.endStream = nil
	}
	if push == nil {
		return
	}
	ctx, cancel := context.WithCancel(c.serving)
	done := make(chan struct{})
	go func() {
		defer close(done)
		push(ctx)
	}()
	c.endStream = func() {
		cancel()
		<-done
	}
}

// WorkToken returns the request's workDoneToken, or nil if it asks for no progress.
func WorkToken(ctx context.Context) any { return ctx.Value(workTokenKey{}) }
