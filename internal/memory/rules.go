package memory

import (
	"context"
	"errors"
	"slices"
	"time"

	"aforesaid/internal/config"
	"aforesaid/internal/project"
	"aforesaid/internal/project/registry"
	"aforesaid/internal/store"
	"aforesaid/internal/text/redact"
	"aforesaid/internal/vault"
	"aforesaid/transcript"
)

// ErrPrivacyUnknown holds all capture: with the defaults in their place, a
// typo would switch the user's exclusions off.
var ErrPrivacyUnknown = errors.New("exclude and redact_patterns in config.toml cannot be read")

// Held reports whether err keeps content waiting until the user mends a file.
func Held(err error) bool {
	return errors.Is(err, ErrPrivacyUnknown) || errors.As(err, new(*project.MarkerError))
}

// rules is all that decides what one step may keep. Every way in uses it.
type rules struct {
	policy   *redact.Policy
	vault    vault.Dir
	settings config.Settings
	// pauses includes those that have ended.
	pauses     []store.Pause
	tombstones bool
	sites      map[string]*site
}

// site is a directory under those rules.
type site struct {
	dir   string
	place project.Location
	err   error
	// exclusion is the setting that excludes it, if one does.
	exclusion string
	// project is zero until something is stored for it.
	project             store.Project
	ensured, remembered bool
}

func (s *site) off() bool { return s.place.Disabled || s.exclusion != "" }

// rules needs the gate, unless the caller only reads.
func (m *Writer) rules(v store.View) (r *rules, err error) {
	r = &rules{vault: m.vault, settings: m.settings(), sites: map[string]*site{}}
	r.policy = m.policyFor(r.settings.RedactPatterns)
	if r.pauses, err = v.Pauses(true); err == nil {
		r.tombstones, err = v.AnyTombstones()
	}
	return r, err
}

type compiledPolicy struct {
	patterns []string
	policy   *redact.Policy
}

func (m *Writer) policyFor(patterns []string) *redact.Policy {
	compiled := m.compiled.Load()
	if compiled == nil || !slices.Equal(compiled.patterns, patterns) {
		compiled = &compiledPolicy{patterns, redact.New(patterns)}
		m.compiled.Store(compiled)
	}
	return compiled.policy
}

// site looks at each directory once. Its error is also kept in the site.
func (r *rules) site(v store.View, dir string) (*site, error) {
	if s := r.sites[dir]; s != nil {
		return s, s.err
	}
	s := &site{dir: dir}
	r.sites[dir] = s
	s.place, s.err = registry.Locate(v, dir)
	if s.exclusion = project.Excluded(r.settings.Exclude, s.place); s.exclusion != "" && Held(s.err) {
		s.err = nil // nothing would be kept anyway
	}
	var err error
	if s.project, err = registry.Lookup(v, s.place); err != nil {
		s.err = err
	}
	if r.settings.PrivacyUnknown {
		s.err = ErrPrivacyUnknown
	}
	return s, s.err
}

// remember keeps the site's rules for when its directory is gone.
func (s *site) remember(tx *store.Tx) error {
	if s.remembered {
		return nil
	}
	s.remembered = true
	return registry.Remember(tx, s.dir, s.place)
}

func (s *site) ensureProject(tx *store.Tx) (num int64, err error) {
	if !s.ensured {
		s.project, err = registry.Ensure(tx, s.place)
		s.ensured = err == nil
	}
	return s.project.Num, err
}

// withholds reports whether something said at one time, in a file last written
// at another, must never be stored.
func (r *rules) withholds(s *site, session string, said, written time.Time) bool {
	// Some formats round times down to the second. The moments that this lets
	// through were read before the pause ended, or the purge began.
	// A moment still to come shows that the clock has gone back. What is being
	// said now is then later than that moment, whatever its time.
	now := time.Now()
	fresh := now.Sub(said).Abs() < 24*time.Hour
	before := func(millis int64) bool {
		return millis != 0 && said.Unix() < millis/1000 && (!fresh || millis <= now.UnixMilli())
	}
	return s.off() || before(s.project.PurgedAt) || slices.ContainsFunc(r.pauses, func(p store.Pause) bool {
		if !p.Covers(s.project.Num, session) {
			return false
		}
		if p.Until == 0 { // file times lag the clock by a tick
			return written.After(p.Since.Add(-20*time.Millisecond)) || !said.Before(p.Since) || p.Since.After(now) && fresh
		}
		return !said.Before(p.Since) && before(p.Until)
	})
}

// withholdsExactly is withholds for a time that a hook took from our own clock.
func (r *rules) withholdsExactly(s *site, session string, said time.Time) bool {
	now := time.Now().UnixMilli() // a cut-off after it shows that the clock has gone back
	before := func(millis int64) bool { return said.UnixMilli() < millis && millis <= now }
	return s.off() || before(s.project.PurgedAt) || slices.ContainsFunc(r.pauses, func(p store.Pause) bool {
		return p.Covers(s.project.Num, session) && !said.Before(p.Since) && (p.Until == 0 || before(p.Until))
	})
}

// ignoresCall applies the rules of where a call was made, and of where its session began.
func (r *rules) ignoresCall(call transcript.Entry, at, home *site) bool {
	return r.ignores(at, at.dir, call.Files, call.Text) || at != home && r.ignores(home, at.dir, call.Files, call.Text)
}

// ignores reports whether a tool call names a path that must stay out.
func (r *rules) ignores(s *site, dir string, files []string, input string) bool {
	return s.place.With(r.settings.Exclude).IgnoresCall(dir, files, input)
}

// What Standing.Capture can be.
const (
	CaptureOn       = "on"
	CapturePaused   = "paused"
	CaptureDisabled = "disabled"
	CaptureExcluded = "excluded"
	CaptureHeld     = "held"
)

// Standing is whether work is captured at present. Where it is not, nothing is
// injected either.
type Standing struct {
	Capture, Reason string
	// Hold is the error behind CaptureHeld.
	Hold error
	// Place includes the global exclusions among its rules.
	Place   project.Location
	Project store.Project
}

// Standing reports on work in dir, by a session that may be unknown or "".
func (m *Writer) Standing(ctx context.Context, dir string, session store.Session) (Standing, error) {
	return store.Read(ctx, m.db, func(v store.View) (Standing, error) {
		r, err := m.rules(v)
		if err != nil {
			return Standing{}, err
		}
		standing, err := r.standing(v, dir, session.ID)
		if standing.Capture == CaptureOn && session.Dir != "" && session.Dir != dir {
			if began, err := r.standing(v, session.Dir, session.ID); began.Capture != CaptureOn {
				return began, err
			}
		}
		return standing, err
	})
}

func (r *rules) standing(v store.View, dir, session string) (Standing, error) {
	s, err := r.site(v, dir)
	standing := Standing{Capture: CaptureOn, Place: s.place.With(r.settings.Exclude), Project: s.project}
	switch {
	case Held(err):
		standing.Capture, standing.Reason, standing.Hold = CaptureHeld, err.Error(), err
	case err != nil:
		return Standing{}, err
	case s.exclusion != "":
		standing.Capture, standing.Reason = CaptureExcluded, "exclude in config.toml has "+s.exclusion
	case s.place.Disabled:
		standing.Capture, standing.Reason = CaptureDisabled, "a marker has enabled = false"
	case slices.ContainsFunc(r.pauses, func(p store.Pause) bool { return p.Until == 0 && p.Covers(s.project.Num, session) }):
		standing.Capture, standing.Reason = CapturePaused, "`aforesaid resume` ends the pause"
	}
	return standing, nil
}
