// Package policy decides what may be stored: it applies pauses, purges,
// exclusions, markers and redaction. Every way in uses it.
package policy

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"aforesaid/internal/base/look"
	"aforesaid/internal/config"
	"aforesaid/internal/project"
	"aforesaid/internal/project/registry"
	"aforesaid/internal/store"
	"aforesaid/internal/text/redact"
)

// ErrPrivacyUnknown holds all capture: with the defaults in their place, a
// typo would switch the user's exclusions off.
var ErrPrivacyUnknown = errors.New("exclude and redact_patterns in config.toml cannot be read")

// IsHeld reports whether err keeps content waiting until the user fixes a file, or a folder answers.
func IsHeld(err error) bool {
	return errors.Is(err, ErrPrivacyUnknown) || registry.IsUnknown(err)
}

// Policy is safe for concurrent use.
type Policy struct {
	db       *store.DB
	settings func() config.Settings
	seenOff  func(session string) time.Time
	compiled atomic.Pointer[compiledPatterns]
}

type compiledPatterns struct {
	patterns []string
	redactor *redact.Redactor
}

// New returns the policy of db. settings gives those in force, and seenOff the
// last time at which a hook that could not reach the daemon found a session kept out.
func New(db *store.DB, settings func() config.Settings, seenOff func(session string) time.Time) *Policy {
	return &Policy{db: db, settings: settings, seenOff: seenOff}
}

func (p *Policy) redactor(patterns []string) *redact.Redactor {
	compiled := p.compiled.Load()
	if compiled == nil || !slices.Equal(compiled.patterns, patterns) {
		compiled = &compiledPatterns{patterns, redact.New(patterns)}
		p.compiled.Store(compiled)
	}
	return compiled.redactor
}

// Redact returns a reply as it would be stored.
func (p *Policy) Redact(reply string) string {
	return p.redactor(p.settings().RedactPatterns).Text(reply).String()
}

// IsFixed reports whether the file that caused a held error has changed since.
// A folder that may not be read is left alone, since each try can raise a dialog.
func (p *Policy) IsFixed(held error) bool {
	if stall, ok := errors.AsType[*look.Stall](held); ok {
		return !slices.Contains(look.Stalled(), stall.Folder)
	}
	var marker *project.MarkerError
	if errors.As(held, &marker) && !marker.Unreadable {
		_, err := project.Find(nil, filepath.Dir(marker.File))
		return err == nil || err.Error() != marker.Error()
	}
	return errors.Is(held, ErrPrivacyUnknown) && !p.settings().PrivacyUnknown
}

// Rules are the policy at one moment, for one goroutine.
type Rules struct {
	Redactor *redact.Redactor
	Settings config.Settings
	// Pauses includes those that have ended.
	Pauses []store.Pause
	sites  map[string]*Site

	history   store.RuleHistory
	anyPurges bool
	seenOff   func(session string) time.Time
	offUntil  map[string]time.Time
}

// Rules returns the rules in force.
func (p *Policy) Rules(v store.View) (*Rules, error) {
	settings := p.settings()
	pauses, err := v.Pauses(true)
	history, historyErr := v.RuleHistory()
	anyPurges, purgesErr := v.AnyPurges()
	r := &Rules{
		Redactor: p.redactor(settings.RedactPatterns), Settings: settings, Pauses: pauses, sites: map[string]*Site{},
		history: history, anyPurges: anyPurges, seenOff: p.seenOff, offUntil: map[string]time.Time{},
	}
	r.Settings.Exclude = r.withFormerSpellings(settings.Exclude)
	return r, errors.Join(err, historyErr, purgesErr)
}

// A Site is a directory under the rules.
type Site struct {
	Dir      string
	Location project.Location
	// Project is zero until something is stored for it.
	Project store.Project
	// PurgedAt is in Unix milliseconds. What was said there before it is not stored again.
	PurgedAt int64

	err error
	// recorded is the remote that a transcript gave for it.
	recorded string
	// exclusion is the setting that excludes it, if one does.
	exclusion string
	// lifted are those that did.
	lifted              []store.Exclusion
	ensured, remembered bool
}

// Site looks at each directory once. With an error it still returns what is known.
func (r *Rules) Site(v store.View, dir string) (*Site, error) { return r.SiteOfClone(v, dir, "") }

// SiteOfClone is Site with the remote that a transcript recorded for dir, if any.
// Later calls of Site return the same.
func (r *Rules) SiteOfClone(v store.View, dir, remote string) (*Site, error) {
	if s := r.sites[dir]; s != nil && (remote == "" || remote == s.recorded || s.Location.Exists) {
		return s, s.err
	}
	s := &Site{Dir: dir, recorded: remote}
	r.sites[dir] = s
	s.Location, s.err = registry.LocateClone(v, r.present(v, dir), remote)
	s.Location.Ignore = r.withFormerSpellings(s.Location.Ignore)
	s.lifted = r.liftedAt(v, s.Location)
	s.exclusion = project.Excluded(v.Looks, r.Settings.Exclude, s.Location)
	if s.exclusion != "" && IsHeld(s.err) {
		s.err = nil // nothing would be kept anyway
	}
	var err error
	if s.Project, err = registry.Lookup(v, s.Location); err == nil {
		s.PurgedAt, err = r.purgedAt(v, s)
	}
	if err != nil {
		s.err = err
	}
	if r.Settings.PrivacyUnknown {
		s.err = ErrPrivacyUnknown
	}
	return s, s.err
}

