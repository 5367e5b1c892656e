package rpc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"aforesaid/internal/base/worker"
)

const timeout = 30 * time.Second

var (
	echoMethod = Method[GetParams, GetParams]{name: "echo"}
	waitMethod = Method[Empty, Empty]{name: "wait"}
)

type fixture struct {
	*testing.T
	home string
	stop context.CancelFunc
	// The wait method reports to started and cancelled, and returns on proceed.
	started, cancelled, proceed chan struct{}
	served                      chan error
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func receive[T any](t testing.TB, from chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(timeout):
		t.Fatal("gave up waiting")
		panic("unreachable")
	}
}

func serve(t *testing.T, home string, adjust ...func(*limits)) *fixture {
	server, err := Listen(home)
	must(t, err)
	for _, change := range adjust {
		change(&server.limits)
	}
	ctx, stop := context.WithCancel(context.Background())
	f := &fixture{t, home, stop, make(chan struct{}, 9), make(chan struct{}, 9), make(chan struct{}), make(chan error, 1)}
	echoMethod.Handle(server, func(_ context.Context, p GetParams) (GetParams, error) {
		switch p.ID {
		case "panic":
			panic("planted")
		case "missing":
			return p, fmt.Errorf("look up: %w", Errorf(CodeNotFound, "nothing"))
		case "broken":
			return p, io.ErrClosedPipe
		}
		return p, nil
	})
	waitMethod.Handle(server, func(ctx context.Context, _ Empty) (Empty, error) {
		f.started <- struct{}{}
		select {
		case <-f.proceed:
		case <-ctx.Done():
			f.cancelled <- struct{}{}
		}
		return Empty{}, ctx.Err()
	})
	DaemonStop.Handle(server, func(ctx context.Context, _ Empty) (StopResult, error) {
		stop()
		// The reply must get through although the connection has begun to stop.
		c := ctx.Value(connectionKey{}).(*connection)
		return StopResult{PID: 7}, worker.Poll(t.Context(), time.Millisecond, func() bool {
			c.mu.Lock()
			defer c.mu.Unlock()
			return c.stopping
		})
	})
	go func() {
		f.served <- server.Serve(ctx)
		close(f.served)
	}()
	t.Cleanup(func() {
		stop()
		must(t, receive(t, f.served))
		must(t, server.Close())
	})
	return f
}

func (f *fixture) client() *Client {
	client, err := Dial(f.Context(), f.home)
	must(f, err)
	f.Cleanup(func() { _ = client.Close() })
	return client
}

func (f *fixture) raw() *framer {
	socket, err := dialSocket(f.Context(), f.home)
	must(f, err)
	watchdog := time.AfterFunc(timeout, func() { _ = socket.Close() })
	f.Cleanup(func() { watchdog.Stop(); _ = socket.Close() })
	return newFramer(socket, maxReplyBytes, timeout)
}

func expect(t testing.TB, frames *framer, id string, code int) {
	t.Helper()
	body, err := frames.read()
	must(t, err)
	var reply struct {
		Version string `json:"jsonrpc"`
		ID      json.RawMessage
		Result  json.RawMessage
		Error   Error
	}
	must(t, json.Unmarshal(body, &reply))
	if reply.Version != "2.0" || string(reply.ID) != id || reply.Error.Code != code || (reply.Result != nil) != (code == 0) {
		t.Errorf("got %.300s, want id %s and code %d", body, id, code)
	}
}

func codeOf(err error) int {
	coded := &Error{}
	errors.As(err, &coded)
	return coded.Code
}

