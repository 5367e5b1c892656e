// Package remotes keeps a home in step with other machines, through storage that
// sees only encrypted segments. Each machine writes under its own prefix, so there
// is no lock. Nothing here is on the way of a hook or a search.
package remotes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"aforesaid/internal/base/worker"
	"aforesaid/internal/memory/archive"
	"aforesaid/internal/store"
)

// ErrUnknown is matched when no remote has a name.
var ErrUnknown = errors.New("there is no such remote")

// Service is safe for concurrent use.
type Service struct {
	archive.Target
	// scrub cleans this home's files of what has been erased.
	scrub func(context.Context) error
	added worker.Signal
	// catchingUp counts the rounds that are receiving several segments.
	catchingUp atomic.Int32

	peersMu sync.Mutex
	peers   map[int64]*peer
}

// New returns a service that does nothing in the background until Run.
func New(target archive.Target, scrub func(context.Context) error) *Service {
	return &Service{Target: target, scrub: scrub, added: worker.NewSignal(), peers: map[int64]*peer{}}
}

// Run syncs with each remote until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var following sync.WaitGroup
	defer following.Wait()
	worker.Loop{Wake: s.added, MaxBackoff: time.Minute}.Run(ctx, func(ctx context.Context) error {
		s.peersMu.Lock()
		defer s.peersMu.Unlock()
		remotes, err := store.Read(ctx, s.DB, store.View.Remotes)
		for _, remote := range remotes {
			p, err := s.peerLocked(remote)
			if err != nil {
				slog.Warn("a remote's key is damaged", "remote", remote.Name)
			} else if p.stop == nil {
				var own context.Context
				own, p.stop = context.WithCancel(ctx)
				following.Go(func() { p.follow(own) })
			}
		}
		return err
	})
}

func (s *Service) peerOf(remote store.Remote) (*peer, error) {
	s.peersMu.Lock()
	defer s.peersMu.Unlock()
	return s.peerLocked(remote)
}

func (s *Service) peerLocked(remote store.Remote) (*peer, error) {
	if p := s.peers[remote.Num]; p != nil {
		return p, nil
	}
	p, err := s.newPeer(remote)
	if err != nil {
		return nil, errors.New("its stored key is damaged; remove the remote and add it again")
	}
	s.peers[remote.Num] = p
	return p, nil
}

// Busy reports whether much is being received.
func (s *Service) Busy() bool { return s.catchingUp.Load() > 0 }

// named returns the remote with that name, or for "" all.
func (s *Service) named(ctx context.Context, name string) ([]store.Remote, error) {
	remotes, err := store.Read(ctx, s.DB, store.View.Remotes)
	if name == "" || err != nil {
		return remotes, err
	}
	if remotes = slices.DeleteFunc(remotes, func(r store.Remote) bool { return r.Name != name }); len(remotes) == 0 {
		return nil, fmt.Errorf("%w as %.60q", ErrUnknown, name)
	}
	return remotes, nil
}

// Sync sends and receives all that there is now, with the remote of that name or for "" with all. variables
// may have credentials. It returns how the remotes then stand, with the trouble that each met.
func (s *Service) Sync(ctx context.Context, name string, demand Demand, variables map[string]string) ([]Status, error) {
	remotes, err := s.named(ctx, name)
	if err != nil {
		return nil, err
	}
	failed := map[int64]bool{}
	// What a later remote brings is passed on to the earlier ones.
	for _, remote := range slices.Concat(remotes, remotes[:max(len(remotes)-1, 0)]) {
		p, err := s.peerOf(remote)
		if err == nil && !failed[remote.Num] {
			err = p.withTurn(ctx, func() error {
				p.lend(variables)
				return p.sync(ctx, demand)
			})
			failed[remote.Num] = err != nil
		}
	}
	statuses, err := s.Statuses(ctx, name)
	return statuses, cmp.Or(ctx.Err(), err)
}

// Statuses reports on the remote of that name, or for "" on all.
func (s *Service) Statuses(ctx context.Context, name string) (statuses []Status, err error) {
	remotes, err := s.named(ctx, name)
	for _, remote := range remotes {
		project, err := store.Read(ctx, s.DB, func(v store.View) (store.Project, error) { return v.Project(remote.Project) })
		if err != nil {
			return nil, err
		}
		status := Status{Remote: remote, ProjectName: project.Name}
		if remote.Succeeded != 0 {
			status.LastSuccess = time.UnixMilli(remote.Succeeded)
		}
		var p *peer
		if p, status.Trouble = s.peerOf(remote); p != nil {
			p.report(&status)
		}
		if remote.IsTeam() && project.Num == 0 {
			status.Notices = append(status.Notices, "its project has been purged, so nothing more is sent or received; remove it once it has synced")
		}
		statuses = append(statuses, status)
	}
	return statuses, err
}

// Remove stops syncing with a remote. What is stored there, and what came from there, stays.
func (s *Service) Remove(ctx context.Context, name string) (Status, error) {
	statuses, err := s.Statuses(ctx, name)
	if err != nil {
		return Status{}, err
	}
	remote := statuses[0]
	remove := func() error {
		s.peersMu.Lock()
		defer s.peersMu.Unlock()
		delete(s.peers, remote.Num)
		return s.DB.Update(context.WithoutCancel(ctx), func(tx *store.Tx) error { return tx.DeleteRemote(remote.Num) })
	}
	p, err := s.peerOf(remote.Remote)
	if err != nil { // so it has never run
		return remote, remove()
	}
	s.peersMu.Lock()
	if p.stop != nil {
		p.stop()
	}
	p.stop = func() {}
	s.peersMu.Unlock()
	return remote, p.withTurn(context.WithoutCancel(ctx), remove)
}
