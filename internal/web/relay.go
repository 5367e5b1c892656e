package web

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"aforesaid/rpc"
)

const maxBody = 1 << 20

type forwarder func(ctx context.Context, home string, params io.Reader) (any, error)

// allowed has the methods that the page uses. None of them reads or writes a
// file of the caller's choosing.
var allowed = func() map[string]forwarder {
	methods := map[string]forwarder{}
	allow(methods, rpc.Status)
	allow(methods, rpc.ProjectList)
	allow(methods, rpc.SessionList)
	allow(methods, rpc.SessionTimeline)
	allow(methods, rpc.SessionActivity)
	allow(methods, rpc.MemorySearch)
	allow(methods, rpc.MemoryGet)
	allow(methods, rpc.MemoryRemember)
	allow(methods, rpc.MemoryForget)
	allow(methods, rpc.MemoryMute)
	allow(methods, rpc.RuleList)
	allow(methods, rpc.RuleSuggest)
	allow(methods, rpc.RuleAccept)
	allow(methods, rpc.RuleDismiss)
	allow(methods, rpc.RecallLog)
	allow(methods, rpc.RecallUsage)
	allow(methods, rpc.RecallExplain)
	return methods
}()

func allow[P, R any](methods map[string]forwarder, method rpc.Method[P, R]) {
	methods[method.Name()] = func(ctx context.Context, home string, body io.Reader) (any, error) {
		var params P
		decoder := json.NewDecoder(body)
		// A field dropped here would get past the daemon's own strictness.
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&params); err != nil {
			return nil, rpc.Errorf(rpc.CodeInvalidParams, "send the parameters of %s as a JSON object of at most 1 MB: %v", method.Name(), err)
		}
		// With a connection for each call, a restart of the daemon needs no repair.
		client, err := rpc.Dial(ctx, home)
		if err != nil {
			return nil, err
		}
		defer client.Close()
		return method.Call(ctx, client, params)
	}
}

// relay makes one call. A browser that gives up cancels it.
func (s *Server) relay(w http.ResponseWriter, r *http.Request) {
	forward, ok := allowed[r.PathValue("method")]
	if !ok {
		refuse(w, http.StatusNotFound, rpc.CodeMethodNotFound, "the page may not call that method; use `aforesaid rpc --stdio`")
		return
	}
	result, err := forward(r.Context(), s.home, http.MaxBytesReader(w, r.Body, maxBody))
	if err != nil {
		fail(w, err)
		return
	}
	respond(w, http.StatusOK, result)
}

func fail(w http.ResponseWriter, err error) {
	refusal := &rpc.Error{Code: rpc.CodeUnavailable, Message: err.Error()}
	status := http.StatusBadGateway
	errors.As(err, &refusal)
	switch refusal.Code {
	case rpc.CodeInvalidParams:
		status = http.StatusBadRequest
	case rpc.CodeNotFound:
		status = http.StatusNotFound
	case rpc.CodeUnavailable, rpc.CodeBusy:
		status = http.StatusServiceUnavailable
	case rpc.CodeMethodNotFound, rpc.CodeProtocol:
		refusal.Message = "the daemon is another version than this page; run `aforesaid service restart`, then `aforesaid web` again"
	}
	respond(w, status, refusal)
}

func refuse(w http.ResponseWriter, status, code int, message string) {
	respond(w, status, rpc.Error{Code: code, Message: message})
}

func respond(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the browser has gone
}
