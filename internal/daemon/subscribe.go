package daemon

import (
	"context"
	"time"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/project/registry"
	"aforesaid/internal/recall"
	"aforesaid/internal/store"
	"aforesaid/rpc"
)

const (
	// mostNotices is how many changes are told singly. More become one refresh.
	mostNotices = 50
	// A subscriber rests between rounds, so that a busy daemon costs it little.
	noticeRest = 50 * time.Millisecond
	importRest = time.Second
)

// A subscription reads the record from its own position, at its own pace. So
// nothing is queued for it, and no writer waits for it.
type subscription struct {
	*daemon
	dir      string
	position store.Position
	lastUse  int64
	progress reporter
	paused   <-chan struct{}
}

func (d *daemon) subscribe(ctx context.Context, p rpc.SubscribeParams) (rpc.Empty, error) {
	if p.Cwd != "" {
		if err := checkCwd(p.Cwd); err != nil {
			return rpc.Empty{}, err
		}
	}
	s := &subscription{daemon: d, dir: p.Cwd, progress: reporter{token: rpc.ImportToken}}
	s.position, _ = d.follower.Position()
	s.paused = d.lifecycle.pausesChanged.next()
	err := d.readLedger(ctx, func(v store.View) (err error) {
		s.lastUse, err = v.LastUse()
		return err
	})
	if err == nil {
		rpc.Stream(ctx, s.run)
	}
	return rpc.Empty{}, err
}

func (d *daemon) unsubscribe(ctx context.Context, _ rpc.Empty) (rpc.Empty, error) {
	rpc.Stream(ctx, nil)
	return rpc.Empty{}, nil
}

func (s *subscription) run(ctx context.Context) {
	for {
		written := s.ledger.Written()
		indexed, moved := s.follower.Position()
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
		select {
		case <-ctx.Done():
			return
		case <-time.After(rest):
		}
	}
}

// tell fails only if the client has gone.
func (s *subscription) tell(ctx context.Context, indexed store.Position) error {
	notices, err := store.Read(ctx, s.db, func(v store.View) ([]rpc.Notice, error) { return s.gather(v, indexed) })
	if s.position = indexed; err != nil {
		notices = []rpc.Notice{{Type: rpc.NoticeRefresh}} // the client's own call will say what is wrong
	}
	select {
	case <-s.paused:
		s.paused = s.lifecycle.pausesChanged.next()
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
	if len(uses) > 0 {
		s.lastUse = uses[0].PageKey().Num
	}
	refresh := []rpc.Notice{{Type: rpc.NoticeRefresh}}
	rebuilt := indexed.Database != s.position.Database || indexed.Epoch != s.position.Epoch
	if rebuilt && s.position.Database != "" || len(uses) > mostNotices || len(changes) > mostNotices && changes[mostNotices].Seq <= indexed.Seq {
		return refresh, err
	}
	for i := 0; err == nil && i < len(changes) && changes[i].Seq <= indexed.Seq; i++ {
		var m store.Memory
		if m, err = v.Memory(changes[i].Memory, store.WithoutOutput); m.Num == 0 {
			return refresh, err
		}
		if wanted(m.Project) && !m.Duplicate {
			notice := rpc.Notice{Type: rpc.NoticeMemory, Memory: new(wireHit(recall.Opening(m)))}
			if m.Kind == kinds.Checkpoint {
				notice.Type = rpc.NoticeCheckpoint
			}
			notices = append(notices, notice)
		}
	}
	for i := len(uses) - 1; err == nil && i >= 0; i-- {
		if wanted(uses[i].Project) {
			var served rpc.Served
			served, err = wireUse(v, uses[i])
			notices = append(notices, rpc.Notice{Type: rpc.NoticeInjection, Served: &served})
		}
	}
	return notices, err
}
