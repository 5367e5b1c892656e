// Package api answers the daemon's RPC methods. Each type here serves one group
// of them: it checks the parameters, calls the part that does the work, and
// converts the result.
package api

import (
	"context"
	"errors"
	"regexp"

	"aforesaid/internal/memory"
	"aforesaid/internal/memory/policy"
	"aforesaid/internal/project/registry"
	"aforesaid/internal/recall"
	"aforesaid/internal/store"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

const (
	defaultHits = 10
	maxHits     = 1000
)

func invalid(format string, args ...any) error {
	return rpc.Errorf(rpc.CodeInvalidParams, format, args...)
}

// refusal gives the errors that a user can fix their code and next step.
func refusal(err error) error {
	switch {
	case errors.Is(err, registry.ErrNoProject):
		return rpc.Errorf(rpc.CodeNotFound, "%v; `aforesaid project list` shows the projects", err)
	case errors.Is(err, memory.ErrUnknown):
		return rpc.Errorf(rpc.CodeNotFound, "%v; `aforesaid search` and `aforesaid sessions` show ids", err)
	case policy.IsHeld(err), errors.Is(err, policy.ErrNotCaptured):
		return rpc.Errorf(rpc.CodeUnavailable, "%v", err)
	}
	return err
}

// absolute matches a path of any system: a transcript may come from another machine.
var absolute = regexp.MustCompile(`^(?:/|\\\\|[A-Za-z]:[/\\])`)

func checkCwd(cwd string) error {
	if !absolute.MatchString(cwd) {
		return invalid("cwd is %q; give an absolute directory of the project", plain.Cut(cwd, 200))
	}
	return nil
}

func checkScope(scope string) error {
	if scope != "" && scope != "all" && scope != "project" {
		return invalid(`scope is %q; give "all" or "project"`, plain.Cut(scope, 40))
	}
	return nil
}

// memoryByID takes an id that may be cut short.
func memoryByID(ctx context.Context, reader *recall.Reader, id string) (store.Memory, error) {
	if id == "" {
		return store.Memory{}, invalid("id is empty; give the id of a search hit or citation")
	}
	m, err := reader.Get(ctx, id)
	switch {
	case errors.Is(err, recall.ErrNotFound):
		return m, rpc.Errorf(rpc.CodeNotFound, "no memory has the id %q; `aforesaid search` shows ids", plain.Cut(id, 40))
	case errors.Is(err, recall.ErrAmbiguous):
		return m, invalid("several ids start with %q; give more of it", id)
	}
	return m, err
}

// sessionByID returns the zero Session for an id that none has.
func sessionByID(ctx context.Context, db *store.DB, id string) (store.Session, error) {
	sessions, err := store.Read(ctx, db, func(v store.View) ([]store.Session, error) { return v.SessionsCalled(id) })
	if len(sessions) == 0 {
		return store.Session{}, err
	}
	return sessions[0], err
}
