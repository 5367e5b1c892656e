package remotes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/remotes/storage"
	"aforesaid/internal/store"
)

// A Request describes a remote to add. Its Key and Variables are left empty.
type Request struct {
	store.Remote
	// KeyFile is created if it does not exist.
	KeyFile string
	// Environment is that of the command.
	Environment map[string]string
}

// A Refusal is a request that cannot be met as it is.
type Refusal struct{ error }

func (r Refusal) Unwrap() error { return r.error }

// A Plan is a request that has been checked.
type Plan struct {
	Request
	// NewKey is set if the key file is still to be made.
	NewKey bool
	// Machines counts those that have written there.
	Machines int
	// ProjectThere is what a teammate calls the project that is shared there, and RepositoriesThere has its git remotes.
	ProjectThere      string
	RepositoriesThere []string

	key     key
	storage storage.Storage
}

var remoteName = regexp.MustCompile(`^[\pL\pN][\pL\pN._-]{0,39}$`)

// Plan checks a request against what is at its address. It changes nothing.
func (s *Service) Plan(ctx context.Context, request Request) (Plan, error) {
	plan := Plan{Request: request}
	if !remoteName.MatchString(request.Name) {
		return plan, Refusal{fmt.Errorf("%.60q cannot be a remote's name; use up to 40 letters, digits, dots and hyphens", request.Name)}
	}
	remotes, err := s.named(ctx, "")
	if err != nil {
		return plan, err
	}
	for _, other := range remotes {
		if other.Name == request.Name || other.URL == request.URL {
			return plan, Refusal{fmt.Errorf("there is a remote %q at %s already; `aforesaid remote remove %[1]s` comes first", other.Name, other.URL)}
		}
	}
	if err := plan.check(ctx); err != nil {
		return plan, Refusal{err}
	}
	for _, other := range remotes {
		if other.Key == plan.key.text && other.Project != plan.Project {
			return plan, Refusal{fmt.Errorf("that is the key of the remote %q, and a team must not have the key to anything else; name another file", other.Name)}
		}
	}
	return plan, nil
}

func (p *Plan) check(ctx context.Context) (err error) {
	if p.key, p.NewKey, err = readKey(p.KeyFile); err != nil {
		return err
	}
	if p.storage, err = storage.Open(ctx, p.URL, p.Environment); err != nil {
		return err
	}
	if disk.Within(p.URL, p.KeyFile) {
		return errors.New("the key file would be inside the remote, where the storage could read it; keep it elsewhere")
	}
	files, err := p.storage.List(ctx)
	if errors.Is(err, storage.ErrMissing) {
		return nil
	}
	segments, writers := segmentsAmong(files), map[string]bool{}
	if len(segments) == 0 || err != nil {
		return err
	}
	if p.NewKey {
		return fmt.Errorf("%s is in use, but there is no key file at %s; copy the key from a machine that has the remote, and name it with --key-file", p.URL, p.KeyFile)
	}
	for _, s := range segments {
		writers[s.writer] = true
	}
	p.Machines = len(writers)
	return p.checkKey(ctx, segments)
}

// checkKey opens the smallest segments: one, or for a team as many as it takes to learn
// which repository it shares. It passes over those that are damaged or still being copied.
func (p *Plan) checkKey(ctx context.Context, segments []segment) error {
	const tried = 20
	slices.SortFunc(segments, func(a, b segment) int { return cmp.Compare(a.Size, b.Size) })
	refusal, opened := errOvertaken, false // if all were replaced meanwhile
	for _, s := range segments[:min(len(segments), tried)] {
		file, err := p.storage.Get(ctx, s.Name)
		if errors.Is(err, storage.ErrGone) {
			continue
		} else if err != nil {
			return err
		}
		b, err := p.key.open(s.Name, file)
		if err != nil {
			if !errors.Is(err, errDamaged) {
				refusal = fmt.Errorf("what is at %s %w", p.URL, err)
			} else if errors.Is(refusal, errOvertaken) {
				refusal = fmt.Errorf("the file machines/%s in %s %w", s.Name, p.URL, err)
			}
			continue
		}
		if err := checkAudience(p.IsTeam(), b); err != nil && !opened {
			return fmt.Errorf("what is at %s %w", p.URL, err)
		}
		opened, p.ProjectThere, p.RepositoriesThere = true, b.Sender.Project, b.Repositories()
		if !p.IsTeam() || len(p.RepositoriesThere) > 0 {
			break
		}
	}
	if opened {
		return nil
	}
	return refusal
}

// Add carries out a plan. The remote is then synced in the background.
func (s *Service) Add(ctx context.Context, plan Plan) error {
	if err := plan.storage.Create(ctx); err != nil {
		return Refusal{err}
	}
	if plan.NewKey {
		if err := plan.key.write(plan.KeyFile); err != nil {
			return Refusal{fmt.Errorf("cannot write the key file: %w", err)}
		}
	}
	remote, settings := plan.Remote, among(plan.Environment, storage.SettingVariables)
	remote.Key = plan.key.text
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		remote.Variables += name + "=" + settings[name] + "\n"
	}
	s.peersMu.Lock() // so that no round starts without the credentials
	defer s.peersMu.Unlock()
	err := s.DB.Update(ctx, func(tx *store.Tx) (err error) {
		remote.Num, err = tx.AddRemote(remote)
		return err
	})
	if err != nil {
		return err
	}
	p, err := s.peerLocked(remote)
	if err == nil {
		p.lend(plan.Environment)
	}
	s.added.Send()
	return err
}
