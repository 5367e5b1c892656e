package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"aforesaid/index"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/base/worker"
	"aforesaid/internal/daemon/api"
	"aforesaid/internal/launch"
	"aforesaid/internal/store"
	"aforesaid/rpc"
)

// An outage is a failure of the database or the index that a restart cannot cure.
type outage struct{ error }

func (o outage) Unwrap() error { return o.error }

// Run serves home until ctx ends or a client asks it to stop. It returns
// rpc.ErrRunning if another daemon has that home. While the database is damaged
// or cannot be written, it stands by and says so.
func Run(ctx context.Context, home paths.Home) error {
	return alternate(ctx, home, func(cause error) bool { return errors.Is(cause, store.ErrDamaged) || store.Unwritable(cause) })
}

// RunManaged is Run for a service manager, which would start a daemon that
// exits again and again. So it stands by whatever the outage.
func RunManaged(ctx context.Context, home paths.Home) error {
	return alternate(ctx, home, func(error) bool { return true })
}

func alternate(ctx context.Context, home paths.Home, standsBy func(cause error) bool) error {
	process := api.ThisProcess(home)
	for {
		var cause outage
		if err := run(ctx, process); !errors.As(err, &cause) || !standsBy(cause) {
			return err
		}
		s := &standby{Process: process, cause: cause, files: databaseStamp(home)}
		if err := s.run(ctx); err != nil || !s.over || ctx.Err() != nil {
			return err
		}
	}
}

// standby answers in the daemon's place. Hooks spool their events meanwhile.
type standby struct {
	api.Process
	server *rpc.Server
	stop   context.CancelFunc

	repairing sync.Mutex // admits one retry or recovery, and guards files and over
	files     string
	over      bool

	mu    sync.Mutex
	cause error
}

func (s *standby) run(ctx context.Context) (err error) {
	if s.server, err = rpc.Listen(s.Home.String()); err != nil {
		return errors.Join(s.cause, err)
	}
	defer func() { err = errors.Join(err, s.server.Close()) }()
	log, err := openLog(s.Home)
	if err != nil {
		return err
	}
	defer log.Close()
	slog.Error("standing by", "cause", s.cause)
	fmt.Fprintln(os.Stderr, "aforesaid:", s.explain(s.cause))
	launch.MarkStarted(s.Home.String())

	var retries sync.WaitGroup
	defer retries.Wait()
	ctx, s.stop = context.WithCancel(ctx)
	defer s.stop()
	retries.Go(func() {
		for tries := 1; worker.Sleep(ctx, worker.Backoff(tries, time.Minute)) == nil; tries++ {
			s.retry(ctx)
		}
	})
	s.refuseWith(s.cause)
	rpc.Initialize.Handle(s.server, s.initialize)
	rpc.Status.Handle(s.server, s.status)
	rpc.DatabaseRecover.Handle(s.server, s.recoverDatabase)
	rpc.DaemonStop.Handle(s.server, s.shutDown)
	return s.server.Serve(ctx)
}

func (s *standby) explain(cause error) string {
	if errors.Is(cause, store.ErrDamaged) {
		return fmt.Sprintf("%v. Nothing is stored or recalled, and the files in %s are left as they are; `aforesaid recover` saves what can be read", cause, s.Home)
	}
	advice := "remove that cause"
	if store.Unwritable(cause) {
		advice = "check the free space and permissions of " + s.Home.String()
	}
	return fmt.Sprintf("nothing can be stored or recalled (%v); %s, and it will catch up by itself", cause, advice)
}

func (s *standby) refuseWith(cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cause = cause
	s.server.RefuseOthers(rpc.Errorf(rpc.CodeUnavailable, "%s", s.explain(cause)))
}

func (s *standby) outage() (cause error, damaged bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.cause, errors.Is(s.cause, store.ErrDamaged)
}

// databaseStamp changes when someone touches the database's files.
func databaseStamp(home paths.Home) (stamp string) {
	for _, suffix := range []string{"", "-wal"} {
		if info, err := os.Stat(home.Path(paths.Database) + suffix); err == nil {
			stamp += fmt.Sprintln(suffix, info.Size(), info.ModTime().UnixNano())
		}
	}
	return stamp
}

// retry ends the standby if the daemon could now start, and reports whether it is over.
func (s *standby) retry(ctx context.Context) bool {
	if !s.repairing.TryLock() {
		return false
	}
	defer s.repairing.Unlock()
	_, damaged := s.outage()
	if s.over || damaged && databaseStamp(s.Home) == s.files {
		return s.over
	}
	db, err := openDatabase(s.Home)
	if err == nil {
		var ix *index.Index
		if damaged {
			err = db.Check(ctx)
		} else if ix, err = index.Open(s.Home.Path(paths.Index)); err == nil {
			err = ix.Close()
		}
		err = errors.Join(err, db.Close())
	}
	switch {
	case ctx.Err() != nil:
	case err != nil:
		s.files = databaseStamp(s.Home)
		s.refuseWith(err)
	default:
		s.over = true
		s.stop()
	}
	return s.over
}

// initialize retries, since every command begins with it: one that follows a
// repair need not wait for the timer.
func (s *standby) initialize(ctx context.Context, _ rpc.Empty) (rpc.InitializeResult, error) {
	if s.retry(ctx) {
		return rpc.InitializeResult{}, rpc.Errorf(rpc.CodeUnavailable, "the daemon is starting again; connect anew")
	}
	return api.Greeting(s.server), nil
}

func (s *standby) status(context.Context, rpc.Empty) (rpc.StatusResult, error) {
	cause, damaged := s.outage()
	result := s.Describe()
	result.Outage = &rpc.Outage{Damaged: damaged, Cause: cause.Error()}
	result.Warnings = []string{s.explain(cause)}
	return result, nil
}

func (s *standby) recoverDatabase(ctx context.Context, _ rpc.Empty) (rpc.RecoverResult, error) {
	s.repairing.Lock()
	defer s.repairing.Unlock()
	if cause, damaged := s.outage(); !damaged || s.over {
		return rpc.RecoverResult{}, rpc.Errorf(rpc.CodeUnavailable, "%s", s.explain(cause))
	}
	r, err := store.Recover(ctx, s.Home.Path(paths.Database))
	slog.Info("recovery ended", "memories", r.Memories, "incomplete", r.Incomplete, "error", err)
	s.over = err == nil
	if s.over {
		s.stop()
	}
	return rpc.RecoverResult{Kept: r.Kept, Sessions: r.Sessions, Memories: r.Memories, Incomplete: append([]string{}, r.Incomplete...)}, err
}

func (s *standby) shutDown(context.Context, rpc.Empty) (rpc.StopResult, error) {
	s.stop()
	s.repairing.Lock()
	defer s.repairing.Unlock()
	s.over = false // or a retry that has just succeeded would undo the stop
	return rpc.StopResult{PID: os.Getpid()}, nil
}
