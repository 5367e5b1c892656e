package world

import (
	"errors"
	"fmt"

	"aforesaid/rpc"
)

// AwaitVectors returns once all that is on disk is embedded, if there is an
// embedder. It waits for as long as that makes progress.
func (w *World) AwaitVectors() (state *rpc.Semantic, err error) {
	status, err := Call(w, rpc.IngestSync, rpc.Empty{})
	for state = status.Semantic; err == nil && state != nil && (state.State != rpc.ModelReady || state.Previous != ""); {
		before := *state
		moved := Eventually(func() bool {
			status, err = Call(w, rpc.Status, rpc.Empty{})
			state = status.Semantic
			return state == nil || *state != before
		})
		if !moved {
			return state, errors.Join(err, fmt.Errorf("embedding is stuck: %+v", before))
		}
	}
	return state, err
}
