package api

import (
	"context"
	"errors"
	"testing"

	"aforesaid/rpc"
)

func TestAnInvalidPauseOrResumeIsRefusedBeforeAnyFileIsRead(t *testing.T) {
	a := Projects{ReadAll: func(context.Context) error {
		t.Error("it waited for the import")
		return nil
	}}
	for _, method := range []func(context.Context, rpc.PauseParams) (rpc.PauseResult, error){a.pause, a.resume} {
		var refused *rpc.Error
		if _, err := method(t.Context(), rpc.PauseParams{Project: "p", SessionID: "s"}); !errors.As(err, &refused) || refused.Code != rpc.CodeInvalidParams {
			t.Errorf("got %v", err)
		}
	}
}
