package rpc

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"net"
	"os"
	"reflect"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"aforesaid/internal/base/worker"
)

// limits bound what clients can make a server hold.
type limits struct {
	connections int
	// One connection gets a share of the requests, so that it cannot starve the hooks.
	requests, requestsPerConnection int
	frameTimeout, repairInterval    time.Duration
}

type handler struct {
	signature Signature
	run       func(ctx context.Context, params json.RawMessage) (any, error)
}

// Server answers requests on a home's socket.
type Server struct {
	limits limits
	// requests has one element for each request in flight.
	requests chan struct{}

	mu        sync.Mutex
	handlers  map[string]handler
	otherwise handler
	endpoint  *endpoint // nil once closed
}

// Listen makes this process the daemon of home, or fails with ErrRunning.
// Clients can connect at once; their requests wait for Serve.
func Listen(home string) (*Server, error) {
	endpoint, err := openEndpoint(home)
	if err != nil {
		return nil, err
	}
	return &Server{
		limits: limits{
			connections: 512, requests: 1024, requestsPerConnection: 256,
			frameTimeout: frameTimeout, repairInterval: 2 * time.Second,
		},
		handlers: map[string]handler{},
		endpoint: endpoint,
	}, nil
}

// Handle makes fn answer the method. Calls run concurrently. Their context
// ends when the client cancels or disconnects, or when the server stops.
func (m Method[P, R]) Handle(s *Server, fn func(context.Context, P) (R, error)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	run := func(ctx context.Context, raw json.RawMessage) (any, error) {
		var params P
		if err := decodeParams(raw, &params); err != nil {
			return nil, err
		}
		if m.strict {
			if err := refuseUnknown[P](raw); err != nil {
				return nil, err
			}
		}
		return fn(ctx, params)
	}
	s.handlers[m.name] = handler{Signature{m.name, reflect.TypeFor[P](), reflect.TypeFor[R]()}, run}
}

// RefuseOthers answers every method that has no handler with err.
func (s *Server) RefuseOthers(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.otherwise.run = func(context.Context, json.RawMessage) (any, error) { return nil, err }
}

// Methods returns the names of the handled methods, sorted.
func (s *Server) Methods() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.handlers))
}

// Signatures describes the handled methods, in the order of Methods.
func (s *Server) Signatures() (all []Signature) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(s.handlers)) {
		all = append(all, s.handlers[name].signature)
	}
	return all
}

// Serve answers requests until ctx ends. It then cancels the handlers, sends
// their replies, and returns nil. It fails if the home is deleted or taken over.
// Call it once.
func (s *Server) Serve(ctx context.Context) error {
	s.requests = make(chan struct{}, s.limits.requests)
	connections := make(chan struct{}, s.limits.connections)
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	running.Go(func() {
		<-ctx.Done()
		s.stopAccepting()
	})

	for {
		listener, err := s.listener(ctx)
		if listener == nil {
			return err
		}
		_ = listener.SetDeadline(time.Now().Add(worker.UntilTick(s.limits.repairInterval)))
		for {
			socket, err := listener.Accept()
			if errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, net.ErrClosed) {
				break
			}
			if err != nil {
				// Most likely out of descriptors, which passes.
				time.Sleep(50 * time.Millisecond)
				continue
			}
			if err := checkPeer(socket); err != nil {
				slog.Warn("refused a connection", "error", err)
				_ = socket.Close()
				continue
			}
			frames := newFramer(socket, maxRequestBytes, s.limits.frameTimeout)
			select {
			case connections <- struct{}{}:
				running.Go(func() {
					defer func() { <-connections }()
					serveConnection(ctx, s, frames)
				})
			default:
				refusal, _ := json.Marshal(replyOf(nil, nil, Errorf(CodeBusy, "the daemon has too many connections; try again")))
				_ = frames.write(refusal)
				_ = socket.Close()
			}
		}
	}
}

// listener returns a reachable listener, or nil when serving is over.
func (s *Server) listener(ctx context.Context) (*net.UnixListener, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() != nil || s.endpoint == nil {
		return nil, nil //nolint:nilerr // stopping is no failure
	}
	if err := s.endpoint.repair(); err != nil {
		return nil, err
	}
	return s.endpoint.listener, nil
}

func (s *Server) stopAccepting() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.endpoint != nil {
		_ = s.endpoint.listener.Close()
	}
}

// Close removes the socket and then releases the lock, after which another
// daemon may start. Call it once everything else in the home is closed.
func (s *Server) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	endpoint := s.endpoint
	if endpoint == nil {
		return nil
	}
	s.endpoint = nil
	return endpoint.close()
}

// dispatch runs one request and encodes its result.
func (s *Server) dispatch(ctx context.Context, method string, params json.RawMessage) (result json.RawMessage, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			// Params hold the user's prompts, and stay out of the log.
			slog.Error("a handler panicked", "method", method, "panic", cause, "stack", string(debug.Stack()))
			err = Errorf(CodeInternal, "%s failed inside the daemon; its log has the details", method)
		}
	}()
	// The protocol comes first: it explains an unknown method or unreadable params.
	head := struct {
		Protocol  int             `json:"protocol"`
		WorkToken json.RawMessage `json:"workDoneToken"`
	}{Protocol: 1}
	if err := decodeParams(params, &head); err != nil {
		return nil, err
	}
	// One call diagnoses a mismatch and the other cures it, so both work across protocols.
	if head.Protocol != Protocol && method != Initialize.name && method != DaemonStop.name {
		return nil, Errorf(CodeProtocol, "the client speaks protocol %d and the daemon protocol %d; "+
			"restart the daemon: run `aforesaid service stop`, and the next command starts it again", head.Protocol, Protocol)
	}
	s.mu.Lock()
	handle := s.handlers[method]
	if handle.run == nil {
		handle = s.otherwise
	}
	s.mu.Unlock()
	if handle.run == nil {
		return nil, Errorf(CodeMethodNotFound, "unknown method %.80q; initialize lists the methods", method)
	}
	if head.WorkToken != nil && string(head.WorkToken) != "null" {
		ctx = context.WithValue(ctx, workTokenKey{}, head.WorkToken)
	}
	value, err := handle.run(ctx, params)
	if err != nil {
		return nil, err
	}
	return json.Marshal(value)
}

func decodeParams(raw json.RawMessage, params any) error {
	if raw[0] != '{' {
		return Errorf(CodeInvalidParams, `"params" must be an object`)
	}
	err := json.Unmarshal(raw, params)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return Errorf(CodeInvalidParams, "parameter %q must be %s, not %.40s", mismatch.Field, jsonKind(mismatch.Type), mismatch.Value)
	}
	if err != nil {
		return Errorf(CodeInvalidParams, "bad params: %v", err)
	}
	return nil
}

func jsonKind(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "an array"
	case reflect.Map, reflect.Struct:
		return "an object"
	case reflect.Float64:
		return "a number"
	}
	return "a whole number"
}
