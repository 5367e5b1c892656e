package api

import (
	"context"
	"slices"
	"time"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/base/worker"
	"aforesaid/internal/project/registry"
	"aforesaid/internal/store"
	"aforesaid/internal/store/ledger"
	"aforesaid/rpc"
)

const (
	// mostNotices is how many changes are told singly. More become one refresh.
	mostNotices = 50
	// A subscriber rests between rounds, so that a busy daemon costs it little.
	noticeRest = 50 * time.Millisecond
	importRest = time.Second
)

// Subscriptions serves the methods that start and end notices.
type Subscriptions struct {
	Progress
	Ledger *ledger.Ledger
	// PausesChanged is needed because a pause changes no memory.
	PausesChanged *worker.Broadcast
}

// Register adds the methods to server.
func (a Subscriptions) Register(server *rpc.Server) {
	rpc.Subscribe.Handle(server, a.subscribe)
	rpc.Unsubscribe.Handle(server, a.unsubscribe)
	rpc.Shutdown.Handle(server, a.unsubscribe)
}

// A subscription reads the database from its own position, at its own pace. So
// nothing is queued for it, and no writer waits for it.
type subscription struct {
	Subscriptions
	dir      string
	position store.Position
	lastUse  int64
	progress reporter
	paused   <-chan struct{}
}

func (a Subscriptions) subscribe(ctx context.Context, p rpc.SubscribeParams) (rpc.Empty, error) {
	if p.Cwd != "" {
		if err := checkCwd(p.Cwd); err != nil {
			return rpc.Empty{}, err
		}
	}
	s := &subscription{Subscriptions: a, dir: p.Cwd, progress: reporter{token: rpc.ImportToken}}
	s.position, _ = a.Index.Position()
	s.paused = a.PausesChanged.Next()
	err := a.Ledger.View(ctx, func(v store.View) (err error) {
		s.lastUse, err = v.LastUse()
		return err
	})
	if err == nil {
		rpc.Stream(ctx, s.run)
	}
	return rpc.Empty{}, err
}

func (a Subscriptions) unsubscribe(ctx context.Context, _ rpc.Empty) (rpc.Empty, error) {
	rpc.Stream(ctx, nil)
	return rpc.Empty{}, nil
}

func (s *subscription) run(ctx context.Context) {
	for {
		written := s.Ledger.Written()
		indexed, moved := s.Index.Position()
		if s.tell(ctx, indexed) != nil {
			return
		}
		rest := noticeRest
		if s.progress.begun {
			rest = importRest
		} else {
			select {
			case <-ctx.Done():
			case <-moved:
			case <-written:
			case <-s.paused:
			}
		}
		if worker.Sleep(ctx, rest) != nil {
			return
		}
	}
}

// tell fails only if the client has gone.
func (s *subscription) tell(ctx context.Context, indexed store.Position) error {
	notices, err := store.Read(ctx, s.DB, func(v store.View) ([]rpc.Notice, error) { return s.gather(v, indexed) })
	s.position = indexed
	if err != nil {
		notices = []rpc.Notice{{Type: rpc.NoticeRefresh}} // the client's own call will say what is wrong
	}
	select {
	case <-s.paused:
		s.paused = s.PausesChanged.Next()
		notices = append(notices, rpc.Notice{Type: rpc.NoticeRefresh})
	default:
	}
	for _, notice := range notices {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err := rpc.MemoryNotice.Send(ctx, notice); err != nil {
			return err
		}
	}
	if now := s.importProgress(ctx); s.progress.begun || isLong(now) {
		return s.progress.report(ctx, now)
	}
	return nil
}

func (s *subscription) gather(v store.View, indexed store.Position) (notices []rpc.Notice, err error) {
	var own int64
	if s.dir != "" {
		if own, err = registry.Of(v, s.dir, store.Session{}); err != nil {
			return nil, err
		}
	}
	wanted := func(project int64) bool { return s.dir == "" || project == own && own != 0 }
	changes, err := v.Changes(s.position.Seq, mostNotices+1)
	if err != nil {
		return nil, err
	}
	uses, err := v.Uses(store.UseFilter{After: s.lastUse, Limit: mostNotices + 1, Handoffs: true})
	if err != nil {
		return nil, err
	}
	if len(uses) > 0 {
		s.lastUse = uses[0].PageKey().Num
	}
	changes = slices.DeleteFunc(changes, func(c store.Change) bool { return c.Seq > indexed.Seq })
	refresh := []rpc.Notice{{Type: rpc.NoticeRefresh}}
	replaced := indexed.Database != s.position.Database || indexed.Epoch != s.position.Epoch || indexed.Erasures != s.position.Erasures
	if replaced && s.position.Database != "" || len(uses) > mostNotices || len(changes) > mostNotices {
		return refresh, nil
	}
	for _, change := range changes {
		m, err := v.Extract(change.Memory, store.WithoutOutput, store.Outline)
		if m.Num == 0 || err != nil {
			return refresh, err
		}
		if wanted(m.Project) && !m.Duplicate {
			notice := rpc.Notice{Type: rpc.NoticeMemory, Memory: new(wireOpening(m))}
			if m.Kind == kinds.Checkpoint {
				notice.Type = rpc.NoticeCheckpoint
			}
			notices = append(notices, notice)
		}
	}
	for _, use := range slices.Backward(uses) {
		if wanted(use.Project) {
			served, err := wireUse(v, use)
			if err != nil {
				return nil, err
			}
			notices = append(notices, rpc.Notice{Type: rpc.NoticeInjection, Served: &served})
		}
	}
	return notices, nil
}
