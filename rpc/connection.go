package rpc

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/sourcegraph/jsonrpc2"
)

// hangUpPoll is how often a client that has finished sending is checked for
// having gone altogether.
const hangUpPoll = 50 * time.Millisecond

// A connection is the server's side of one client. It is both the stream that
// jsonrpc2 reads, and the handler that it calls.
type connection struct {
	*framer
	server *Server
	// serving ends when the server stops.
	serving  context.Context
	handlers sync.WaitGroup
	// readDone is closed when the last request has been read and answered.
	readDone chan struct{}

	runningMu sync.Mutex
	running   map[*running]struct{}

	streamMu  sync.Mutex
	endStream func()
}

// A running is a request being handled. Clients may reuse ids, so id is no key.
type running struct {
	id     string // JSON text; empty for a notification
	cancel context.CancelFunc
}

func serveConnection(ctx context.Context, s *Server, frames *framer) {
	c := &connection{framer: frames, server: s, readDone: make(chan struct{}), running: map[*running]struct{}{}}
	c.serving = context.WithValue(ctx, connectionKey{}, c)
	defer context.AfterFunc(ctx, frames.stop)()
	// jsonrpc2 hangs up when its context ends, which would drop the last replies.
	jsonrpc2.NewConn(context.WithoutCancel(ctx), c, c, jsonrpc2.SetLogger(noLog))
	<-c.readDone
	_ = c.Close()
	c.stream(nil)
}

// ReadObject returns the next valid request. jsonrpc2 hangs up on any error, so
// invalid ones are answered here, and the end of input waits for the handlers.
func (c *connection) ReadObject(message any) error {
	for {
		body, err := c.read()
		switch {
		case errors.Is(err, errTooLarge):
			c.refuse(nil, errRequestTooLarge)
			continue
		case errors.Is(err, errBadHeader):
			c.refuse(nil, newError(CodeParseError, "%v", err))
			fallthrough
		case err != nil:
			return c.endReading(err)
		case isBatch(body):
			c.startBatch(body)
			continue
		}
		req, failure := parseRequest(body)
		if req.method == exitMethod {
			return c.endReading(io.EOF)
		}
		if failure == nil {
			if err = json.Unmarshal(req.forLibrary(), message); err == nil {
				return nil
			}
			failure = newError(CodeInvalidRequest, "%v", err)
		}
		c.refuse(req.id, failure)
	}
}

func (c *connection) endReading(cause error) error {
	c.drain()
	close(c.readDone)
	return cause
}

// send closes the connection if it fails.
func (c *connection) send(message any) error {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false) // an id goes back as it was spelled
	err := encoder.Encode(message)
	if err == nil {
		err = c.write(bytes.TrimSpace(body.Bytes()))
	}
	if err != nil {
		_ = c.Close()
	}
	return err
}

func (c *connection) WriteObject(message any) error {
	body, err := json.Marshal(message)
	if err == nil {
		body, err = restoreID(body)
	}
	if err != nil {
		return errors.Join(err, c.Close())
	}
	return c.send(json.RawMessage(body))
}

func (c *connection) Close() error { return c.conn.Close() }

func (c *connection) refuse(id json.RawMessage, failure *Error) {
	_ = c.send(replyOf(id, nil, failure))
}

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
	c.cancelWhere(func(id string) bool { return id != "" })
	<-done
}

// Handle runs on the read loop, so it only starts the work.
func (c *connection) Handle(_ context.Context, conn *jsonrpc2.Conn, req *jsonrpc2.Request) {
	finish, f := c.begin(req.ID.Str, req.Method, *req.Params)
	answer := func() {
		result, err := finish()
		c.reply(conn, req, result, err)
	}
	if f == nil {
		answer()
		return
	}
	c.handlers.Go(func() {
		defer c.release(f)
		answer()
	})
}

// begin admits a request and returns its work. There is no running request if the work
// is instant; otherwise the caller releases it once the reply is written.
func (c *connection) begin(id, method string, params json.RawMessage) (finish func() (json.RawMessage, error), f *running) {
	if method == cancelMethod {
		c.cancelRequest(params)
		return func() (json.RawMessage, error) { return json.RawMessage("null"), nil }, nil
	}
	ctx, cancel := context.WithCancel(c.serving)
	f = &running{id: id, cancel: cancel}
	if !c.admit(f) {
		cancel()
		return func() (json.RawMessage, error) {
			return nil, Errorf(CodeBusy, "too many requests are in flight; wait for some replies and try again")
		}, nil
	}
	return func() (json.RawMessage, error) {
		result, err := c.server.dispatch(ctx, method, params)
		switch {
		case err == nil || ctx.Err() == nil || errors.As(err, new(*Error)):
		case c.serving.Err() != nil:
			err = Errorf(CodeUnavailable, "the daemon is stopping; try again")
			if cause := context.Cause(c.serving); !errors.Is(cause, context.Canceled) {
				err = Errorf(CodeUnavailable, "the daemon is stopping: %v", cause)
			}
		default:
			err = Errorf(CodeCancelled, "the request was cancelled")
		}
		return result, err
	}, f
}

func (c *connection) reply(conn *jsonrpc2.Conn, req *jsonrpc2.Request, result json.RawMessage, err error) {
	if req.Notif {
		return
	}
	response := &jsonrpc2.Response{ID: req.ID, Result: &result}
	if err != nil {
		failure := wireError(err)
		response.Result, response.Error = nil, &jsonrpc2.Error{Code: int64(failure.Code), Message: failure.Message}
	}
	// A failed write closes the connection, which is all that can be done.
	_ = conn.SendResponse(c.serving, response)
}

func (c *connection) admit(f *running) bool {
	c.runningMu.Lock()
	defer c.runningMu.Unlock()
	if len(c.running) >= c.server.limits.requestsPerConnection {
		return false
	}
	select {
	case c.server.requests <- struct{}{}:
		c.running[f] = struct{}{}
		return true
	default:
		return false
	}
}

func (c *connection) release(f *running) {
	f.cancel()
	c.runningMu.Lock()
	defer c.runningMu.Unlock()
	delete(c.running, f)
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
	c.cancelWhere(func(spelled string) bool {
		var id any
		return json.Unmarshal([]byte(spelled), &id) == nil && id == target.ID
	})
}

func (c *connection) cancelWhere(matches func(id string) bool) {
	c.runningMu.Lock()
	defer c.runningMu.Unlock()
	for f := range c.running {
		if matches(f.id) {
			f.cancel()
		}
	}
}
