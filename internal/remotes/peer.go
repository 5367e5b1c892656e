package remotes

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"aforesaid/internal/base/worker"
	"aforesaid/internal/remotes/storage"
	"aforesaid/internal/store"
)

// Together these bring work from one machine to another within a minute.
const (
	// checkEvery is how often the database is asked whether there is something to send.
	checkEvery = 10 * time.Second
	// listEvery is how often an idle machine asks the storage for news.
	listEvery = 40 * time.Second
)

const (
	longestBackoff = 5 * time.Minute
	// A team with more segments lists less often, or its traffic would grow with the square of its size.
	teamSegmentsPerListing = 200
	// noticeLasts is how long status tells of something that needed no action.
	noticeLasts = 24 * time.Hour
)

// A peer syncs with one remote.
type peer struct {
	*Service
	num int64
	url string
	key key
	// stop ends its background work.
	stop context.CancelFunc

	// turn admits one round at a time, and guards the fields down to mu.
	turn worker.Lock
	// storage is nil until it is opened, and after a failure, so that renewed credentials are read.
	storage           storage.Storage
	settings, secrets map[string]string
	failures          map[string]failure
	// sent runs ahead of the database's count over changes that had nothing to send.
	sent               int64
	nextSend, nextList time.Time
	// teamSegments is the length of the latest listing, if the remote is a team's.
	teamSegments int
	// failed counts the rounds that have failed in a row.
	failed int

	mu        sync.Mutex // guards the rest
	succeeded time.Time
	trouble   error
	notices   map[string]notice
}

type notice struct {
	text string
	at   time.Time
}

func (s *Service) newPeer(remote store.Remote) (*peer, error) {
	k, err := parseKey(remote.Key)
	p := &peer{
		Service: s, num: remote.Num, url: remote.URL, key: k, turn: worker.NewLock(),
		settings: map[string]string{}, failures: map[string]failure{}, notices: map[string]notice{},
	}
	for line := range strings.Lines(remote.Variables) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		p.settings[name] = value
	}
	return p, err
}

// follow syncs in the background until ctx ends.
func (p *peer) follow(ctx context.Context) {
	for {
		err := p.withTurn(ctx, func() error {
			if due, err := p.isDue(ctx); !due && err == nil {
				return nil
			}
			return p.sync(ctx, Demand{})
		})
		if err != nil && ctx.Err() == nil {
			slog.Debug("a remote cannot be synced", "error", err) // status reports it
		}
		if worker.Sleep(ctx, checkEvery) != nil {
			return
		}
	}
}

func (p *peer) withTurn(ctx context.Context, work func() error) error {
	if err := p.turn.Acquire(ctx); err != nil {
		return err
	}
	defer p.turn.Release()
	return work()
}

// isDue reports whether it is time to list, or there is something to send. It makes no request.
func (p *peer) isDue(ctx context.Context) (bool, error) {
	const early = time.Second // so that a tick is not missed by a little
	if isTime := time.Until(p.nextList) < early; isTime || p.failed > 0 {
		return isTime, nil
	}
	r := round{peer: p}
	if err := r.load(ctx); err != nil {
		return false, err
	}
	if count, err := store.Read(ctx, p.DB, store.View.Forgettings); count != r.Forgettings || err != nil {
		return true, err
	}
	if time.Now().Before(p.nextSend) {
		return false, nil
	}
	b, through, err := p.Changes(ctx, r.Link, max(p.sent, r.Sent))
	if err != nil || len(b.Items) > 0 {
		return true, err
	}
	p.sent = through
	return false, nil
}

// sync runs a round, and records how it went. It needs the turn.
func (p *peer) sync(ctx context.Context, demand Demand) error {
	began := time.Now()
	troubles, err := p.settle(ctx, demand)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	p.nextList = began.Add(listEvery * time.Duration(max(p.teamSegments, teamSegmentsPerListing)) / teamSegmentsPerListing)
	if err == nil {
		p.failed = 0
	} else {
		p.failed++
		p.storage, p.nextList = nil, time.Now().Add(worker.Backoff(p.failed+3, longestBackoff)) // from 8 seconds
	}
	if errors.Is(err, storage.ErrCredentials) {
		p.secrets = nil // those in the user's files may be good
	}
	err = errors.Join(append(troubles, err, p.scrub(ctx))...)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.trouble = err; err == nil {
		p.succeeded = time.Now()
	}
	return err
}

// settle runs another round where the first may have met another machine's rewriting halfway.
func (p *peer) settle(ctx context.Context, demand Demand) (troubles []error, err error) {
	if p.storage == nil {
		variables := maps.Clone(p.settings)
		maps.Copy(variables, p.secrets)
		if p.storage, err = storage.Open(ctx, p.url, variables); err != nil {
			return nil, err
		}
	}
	const attempts = 3
	var r *round
	for attempt := range attempts {
		r = &round{peer: p, Demand: demand}
		err = r.run(ctx)
		mayBeRace := err == nil && demand.Now && attempt == 0 && len(gapsIn(r.listed)) > 0
		if !errors.Is(err, errOvertaken) && !mayBeRace {
			break
		}
	}
	if r.IsTeam() {
		p.teamSegments = len(r.listed)
	}
	troubles = append(r.incomplete(), r.troubles[:min(len(r.troubles), 1)]...)
	// An idle machine should not write to its disk at every listing.
	if err == nil && len(troubles) == 0 && (demand.Now || time.Since(time.UnixMilli(r.Succeeded)).Abs() > time.Hour) {
		err = p.DB.Update(ctx, func(tx *store.Tx) error { return cmp.Or(tx.MarkSent(p.num, p.sent), tx.MarkSynced(p.num, time.Now())) })
	}
	return troubles, err
}

// lend has the next rounds use the credentials among a command's variables, if there are any. It needs the turn.
func (p *peer) lend(variables map[string]string) {
	if secrets := among(variables, storage.SecretVariables); len(secrets) > 0 && !maps.Equal(secrets, p.secrets) {
		p.secrets, p.storage = secrets, nil
	}
}

func among(variables map[string]string, names []string) map[string]string {
	found := maps.Clone(variables)
	maps.DeleteFunc(found, func(name, value string) bool { return value == "" || !slices.Contains(names, name) })
	return found
}

func (p *peer) notice(subject, text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.notices[subject] = notice{text, time.Now()}
}

// Status is how a remote stands.
type Status struct {
	store.Remote
	// ProjectName is empty for a team's remote whose project has been purged.
	ProjectName string
	// LastSuccess is zero if no sync has gone without trouble.
	LastSuccess time.Time
	Trouble     error
	// Notices need no action here.
	Notices []string
}

func (p *peer) report(status *Status) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if status.Trouble = p.trouble; !p.succeeded.IsZero() {
		status.LastSuccess = p.succeeded
	}
	for _, subject := range slices.Sorted(maps.Keys(p.notices)) {
		if n := p.notices[subject]; time.Since(n.at) < noticeLasts {
			status.Notices = append(status.Notices, n.text)
		}
	}
}
