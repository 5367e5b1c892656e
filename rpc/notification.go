package rpc

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/sourcegraph/jsonrpc2"
)

// Notification ties the name of a message that the daemon sends unasked to its type.
type Notification[P any] struct{ name string }

// Name returns the notification's name on the wire.
func (n Notification[P]) Name() string { return n.name }

// Listen has fn called for each such notification, in order. No reply reaches
// the client while fn runs, so fn must not wait for a call.
func (n Notification[P]) Listen(c *Client, fn func(P)) {
	c.listeners.byName.Store(n.name, func(raw json.RawMessage) {
		var params P
		if json.Unmarshal(raw, &params) == nil {
			fn(params)
		}
	})
}

// listeners is the client's jsonrpc2.Handler.
type listeners struct{ byName sync.Map }

func (l *listeners) Handle(_ context.Context, _ *jsonrpc2.Conn, req *jsonrpc2.Request) {
	if listener, ok := l.byName.Load(req.Method); ok && req.Params != nil {
		listener.(func(json.RawMessage))(*req.Params)
	}
}
