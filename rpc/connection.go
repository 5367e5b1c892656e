package rpc

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// hangUpPoll is how often a client that has finished sending is checked for
// having gone altogether.
const hangUpPoll = 50 * time.Millisecond

// A connection is the server's side of one client.
type connection struct {
	*framer
	server *Server
	// serving ends when the server stops.
	serving  context.Context
	handlers sync.WaitGroup

	callsMu sync.Mutex
	// calls are those that run. Clients may reuse ids, so an id is no key.
	calls map[*call]struct{}

	streamMu  sync.Mutex
	endStream func()
}

// A call is a request from when it is read until it is answered.
type call struct {
	request
	// invalid is set if the message is no request. It is answered even without an id.
	invalid *Error
	// ctx and cancel are set if the call was admitted to run.
	ctx    context.Context
	cancel context.CancelFunc
}

func serveConnection(ctx context.Context, s *Server, frames *framer) {
	c := &connection{framer: frames, server: s, calls: map[*call]struct{}{}}
	c.serving = context.WithValue(ctx, connectionKey{}, c)
	defer context.AfterFunc(ctx, frames.stop)()
	c.readRequests()
	c.drain()
	_ = c.conn.Close()
	c.stream(nil)
}

func (c *connection) readRequests() {
	for {
		body, err := c.read()
		switch {
		case errors.Is(err, errTooLarge):
			c.refuse(errRequestTooLarge)
		case errors.Is(err, errBadHeader):
			c.refuse(newError(CodeParseError, "%v", err))
			return
		case err != nil:
			return
		case bytes.HasPrefix(bytes.TrimLeft(body, " \t\r\n"), []byte("[")):
			c.readBatch(body)
		default:
			req, invalid := parseRequest(body)
			if req.method == exitMethod {
				return
			}
			c.answer([]*call{c.begin(req, invalid)}, false)
		}
	}
}

func (c *connection) readBatch(body []byte) {
	var members []json.RawMessage
	failure := decodeMessage(body, &members)
	if most := c.server.limits.requestsPerConnection; failure == nil && (len(members) == 0 || len(members) > most) {
		failure = newError(CodeInvalidRequest, "the batch has %d requests; send from 1 to %d", len(members), most)
	}
	if failure != nil {
		c.refuse(failure)
		return
	}
	var calls []*call
	for _, member := range members {
		calls = append(calls, c.begin(parseRequest(member)))
	}
	c.answer(calls, true)
}

// begin runs on the read loop, so that a cancellation finds every request that came before it.
func (c *connection) begin(req request, invalid *Error) *call {
	next := &call{request: req, invalid: invalid}
	switch {
	case invalid != nil:
	case req.method == cancelMethod:
		c.cancelRequest(req.params)
	default:
		c.admit(next)
	}
	return next
}

// answer runs calls in order, so that one of a batch may rely on the one before.
func (c *connection) answer(calls []*call, isBatch bool) {
	work := func() {
		var replies [][]byte
		for _, next := range calls {
			defer c.release(next)
			result, err := c.run(next)
			if next.id != nil || next.invalid != nil {
				replies = append(replies, encodeReply(next.id, result, err))
			}
		}
		switch {
		case len(replies) == 0:
		case isBatch:
			_ = c.send(fmt.Appendf(nil, "[%s]", bytes.Join(replies, []byte(","))))
		default:
			_ = c.send(replies[0])
		}
	}
	// Only admitted calls get a goroutine, which bounds their number.
	if slices.ContainsFunc(calls, func(next *call) bool { return next.ctx != nil }) {
		c.handlers.Go(work)
	} else {
		work()
	}
}

func (c *connection) run(next *call) (json.RawMessage, error) {
	switch {
	case next.invalid != nil:
		return nil, next.invalid
	case next.method == cancelMethod:
		return json.RawMessage("null"), nil
	case next.ctx == nil:
		return nil, Errorf(CodeBusy, "too many requests are in flight; wait for some replies and try again")
	}
	result, err := c.server.dispatch(next.ctx, next.method, next.params)
	switch {
	case err == nil || next.ctx.Err() == nil || errors.As(err, new(*Error)):
		return result, err
	case c.serving.Err() == nil:
		return nil, Errorf(CodeCancelled, "the request was cancelled")
	case errors.Is(context.Cause(c.serving), context.Canceled):
		return nil, Errorf(CodeUnavailable, "the daemon is stopping; try again")
	}
	return nil, Errorf(CodeUnavailable, "the daemon is stopping: %v", context.Cause(c.serving))
}

// send closes the connection if the write fails, which is all that can be done.
func (c *connection) send(body []byte) error {
	err := c.write(body)
	if err != nil {
		_ = c.conn.Close()
	}
	return err
}

// refuse answers a message in which no request could be read.
func (c *connection) refuse(failure *Error) { _ = c.send(encodeReply(nil, nil, failure)) }

// drain waits for the handlers, and cancels them if nobody is left to answer.
func (c *connection) drain() {
	done := make(chan struct{})
	go func() {
		c.handlers.Wait()
		close(done)
	}()
	for !c.peerGone() {
		select {
		case <-done:
			return
		case <-time.After(hangUpPoll):
		}
	}
	// The sender of a notification never meant to wait for it.
	c.cancelWhere(func(id json.RawMessage) bool { return id != nil })
	<-done
}

// admit lets a call run, unless too many do.
func (c *connection) admit(next *call) {
	c.callsMu.Lock()
	defer c.callsMu.Unlock()
	if len(c.calls) >= c.server.limits.requestsPerConnection {
		return
	}
	select {
	case c.server.requests <- struct{}{}:
		next.ctx, next.cancel = context.WithCancel(c.serving)
		c.calls[next] = struct{}{}
	default:
	}
}

func (c *connection) release(answered *call) {
	if answered.ctx == nil {
		return
	}
	answered.cancel()
	c.callsMu.Lock()
	defer c.callsMu.Unlock()
	delete(c.calls, answered)
	<-c.server.requests
}

func (c *connection) cancelRequest(params json.RawMessage) {
	var target struct {
		ID any `json:"id"`
	}
	if json.Unmarshal(params, &target) != nil {
		return
	}
	// Ids are compared as values, since one string has many spellings.
	c.cancelWhere(func(spelled json.RawMessage) bool {
		var id any
		return json.Unmarshal(spelled, &id) == nil && id == target.ID
	})
}

func (c *connection) cancelWhere(matches func(id json.RawMessage) bool) {
	c.callsMu.Lock()
	defer c.callsMu.Unlock()
	for running := range c.calls {
		if matches(running.id) {
			running.cancel()
		}
	}
}
