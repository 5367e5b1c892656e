package rpc

import (
	"bytes"
	"encoding/json"
	"errors"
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
		req.id = bytes.ToValidUTF8(id, []byte("\ufffd"))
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

// forLibrary spells the request for jsonrpc2, which keeps only string and
// unsigned ids intact. The id's own JSON text travels through it as a string,
// and restoreID undoes that in the reply.
func (r request) forLibrary() []byte {
	body := append([]byte(`{"method":`), quote(r.method)...)
	if r.id != nil {
		body = append(append(body, `,"id":`...), quote(string(r.id))...)
	}
	return append(append(append(body, `,"params":`...), r.params...), '}')
}

// restoreID relies on jsonrpc2 writing a reply's id first. Notifications have
// none, and pass unchanged.
func restoreID(message []byte) ([]byte, error) {
	const start = `{"id":`
	rest, isReply := bytes.CutPrefix(message, []byte(start))
	if !isReply {
		return message, nil
	}
	var id string
	decoder := json.NewDecoder(bytes.NewReader(rest))
	if err := decoder.Decode(&id); err != nil {
		return nil, err
	}
	return append([]byte(start+id), rest[decoder.InputOffset():]...), nil
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // a string always encodes
	return quoted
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
