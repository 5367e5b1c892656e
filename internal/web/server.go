// Package web serves a page to the user's own browser, and relays its calls to
// the daemon.
package web

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"
)

// Server holds a loopback port, and the token that admits a browser to it.
type Server struct {
	home     string
	token    string
	listener net.Listener
	// ticket can be exchanged for the token once, so a browser's history may keep it.
	ticket   string
	redeemed atomic.Bool
}

// Listen takes a port for the daemon of home. Zero means any free one.
func Listen(ctx context.Context, home string, port int) (*Server, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp4", "127.0.0.1:"+strconv.Itoa(port))
	if err != nil {
		return nil, err
	}
	return &Server{home: home, token: rand.Text(), ticket: rand.Text(), listener: listener}, nil
}

// URL has the token in its fragment, which a browser sends to nobody.
func (s *Server) URL() string { return s.link("token=" + s.token) }

func (s *Server) link(fragment string) string {
	return "http://" + s.listener.Addr().String() + "/#" + fragment
}

// Close gives up the port.
func (s *Server) Close() error { return s.listener.Close() }

// Serve answers until ctx ends.
func (s *Server) Serve(ctx context.Context) error {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /", serveAsset)
	mux.HandleFunc("POST /token", s.redeem)
	mux.Handle("POST /rpc/{method...}", s.needToken(s.relay))
	mux.Handle("GET /events", s.needToken(s.stream))
	server := &http.Server{Handler: guard(mux), ReadHeaderTimeout: 30 * time.Second, MaxHeaderBytes: 64 << 10}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
