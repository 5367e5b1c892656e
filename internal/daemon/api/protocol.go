package api

import (
	"context"
	"errors"
	"os"

	"aforesaid/internal/base/version"
	"aforesaid/internal/daemon/api/openrpc"
	"aforesaid/internal/store"
	"aforesaid/rpc"
)

// Protocol serves the methods that are about the daemon itself.
type Protocol struct {
	Stop func()
	DB   *store.DB
}

// Register adds the methods to server.
func (a Protocol) Register(server *rpc.Server) {
	rpc.Initialize.Handle(server, func(context.Context, rpc.Empty) (rpc.InitializeResult, error) {
		return Greeting(server, rpc.WorkProgress.Name(), rpc.MemoryNotice.Name()), nil
	})
	rpc.Discover.Handle(server, func(context.Context, rpc.Empty) (map[string]any, error) {
		return openrpc.Document(version.String(), rpc.Declared())
	})
	rpc.DaemonStop.Handle(server, func(context.Context, rpc.Empty) (rpc.StopResult, error) {
		a.Stop()
		return rpc.StopResult{PID: os.Getpid()}, nil
	})
	rpc.DatabaseCheck.Handle(server, func(ctx context.Context, _ rpc.Empty) (rpc.Empty, error) {
		err := a.DB.Check(ctx)
		if errors.Is(err, store.ErrDamaged) {
			err = rpc.Errorf(rpc.CodeUnavailable, "%v", err)
		}
		return rpc.Empty{}, err
	})
	rpc.DatabaseRecover.Handle(server, func(context.Context, rpc.Empty) (rpc.RecoverResult, error) {
		return rpc.RecoverResult{}, invalid("no damage is known, so nothing was changed; `aforesaid doctor` reads the whole database")
	})
}

// Greeting is the answer to initialize.
func Greeting(server *rpc.Server, notifications ...string) rpc.InitializeResult {
	return rpc.InitializeResult{
		Name: "aforesaid", Version: version.String(), Protocol: rpc.Protocol,
		Capabilities: rpc.Capabilities{Methods: server.Methods(), Notifications: notifications},
	}
}
