package mcp

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"aforesaid/internal/base/worker"
)

// drainingTransport answers what it was asked before its input
// ended. The SDK would drop those calls, and with them a note being saved.
type drainingTransport struct {
	sdk.Transport
	sdk.Connection
	// open holds the ids of unanswered calls, and answered is signalled as each goes.
	open     sync.Map
	answered worker.Broadcast
}

func (t *drainingTransport) Connect(ctx context.Context) (_ sdk.Connection, err error) {
	t.Connection, err = t.Transport.Connect(ctx)
	return t, err
}

func (t *drainingTransport) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := t.Connection.Read(ctx)
	// A subscription is a call that stays open for good.
	if req, ok := message.(*jsonrpc.Request); ok && req.IsCall() && req.Method != "subscriptions/listen" {
		t.open.Store(req.ID, true)
	}
	if errors.Is(err, io.EOF) {
		waiting, cancel := context.WithTimeout(context.Background(), callTimeout)
		defer cancel()
		_ = t.answered.Until(waiting, t.allAnswered) // by then every call has timed out too
	}
	return message, err
}

func (t *drainingTransport) Write(ctx context.Context, message jsonrpc.Message) error {
	err := t.Connection.Write(ctx, message)
	if response, ok := message.(*jsonrpc.Response); ok {
		t.open.Delete(response.ID)
		t.answered.Send()
	}
	return err
}

func (t *drainingTransport) allAnswered() bool {
	for range t.open.Range {
		return false
	}
	return true
}
