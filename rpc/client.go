package rpc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/sourcegraph/jsonrpc2"
)

// Client is a connection to a daemon. It is safe for concurrent use.
type Client struct {
	conn      *jsonrpc2.Conn
	stream    *clientStream
	lastID    atomic.Uint64
	listeners listeners
}

// Dial connects to the daemon of home, or fails with ErrNotRunning. It never
// waits for a daemon to start. ctx bounds only the connecting.
func Dial(ctx context.Context, home string) (*Client, error) {
	socket, err := dialSocket(ctx, home)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, ErrUnauthorized):
		return nil, err
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("%w: %w", ErrUnauthorized, err)
	case errors.Is(err, syscall.EAGAIN):
		return nil, Errorf(CodeBusy, "the daemon is not accepting connections; try again")
	default:
		return nil, fmt.Errorf("%w for %s", ErrNotRunning, home)
	}
	c := &Client{stream: &clientStream{framer: newFramer(socket, maxReplyBytes, frameTimeout)}}
	c.conn = jsonrpc2.NewConn(context.Background(), c.stream, &c.listeners, jsonrpc2.SetLogger(noLog))
	return c, nil
}

// ListenerPID returns the id of the process that listens on home's socket, even
// if it does not answer. It is zero if there is none, or the system does not say.
func ListenerPID(ctx context.Context, home string) int {
	socket, err := dialSocket(ctx, home)
	if err != nil {
		return 0
	}
	defer socket.Close()
	_, pid, _ := peerOf(socket)
	return pid
}

func dialSocket(ctx context.Context, home string) (net.Conn, error) {
	path, err := socketPath(home)
	if err != nil {
		return nil, err
	}
	if _, err := os.Lstat(path); err != nil {
		return nil, err
	}
	if err := checkFolder(filepath.Dir(path), othersMode); err != nil {
		return nil, err
	}
	socket, err := new(net.Dialer).DialContext(ctx, "unix", path)
	if err != nil {
		return nil, err
	}
	if err := checkPeer(socket); err != nil {
		_ = socket.Close()
		return nil, err
	}
	return socket, nil
}

// Close disconnects, which cancels the calls in progress.
func (c *Client) Close() error {
	if err := c.conn.Close(); !errors.Is(err, jsonrpc2.ErrClosed) {
		return err
	}
	return nil
}

// Done is closed when the connection has ended.
func (c *Client) Done() <-chan struct{} { return c.conn.DisconnectNotify() }

// Call sends a request and waits for its result. When ctx ends it returns
// ctx's error at once, and asks the daemon to stop the work.
func (m Method[P, R]) Call(ctx context.Context, c *Client, params P) (R, error) {
	var result R
	encoded, err := encodeParams(params)
	if err != nil {
		return result, err
	}
	reply, err := c.call(ctx, m.name, encoded)
	if err != nil {
		return result, err
	}
	if err := json.Unmarshal(reply, &result); err != nil {
		return *new(R), fmt.Errorf("read the daemon's reply to %s: %w", m.name, err)
	}
	return result, nil
}

// encodeParams adds the protocol number, which saves a handshake.
func encodeParams(params any) (json.RawMessage, error) {
	object, err := json.Marshal(params)
	if err != nil {
		return nil, Errorf(CodeInvalidParams, "encode the request: %v", err)
	}
	const envelopeBytes = 256
	if len(object) > maxRequestBytes-envelopeBytes {
		return nil, errRequestTooLarge
	}
	encoded := fmt.Appendf(nil, `{"protocol":%d`, Protocol)
	if string(object) != "{}" {
		encoded = append(encoded, ',')
	}
	return append(encoded, object[1:]...), nil
}

func (c *Client) call(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// jsonrpc2 ignores ctx while it sends, so a goroutine sends. It ends
	// with the write deadline or with Close.
	var reply json.RawMessage
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() { done <- err }()
		defer recoverAs(&err)
		id := jsonrpc2.ID{Num: c.lastID.Add(1)}
		err = c.conn.Call(ctx, method, params, &reply, jsonrpc2.PickID(id))
		if err != nil && ctx.Err() != nil {
			_ = c.conn.Notify(ctx, cancelMethod, map[string]any{"id": id})
		}
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-done:
		if err != nil {
			return nil, c.explain(ctx, method, err)
		}
		return reply, nil
	}
}

func (c *Client) explain(ctx context.Context, method string, err error) error {
	if remote, ok := errors.AsType[*jsonrpc2.Error](err); ok {
		return &Error{Code: int(remote.Code), Message: remote.Message}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if refusal := c.stream.refusal.Load(); refusal != nil {
		return refusal
	}
	return Errorf(CodeUnavailable, "lost the connection to the daemon during %s (%v); try again", method, err)
}

// recoverAs turns a panic into an error: the caller cannot guard our goroutines.
func recoverAs(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic: %v", cause)
	}
}

// clientStream is the client's jsonrpc2.ObjectStream.
type clientStream struct {
	*framer
	// refusal is an error that names no request, and so ends them all.
	refusal atomic.Pointer[Error]
}

func (s *clientStream) ReadObject(message any) (err error) {
	defer recoverAs(&err)
	body, err := s.read()
	if err != nil {
		return err
	}
	var head struct {
		ID    any    `json:"id"`
		Error *Error `json:"error"`
	}
	if json.Unmarshal(body, &head) == nil && head.ID == nil && head.Error != nil {
		s.refusal.Store(head.Error)
		return head.Error
	}
	return json.Unmarshal(body, message)
}

func (s *clientStream) WriteObject(message any) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	if err := s.write(body); err != nil {
		// A daemon that hung up may have said why. The reader reports that, or
		// its own end, to every call, so it only needs a short deadline.
		s.mu.Lock()
		defer s.mu.Unlock()
		s.stopping = true
		return s.conn.SetReadDeadline(time.Now().Add(flushTimeout))
	}
	return nil
}

func (s *clientStream) Close() error { return s.conn.Close() }

// noLog keeps jsonrpc2 off stderr, which agents show to their users.
var noLog = log.New(io.Discard, "", 0)