func (r *Rules) purgedAt(v store.View, s *Site) (int64, error) {
	if !r.anyPurges {
		return s.Project.PurgedAt, nil
	}
	keys, keysErr := registry.PurgeKeys(v, s.Dir, s.Location)
	at, err := v.PurgedAt(registry.PurgeHashes(keys, r.Spellings)...)
	return max(at, s.Project.PurgedAt), cmp.Or(keysErr, err)
}

// LookAhead asks for the looks that storing will need, so that a long write is not made twice.
func (r *Rules) LookAhead(v store.View) {
	for _, s := range r.sites {
		_, _ = project.Find(v.Looks, s.Location.Top)
		if s.Location.Remote != "" || s.Location.Inferred {
			_, _ = registry.Locate(v, s.Project.Root)
		}
	}
}

// RememberClones comes before a write that spans sessions, so that a deleted worktree
// among them is under the rules of a checkout among them, whichever is read first.
func (r *Rules) RememberClones(tx *store.Tx) error {
	for dir, s := range r.sites {
		if s.Location.Inferred {
			delete(r.sites, dir)
		} else if s.err == nil && s.Location.Remote != "" {
			if err := s.Remember(tx); err != nil {
				return err
			}
		}
	}
	return nil
}

// JoinProjects merges the projects that the sites written to show to be one. It ends a
// transaction, since the rules are out of date afterwards.
func (r *Rules) JoinProjects(tx *store.Tx) error {
	for _, dir := range slices.Sorted(maps.Keys(r.sites)) {
		if s := r.sites[dir]; s.err == nil && (s.ensured || s.remembered) {
			if err := registry.Join(tx, s.Location); err != nil {
				return err
			}
		}
	}
	return nil
}

// Off reports whether a marker or the settings keep the site out.
func (s *Site) Off() bool { return s.Location.Disabled || s.exclusion != "" }

// IsPurged reports whether the site's project was purged, and nothing has been stored there since.
func (s *Site) IsPurged() bool { return s.Project.Num == 0 && s.PurgedAt != 0 }

// Remember stores the site's rules for when its directory is gone.
func (s *Site) Remember(tx *store.Tx) error {
	if s.remembered || s.IsPurged() {
		return nil
	}
	s.remembered = true
	return registry.Remember(tx, s.Dir, s.Location)
}

// EnsureProject returns the number of the site's project, which it creates if need be.
func (s *Site) EnsureProject(tx *store.Tx) (num int64, err error) {
	if s.ensured {
		return s.Project.Num, nil
	}
	wasPurged := s.IsPurged()
	s.Project, err = registry.Ensure(tx, s.Location)
	if err == nil && wasPurged { // the cut-off goes with it through moves and merges
		s.Project.PurgedAt = max(s.Project.PurgedAt, s.PurgedAt)
		err = cmp.Or(tx.UpdateProject(s.Project), s.Remember(tx))
	}
	s.ensured = err == nil
	return s.Project.Num, err
}

// IsPaused reports whether a pause in force covers the project or the session. Either may be zero.
func (r *Rules) IsPaused(project int64, session string) bool {
	return slices.ContainsFunc(r.Pauses, func(p store.Pause) bool { return p.Until == 0 && p.Covers(project, session) })
}

// Withholds reports whether something said at one time, in a file last written
// at another, must never be stored.
func (r *Rules) Withholds(s *Site, session string, said, written time.Time) bool {
	now := time.Now()
	recent := now.Sub(said).Abs() < 24*time.Hour
	before := func(millis int64) bool {
		// A moment in the future shows that the clock has gone back. What is being
		// said now is then later than that moment, whatever its time.
		if recent && millis > now.UnixMilli() {
			return false
		}
		// Some formats round times down to the second. What this lets through was
		// read before the pause ended, or the purge began.
		return millis != 0 && said.Unix() < millis/1000
	}
	return s.Off() || r.wasOff(s, session, said) || before(s.PurgedAt) || slices.ContainsFunc(r.Pauses, func(p store.Pause) bool {
		if !p.Covers(s.Project.Num, session) {
			return false
		}
		if p.Until == 0 { // file times lag the clock by a tick
			return written.After(p.Since.Add(-20*time.Millisecond)) || !said.Before(p.Since) || p.Since.After(now) && recent
		}
		return !said.Before(p.Since) && before(p.Until)
	})
}

// WithholdsExactly is Withholds for a time that a hook took from our own clock.
func (r *Rules) WithholdsExactly(s *Site, session string, said time.Time) bool {
	now := time.Now().UnixMilli() // a later cut-off shows that the clock has gone back
	before := func(millis int64) bool { return said.UnixMilli() < millis && millis <= now }
	return s.Off() || r.wasOff(s, session, said) || before(s.PurgedAt) || slices.ContainsFunc(r.Pauses, func(p store.Pause) bool {
		return p.Covers(s.Project.Num, session) && !said.Before(p.Since) && (p.Until == 0 || before(p.Until))
	})
}

// Ignores reports whether a tool call names a path that must stay out, by the
// rules of where it was made or of where its session began.
func (r *Rules) Ignores(v store.View, at, began *Site, files []string, input string) (bool, error) {
	var err error
	for _, s := range slices.Compact([]*Site{at, began}) {
		ignored, siteErr := s.Location.With(r.Settings.Exclude).IgnoresCall(v.Looks, at.Dir, files, input)
		if ignored {
			return true, nil
		}
		err = cmp.Or(err, siteErr)
	}
	return false, err
}
