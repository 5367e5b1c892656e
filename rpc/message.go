package rpc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

const (
	cancelMethod = "$/cancelRequest"
	// exitMethod ends the connection, as a language client expects.
	exitMethod = "exit"
)

// A request is an incoming message whose envelope is valid.
type request struct {
	// id is as the client spelled it, and nil in a notification.
	id     json.RawMessage
	method string
	params json.RawMessage
}

// parseRequest checks a frame's body. With a failure it still returns the id,
// if there is a usable one.
func parseRequest(body []byte) (request, *Error) {
	var req request
	var fields map[string]json.RawMessage
	if failure := decodeMessage(body, &fields); failure != nil {
		return req, failure
	}
	if id, ok := fields["id"]; ok {
		if bytes.ContainsAny(id[:1], "{[tf") {
			return req, newError(CodeInvalidRequest, `"id" must be a string, a number or null`)
		}
		req.id = validUTF8(id)
	}
	if version, ok := fields["jsonrpc"]; ok && string(version) != `"2.0"` {
		return req, newError(CodeInvalidRequest, `"jsonrpc" must be "2.0"`)
	}
	if json.Unmarshal(fields["method"], &req.method) != nil || req.method == "" {
		return req, newError(CodeInvalidRequest, `a request needs a "method", as a string`)
	}
	req.params = fields["params"]
	if req.params == nil || string(req.params) == "null" {
		req.params = json.RawMessage("{}")
	}
	return req, nil
}

// validUTF8 is for what is sent back as it came.
func validUTF8(raw json.RawMessage) json.RawMessage { return bytes.ToValidUTF8(raw, []byte("\ufffd")) }

func decodeMessage(body []byte, into any) *Error {
	if nestsDeeperThan(body, maxNesting) {
		return newError(CodeInvalidRequest, "the message nests deeper than %d levels", maxNesting)
	}
	err := json.Unmarshal(body, into)
	var syntax *json.SyntaxError
	switch {
	case errors.As(err, &syntax):
		return newError(CodeParseError, "the message is not JSON: %v at byte %d", err, syntax.Offset)
	case err != nil:
		return newError(CodeInvalidRequest, "a request must be a JSON object")
	}
	return nil
}

// encodeReply keeps the id as the client spelled it, which json.Marshal would not. A nil id is null.
func encodeReply(id, result json.RawMessage, err error) []byte {
	if id == nil {
		id = json.RawMessage("null")
	}
	if err == nil {
		return fmt.Appendf(nil, `{"id":%s,"result":%s,"jsonrpc":"2.0"}`, id, result)
	}
	coded := &Error{Code: CodeInternal}
	errors.As(err, &coded)
	failure, _ := json.Marshal(Error{coded.Code, err.Error()}) // a number and a string always encode
	return fmt.Appendf(nil, `{"id":%s,"error":%s,"jsonrpc":"2.0"}`, id, failure)
}

func nestsDeeperThan(body []byte, limit int) bool {
	depth, inString := 0, false
	for i := 0; i < len(body); i++ {
		switch c := body[i]; {
		case c == '"':
			inString = !inString
		case inString:
			if c == '\\' {
				i++
			}
		case c == '{' || c == '[':
			depth++
			if depth > limit {
				return true
			}
		case c == '}' || c == ']':
			depth--
		}
	}
	return false
}
