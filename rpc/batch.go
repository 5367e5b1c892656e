package rpc

import (
	"bytes"
	"encoding/json"
)

func isBatch(body []byte) bool { return bytes.HasPrefix(bytes.TrimLeft(body, " \t\r\n"), []byte("[")) }

// startBatch answers an array of requests, which jsonrpc2 cannot read. They
// run in order, so that one may rely on the one before.
func (c *connection) startBatch(body []byte) {
	var members []json.RawMessage
	failure := decodeMessage(body, &members)
	if most := c.server.limits.requestsPerConnection; failure == nil && (len(members) == 0 || len(members) > most) {
		failure = newError(CodeInvalidRequest, "the batch has %d requests; send from 1 to %d", len(members), most)
	}
	if failure != nil {
		c.refuse(nil, failure)
		return
	}
	type member struct {
		id     json.RawMessage
		silent bool
		finish func() (json.RawMessage, error)
	}
	batch := make([]member, len(members))
	var admitted []*running
	for i, raw := range members {
		req, failure := parseRequest(raw)
		if failure != nil {
			batch[i] = member{id: req.id, finish: func() (json.RawMessage, error) { return nil, failure }}
			continue
		}
		finish, f := c.begin(string(req.id), req.method, req.params)
		batch[i] = member{id: req.id, silent: req.id == nil, finish: finish}
		if f != nil {
			admitted = append(admitted, f)
		}
	}
	answer := func() {
		var replies []reply
		for _, m := range batch {
			if result, err := m.finish(); !m.silent {
				replies = append(replies, replyOf(m.id, result, err))
			}
		}
		if len(replies) > 0 {
			_ = c.send(replies)
		}
		for _, f := range admitted {
			c.release(f)
		}
	}
	if len(admitted) == 0 {
		answer()
		return
	}
	c.handlers.Go(answer)
}

type reply struct {
	ID      json.RawMessage `json:"id"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *Error          `json:"error,omitempty"`
	Version string          `json:"jsonrpc"`
}

// replyOf takes a nil id for null.
func replyOf(id, result json.RawMessage, err error) reply {
	if err != nil {
		return reply{ID: id, Error: wireError(err), Version: "2.0"}
	}
	return reply{ID: id, Result: result, Version: "2.0"}
}
