package mcp

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// finishing is a transport that answers what it was asked before its input
// ended. The SDK would drop those calls, and with them a note being saved.
type finishing struct {
	sdk.Transport
	sdk.Connection
	// open holds the ids of unanswered calls, and answered is signalled as each goes.
	open     sync.Map
	answered chan struct{}
}

func (f *finishing) Connect(ctx context.Context) (_ sdk.Connection, err error) {
	f.answered = make(chan struct{}, 1)
	f.Connection, err = f.Transport.Connect(ctx)
	return f, err
}

func (f *finishing) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := f.Connection.Read(ctx)
	// A subscription is a call that stays open for good.
	if req, ok := message.(*jsonrpc.Request); ok && req.IsCall() && req.Method != "subscriptions/listen" {
		f.open.Store(req.ID, true)
	}
	if errors.Is(err, io.EOF) {
		f.awaitAnswers()
	}
	return message, err
}

func (f *finishing) Write(ctx context.Context, message jsonrpc.Message) error {
	err := f.Connection.Write(ctx, message)
	if response, ok := message.(*jsonrpc.Response); ok {
		f.open.Delete(response.ID)
		select {
		case f.answered <- struct{}{}:
		default:
		}
	}
	return err
}

func (f *finishing) awaitAnswers() {
	for deadline := time.After(callPatience); ; {
		waiting := false
		f.open.Range(func(any, any) bool { waiting = true; return false })
		if !waiting {
			return
		}
		select {
		case <-f.answered:
		case <-deadline:
			return
		}
	}
}