func TestOneConnectionSurvivesEveryRequest(t *testing.T) {
	frames := serve(t, t.TempDir()).raw()
	for _, c := range []struct {
		body, id string
		code     int
	}{
		{`{"id":1,`, "null", CodeParseError},
		{``, "null", CodeParseError},
		{`[]`, "null", CodeInvalidRequest},
		{`null`, "null", CodeInvalidRequest},
		{`7`, "null", CodeInvalidRequest},
		{`{"id":1}`, "1", CodeInvalidRequest},
		{`{"id":1,"method":4}`, "1", CodeInvalidRequest},
		{`{"id":{},"method":"echo"}`, "null", CodeInvalidRequest},
		{`{"jsonrpc":"1.0","id":1,"method":"echo"}`, "1", CodeInvalidRequest},
		{`{"params":` + strings.Repeat("[", 99) + strings.Repeat("]", 99) + `}`, "null", CodeInvalidRequest},
		{strings.Repeat(" ", maxRequestBytes+1), "null", CodeInvalidRequest},
		{`{"id":1,"method":"nope"}`, "1", CodeMethodNotFound},
		{`{"id":1,"method":"echo","params":["a"]}`, "1", CodeInvalidParams},
		{`{"id":1,"method":"echo","params":{"id":5}}`, "1", CodeInvalidParams},
		{`{"id":1,"method":"nope","params":{"protocol":2}}`, "1", CodeProtocol},
		{`{"id":1,"method":"echo","params":{"id":"panic"}}`, "1", CodeInternal},
		{`{"id":1,"method":"echo","params":{"id":"broken"}}`, "1", CodeInternal},
		{`{"id":1,"method":"echo","params":{"id":"missing"}}`, "1", CodeNotFound},
		{`{"id":null,"method":"echo"}`, "null", 0},
		{`{"id":-1,"method":"echo","params":null}`, "-1", 0},
		{`{"id": 1.5 ,"method":"echo","params":{"new":1},"extra":1}`, "1.5", 0},
		{`{"id":"é\"<","method":"echo","params":{"id":"\"` + strings.Repeat("[", 99) + `"}}`, `"é\"<"`, 0},
		{`{"id":0,"method":"daemon/stop","params":{"protocol":2}}`, "0", 0},
	} {
		must(t, frames.write([]byte(`{"method":"a notification gets no reply"}`)))
		must(t, frames.write([]byte(c.body)))
		expect(t, frames, c.id, c.code)
	}
}

func TestHeaders(t *testing.T) {
	f := serve(t, t.TempDir())
	const body = `{"id":1,"method":"echo"}`
	frames := f.raw()
	for _, b := range fmt.Appendf(nil, "\ncontent-type: x\r\ncontent-length:%d\n\n%s\n", len(body)+1, body) {
		_, err := frames.conn.Write([]byte{b})
		must(t, err)
	}
	expect(t, frames, "1", 0)
	for _, bad := range []string{body, "Content-Length: -1\r\n\r\n", "A: b\r\n\r\n", strings.Repeat("x", 5000), strings.Repeat("A: b\r\n", 1000)} {
		frames := f.raw()
		_, _ = io.WriteString(frames.conn, bad)
		expect(t, frames, "null", CodeParseError)
	}
}

func TestStalledFrameIsDroppedButIdleConnectionStays(t *testing.T) {
	f := serve(t, t.TempDir(), func(l *limits) { l.frameTimeout = 500 * time.Millisecond })
	idle, stalled := f.client(), f.raw()
	_, err := echoMethod.Call(t.Context(), idle, GetParams{})
	must(t, err)
	_, _ = io.WriteString(stalled.conn, "Content-Length: 9\r\n\r\n{")
	if _, err := stalled.read(); !errors.Is(err, io.EOF) {
		t.Errorf("stalled: %v", err)
	}
	_, err = echoMethod.Call(t.Context(), idle, GetParams{})
	must(t, err)
}

func TestConcurrentCalls(t *testing.T) {
	client := serve(t, t.TempDir()).client()
	var calls sync.WaitGroup
	for i := range 200 {
		calls.Go(func() {
			want := GetParams{ID: fmt.Sprint("日本", i)}
			if got, err := echoMethod.Call(t.Context(), client, want); got != want || err != nil {
				t.Errorf("got %v, %v; want %v", got, err, want)
			}
		})
	}
	calls.Wait()
}

func TestHandlersAreCancelled(t *testing.T) {
	f := serve(t, t.TempDir())
	for _, how := range []string{"context", "disconnect", "stop"} {
		client, done := f.client(), make(chan error, 1)
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			_, err := waitMethod.Call(ctx, client, Empty{})
			done <- err
		}()
		receive(t, f.started)
		map[string]func(){"context": cancel, "disconnect": func() { _ = client.Close() }, "stop": f.stop}[how]()
		receive(t, f.cancelled)
		if err := receive(t, done); how == "context" && !errors.Is(err, context.Canceled) || how != "context" && codeOf(err) != CodeUnavailable {
			t.Errorf("%s: %v", how, err)
		}
		cancel()
	}
}

