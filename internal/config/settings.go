// Package config reads and edits the settings.
package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const envPrefix = "AFORESAID_"

// Settings are the user's choices. docs/reference/settings.md describes each.
type Settings struct {
	SaveInterval int
	// SaveMode is "ask", "quiet" or "off".
	SaveMode string
	// SaveReason is empty for the built-in text.
	SaveReason string
	// IngestDirs are absolute. Copies of Settings share the slice: do not change it.
	IngestDirs  []string
	AutoRecall  bool
	AutoRecallK int
	// AutoRecallScope is "project" or "all".
	AutoRecallScope string
	AutoRecallBytes int
	ShowRecall      bool
	FailureRecall   bool
	// Embedder is "none", "local" or "openai".
	Embedder      string
	EmbedderURL   string
	EmbedderModel string
	// EmbedderKeyFile is absolute, or empty.
	EmbedderKeyFile string
	RerankerModel   string
	// ModelMirror and ModelProxy are addresses, or empty. They may hold a password.
	ModelMirror, ModelProxy string
	// Exclude holds absolute folders and globs, with forward slashes.
	Exclude []string
	// RedactPatterns are valid regular expressions.
	RedactPatterns []string
	// PrivacyUnknown means that the user may have asked for more than Exclude
	// and RedactPatterns hold, so nothing should be stored yet.
	PrivacyUnknown bool
}

// keys has one row for each setting, bound to its field of s.
func (s *Settings) keys() []key {
	return []key{
		number("save_interval", &s.SaveInterval, 15, 1, 1_000_000),
		choice("save_mode", &s.SaveMode, "ask", "quiet", "off"),
		text("save_reason", &s.SaveReason, 8000),
		list("ingest_dirs", &s.IngestDirs, `["~/notes"]`, absolutePath, asPathList),
		boolean("auto_recall", &s.AutoRecall, true),
		number("auto_recall_k", &s.AutoRecallK, 3, 1, 100),
		choice("auto_recall_scope", &s.AutoRecallScope, "project", "all"),
		number("auto_recall_bytes", &s.AutoRecallBytes, 2000, 500, 9000),
		boolean("show_recall", &s.ShowRecall, true),
		boolean("failure_recall", &s.FailureRecall, true),
		choice("embedder", &s.Embedder, "none", "local", "openai"),
		text("embedder_url", &s.EmbedderURL, 2000),
		text("embedder_model", &s.EmbedderModel, 2000),
		file("embedder_key_file", &s.EmbedderKeyFile),
		text("reranker_model", &s.RerankerModel, 2000),
		address("model_mirror", &s.ModelMirror, "http", "https"),
		address("model_proxy", &s.ModelProxy, "http", "https", "socks5"),
		privacy(list("exclude", &s.Exclude, `["~/clients/acme"]`, exclusion, asPathList)),
		privacy(list("redact_patterns", &s.RedactPatterns, `['ACME-\d+']`, expression, asExpressionList)),
	}
}

func (s *Settings) key(name string) (key, bool) {
	for _, k := range s.keys() {
		if k.name == name {
			return k, true
		}
	}
	return key{}, false
}

func keyNames() []string {
	var names []string
	for _, k := range new(Settings).keys() {
		names = append(names, k.name)
	}
	return names
}

// Defaults returns the settings of someone who has chosen nothing.
func Defaults() Settings {
	var s Settings
	for _, k := range s.keys() {
		k.reset()
	}
	return s
}

// With returns s changed by overrides, which are spelled as in the environment
// under lower-case keys. The error lists those that were ignored.
func (s Settings) With(overrides map[string]string) (Settings, error) {
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		err := errors.New("unknown setting; unset it")
		if k, ok := s.key(name); ok && k.privacy {
			err = errors.New("it cannot be overridden; set it in config.toml")
		} else if ok {
			err = k.set(k.fromText(overrides[name]))
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("%s%s: %w", envPrefix, strings.ToUpper(name), err))
		}
	}
	return s, errors.Join(problems...)
}

// Overrides picks out of an environment the settings that it may override. An
// empty variable counts as unset.
func Overrides(environ []string) map[string]string {
	overrides := map[string]string{}
	for _, entry := range environ {
		rest, ours := strings.CutPrefix(entry, envPrefix)
		if !ours {
			continue
		}
		name, value, _ := strings.Cut(rest, "=")
		if k, ok := new(Settings).key(strings.ToLower(name)); ok && !k.privacy && value != "" {
			overrides[k.name] = value
		}
	}
	return overrides
}
