package policy

import (
	"context"
	"errors"

	"aforesaid/internal/project"
	"aforesaid/internal/store"
)

// The states of capture.
const (
	On       = "on"
	Paused   = "paused"
	Disabled = "disabled"
	Excluded = "excluded"
	// Held means that a file of rules cannot be read, so content waits.
	Held = "held"
)

// ErrNotCaptured is matched when something is to be written where capture is not on.
var ErrNotCaptured = errors.New("capture is off")

// Status says whether work is captured at present. Where it is not, nothing is
// injected either.
type Status struct {
	State, Reason string
	// Hold is the error behind Held.
	Hold error
	// Location includes the global exclusions among its rules.
	Location project.Location
	Project  store.Project
	// PurgedAt is that of the Site.
	PurgedAt int64
}

// Status reports on work in dir by a session, of which it needs only what is
// known of its id and of the directory in which it began.
func (p *Policy) Status(v store.View, dir string, session store.Session) (Status, error) {
	r, err := p.Rules(v)
	if err != nil {
		return Status{}, err
	}
	status, err := r.Status(v, dir, session.ID)
	if status.State != On || session.Dir == "" {
		return status, err
	}
	if began, err := r.Status(v, session.Dir, session.ID); began.State != On {
		return began, err
	}
	return status, nil
}

// StatusOf reports on work in dir by no session in particular.
func (p *Policy) StatusOf(ctx context.Context, dir string) (Status, error) {
	return store.Read(ctx, p.db, func(v store.View) (Status, error) { return p.Status(v, dir, store.Session{}) })
}

// Status reports on one directory.
func (r *Rules) Status(v store.View, dir, session string) (Status, error) {
	s, err := r.Site(v, dir)
	status := Status{State: On, Location: s.Location.With(r.Settings.Exclude), Project: s.Project, PurgedAt: s.PurgedAt}
	switch {
	case IsHeld(err):
		status.State, status.Reason, status.Hold = Held, err.Error(), err
	case err != nil:
		return Status{}, err
	case s.exclusion != "":
		status.State, status.Reason = Excluded, "exclude in config.toml has "+s.exclusion
	case s.Location.Disabled:
		status.State, status.Reason = Disabled, "a marker has enabled = false"
	case r.IsPaused(s.Project.Num, session):
		status.State, status.Reason = Paused, HowToResume
	}
	return status, nil
}

// HowToResume is the reason that goes with Paused.
const HowToResume = "`aforesaid resume` ends the pause"

// MayLeave reports whether text from there may be sent to another program:
// only if it would be captured now, whatever the rules were when it was.
func (p *Policy) MayLeave(ctx context.Context, from store.Source) (bool, error) {
	return store.Read(ctx, p.db, func(v store.View) (bool, error) {
		r, err := p.Rules(v)
		if err != nil || r.Settings.PrivacyUnknown || r.IsPaused(from.Project, from.SessionID) {
			return false, err
		}
		for _, dir := range []string{from.Dir, from.SessionDir} {
			if dir == "" {
				continue
			}
			status, err := r.Status(v, dir, from.SessionID)
			if err != nil || status.State != On {
				return false, err
			}
			if ignored, err := status.Location.IgnoresCall(v.Looks, dir, []string{from.File}, ""); ignored || err != nil {
				return false, err
			}
		}
		return true, nil
	})
}