// probedConn reports each empty write, by which the server looks for a client that has gone.
type probedConn struct {
	net.Conn
	probed worker.Signal
}

func (c probedConn) Write(data []byte) (int, error) {
	if len(data) == 0 {
		defer c.probed.Send()
	}
	return c.Conn.Write(data)
}

func TestHalfClosedClientGetsItsReply(t *testing.T) {
	f := &fixture{T: t, home: t.TempDir()}
	server, err := Listen(f.home)
	must(t, err)
	defer server.Close()
	server.requests = make(chan struct{}, 1)
	probed := worker.NewSignal()
	waitMethod.Handle(server, func(ctx context.Context, _ Empty) (Empty, error) {
		for range 3 {
			_ = worker.Wait(ctx, probed)
		}
		return Empty{}, ctx.Err()
	})
	frames := f.raw()
	socket, err := server.endpoint.listener.Accept()
	must(t, err)
	must(t, frames.write([]byte(`{"id":1,"method":"wait"}`)))
	must(t, frames.conn.(*net.UnixConn).CloseWrite())
	go serveConnection(t.Context(), server, newFramer(probedConn{socket, probed}, maxRequestBytes, timeout))
	expect(t, frames, "1", 0)
}

func TestABatchIsAnsweredInOrderAndOnlyWhereDue(t *testing.T) {
	frames := serve(t, t.TempDir()).raw()
	must(t, frames.write([]byte(`[{"method":"echo"}]`)))
	must(t, frames.write([]byte(` [{"id":"<","method":"echo","params":{"id":"a"}}, {"method":"echo"}, 7, {"id":2,"method":"$/cancelRequest"}]`)))
	got, err := frames.read()
	must(t, err)
	const want = `[{"id":"<","result":{"id":"a"},"jsonrpc":"2.0"},` +
		`{"id":null,"error":{"code":-32600,"message":"a request must be a JSON object"},"jsonrpc":"2.0"},` +
		`{"id":2,"result":null,"jsonrpc":"2.0"}]`
	if string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestCaps(t *testing.T) {
	f := serve(t, t.TempDir(), func(l *limits) { l.connections, l.requests, l.requestsPerConnection = 3, 2, 1 })
	var connections []*framer
	for range 2 {
		frames := f.raw()
		must(t, frames.write([]byte(`{"id":"a","method":"wait"}`)))
		receive(t, f.started)
		must(t, frames.write([]byte(`{"id":2,"method":"echo"}`)))
		expect(t, frames, "2", CodeBusy)
		connections = append(connections, frames)
	}
	for _, limit := range []string{"requests", "connections"} {
		if _, err := echoMethod.Call(t.Context(), f.client(), GetParams{}); codeOf(err) != CodeBusy || !strings.Contains(err.Error(), limit) {
			t.Errorf("too many %s: %v", limit, err)
		}
	}
	must(t, connections[0].write([]byte(`{"method":"$/cancelRequest","params":{"id":"\u0061"}}`)))
	expect(t, connections[0], `"a"`, CodeCancelled)
}

func TestStopFlushesRepliesAndOutlastsDeafClients(t *testing.T) {
	f := serve(t, t.TempDir())
	deaf := f.raw()
	must(t, deaf.write([]byte(`{"id":1,"method":"echo","params":{"id":"`+strings.Repeat("x", 1<<20)+`"}}`)))
	_, err := deaf.reader.Peek(1)
	must(t, err)
	if got, err := DaemonStop.Call(t.Context(), f.client(), Empty{}); got.PID != 7 {
		t.Errorf("got %v, %v", got, err)
	}
	must(t, receive(t, f.served))
}

func TestCallHonoursContextWhenNobodyReads(t *testing.T) {
	f := &fixture{T: t, home: t.TempDir()}
	server, err := Listen(f.home)
	must(t, err)
	defer server.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	start := time.Now()
	_, err = echoMethod.Call(ctx, f.client(), GetParams{ID: strings.Repeat("x", 1<<20)})
	if !errors.Is(err, context.DeadlineExceeded) || time.Since(start) >= frameTimeout {
		t.Errorf("got %v after %v", err, time.Since(start))
	}
}
