// Package rpc is the daemon's protocol and both ends of its private socket:
// JSON-RPC 2.0, framed as in the Language Server Protocol.
package rpc

import (
	"errors"
	"fmt"
)

// The codes of an Error.
const (
	CodeParseError     = -32700
	CodeInvalidRequest = -32600
	CodeMethodNotFound = -32601
	CodeInvalidParams  = -32602
	CodeInternal       = -32603
	// CodeCancelled answers a request that its client gave up.
	CodeCancelled = -32800
	// CodeProtocol means that client and daemon have different protocol numbers.
	CodeProtocol = -32010
	// CodeBusy means that the request was not started, and can be sent again.
	CodeBusy = -32011
	// CodeNotFound means that the thing asked for does not exist.
	CodeNotFound = -32012
	// CodeUnavailable means that the daemon cannot do this now, or is stopping.
	CodeUnavailable = -32013
)

var (
	// ErrNotRunning means that no daemon listens for a home.
	ErrNotRunning = errors.New("the daemon is not running")
	// ErrRunning means that another daemon owns a home.
	ErrRunning = errors.New("a daemon is already running")
	// ErrUnauthorized means that the socket is not private to this user.
	ErrUnauthorized = errors.New("the daemon's socket is not private to this user")
)

// Error is a failure that the daemon reports. Find it with errors.As.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

// Error returns the message.
func (e *Error) Error() string { return e.Message }

// Errorf returns an *Error. A handler's other errors go out as CodeInternal.
func Errorf(code int, format string, args ...any) error {
	return newError(code, format, args...)
}

func newError(code int, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Errorf(format, args...).Error()}
}

func wireError(err error) *Error {
	coded := &Error{Code: CodeInternal}
	errors.As(err, &coded)
	return &Error{Code: coded.Code, Message: err.Error()}
}
