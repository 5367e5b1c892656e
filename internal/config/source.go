package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/config/tomlfile"
)

const maxFileBytes = 1 << 20

// Load reads config.toml, then the environment. The settings are usable even
// with an error, which has one line for each mistake.
func Load(home paths.Home) (Settings, error) {
	return NewSource(home).Current()
}

// LoadAtOnce is Load for a hook, which cannot wait for a save to end. Meanwhile the privacy lists are unknown.
func LoadAtOnce(home paths.Home) (Settings, error) {
	s := NewSource(home)
	if disk.IsBeingSaved(s.path, false) {
		s.publish(nil)
		return s.current, s.err
	}
	return s.Current()
}

// Source follows config.toml as it is edited. It is safe for concurrent use.
type Source struct {
	path      string
	overrides map[string]string
	added     Settings // the privacy lists of the environment
	addedErr  error

	mu       sync.Mutex
	lastRead fs.FileInfo // the file as last read, once a further edit would show in it
	raw      []byte      // the content last read, or nil
	fromFile Settings    // from the last content that parsed
	privacy  string      // the lines of that content that are about privacy
	current  Settings
	err      error
}

// NewSource returns a Source for home and this process's environment.
func NewSource(home paths.Home) *Source {
	s := &Source{path: home.Path(paths.Settings), overrides: Overrides(os.Environ()), fromFile: Defaults()}
	s.fromFile.PrivacyUnknown = true
	s.added, s.addedErr = privacyFromEnvironment()
	return s
}

// Current is like Load, but keeps the last good values while the file does not
// parse, and reads the file only when it may have changed.
func (s *Source) Current() (Settings, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	if info, err := os.Stat(s.path); err == nil && s.lastRead != nil && unchanged(s.lastRead, info) {
		return s.current, s.err
	}
	s.lastRead = nil
	disk.AwaitSave(s.path, len(s.raw) > 0)
	raw, info, err := disk.ReadSmall(s.path, maxFileBytes)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		raw, err = []byte{}, nil
	case errors.Is(err, disk.ErrNotRegular), errors.Is(err, disk.ErrTooLarge):
		err = fmt.Errorf("%s is not a file of at most 1 MB; move it away", s.path)
	case err == nil && now.Sub(info.ModTime()) > disk.TimestampStep:
		s.lastRead = info
	}
	if err != nil {
		s.raw = nil
		s.publish(fmt.Errorf("read the settings: %w", err))
	} else if s.raw == nil || !bytes.Equal(raw, s.raw) {
		s.raw = raw
		s.publish(s.parse(raw))
	}
	return s.current, s.err
}

func unchanged(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

func (s *Source) publish(fileErr error) {
	settings, envErr := s.fromFile.With(s.overrides)
	settings.addPrivacy(s.added)
	// A file that broke while these keys were being edited is not its last good version.
	if s.addedErr != nil || fileErr != nil && s.raw != nil && privacyLines(s.raw) != s.privacy {
		settings.PrivacyUnknown = true
	}
	s.current = settings
	s.err = errors.Join(fileErr, envErr, s.addedErr)
}

func (s *Source) parse(raw []byte) error {
	file, err := tomlfile.Parse(s.path, raw)
	if err != nil {
		return err
	}
	settings := Defaults()
	var problems []error
	for _, name := range file.Keys() {
		k, known := settings.key(name)
		table, isTable := file.Values[name].(map[string]any)
		before := len(problems)
		switch {
		case known:
			if err := k.set(file.Values[name]); err != nil {
				problems = append(problems, file.Errorf(name, "%w", err))
			}
		case isTable:
			problems = append(problems, file.Errorf(name, "settings have no sections; remove this one and write its keys at the top level (%q)",
				strings.Join(slices.Sorted(maps.Keys(table)), ", ")))
		default:
			problems = append(problems, file.Unknown(name, keyNames()))
		}
		if len(problems) > before && holdsPrivacy(name, file.Values[name]) {
			settings.PrivacyUnknown = true
		}
	}
	if settings.PrivacyUnknown {
		settings.addPrivacy(s.fromFile)
	}
	s.fromFile = settings
	s.privacy = privacyLines(raw)
	return errors.Join(problems...)
}
