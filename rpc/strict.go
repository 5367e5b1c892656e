package rpc

import (
	"bytes"
	"encoding/json"
	"strings"
)

// refuseUnknown fails if the params, which have been decoded once, have a field that P lacks.
func refuseUnknown[P any](raw json.RawMessage) error {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(raw, &fields); err != nil {
		return err
	}
	delete(fields, "protocol")
	delete(fields, "workDoneToken")
	rest, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(rest))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(new(P)); err != nil {
		return Errorf(CodeInvalidParams, "%.100s; nothing was changed. If the client is newer, restart the daemon: `aforesaid service restart`",
			strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}
