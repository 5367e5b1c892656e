package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/config/tomlfile"
)

func privacy(k key) key {
	k.privacy = true
	return k
}

func exclusion(value any) (string, error) {
	if text, ok := value.(string); ok {
		glob := strings.ReplaceAll(text, `\`, "/")
		if !doublestar.ValidatePattern(glob) {
			return "", fmt.Errorf("%.80q has a [ or { without its partner; close it", text)
		}
		value = glob
	}
	path, err := absolutePath(value)
	return filepath.ToSlash(path), err
}

func expression(value any) (string, error) {
	pattern, ok := value.(string)
	if !ok {
		return "", mismatch(value, "a regular expression in single quotes")
	}
	// In double quotes, "\b" is valid TOML for a backspace, which matches nothing.
	if strings.ContainsFunc(pattern, func(r rune) bool { return unicode.IsControl(r) && r != '\t' && r != '\n' && r != '\r' }) {
		return "", fmt.Errorf(`pattern %.80q has a control character; put it in single quotes, as in '\bACME-\d+'`, pattern)
	}
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return "", fmt.Errorf("pattern %.80q: %.120q; write it in RE2 syntax, which has no look-around or back-references", pattern, strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	if compiled.MatchString("") {
		return "", fmt.Errorf("pattern %.80q matches empty text; make it need at least one character", pattern)
	}
	return pattern, nil
}

// asExpressionList reads a TOML list, or one expression.
func asExpressionList(text string) any {
	if file, err := tomlfile.Parse("", []byte("list = "+text)); err == nil {
		if list, ok := file.Values["list"].([]any); ok {
			return list
		}
	}
	return []any{text}
}

// privacyFromEnvironment reads this process's variables, which add to the file's lists.
func privacyFromEnvironment() (added Settings, err error) {
	for _, k := range added.keys() {
		variable := envPrefix + strings.ToUpper(k.name)
		if value := os.Getenv(variable); k.privacy && value != "" {
			if problem := k.set(k.fromText(value)); problem != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", variable, problem))
			}
		}
	}
	return added, err
}

func (s *Settings) addPrivacy(from Settings) {
	s.Exclude = withNew(s.Exclude, from.Exclude...)
	s.RedactPatterns = withNew(s.RedactPatterns, from.RedactPatterns...)
}

// meansPrivacy reports whether a key is, or was probably meant as, a privacy list.
func meansPrivacy(name string) bool {
	name = strings.ToLower(name)
	return strings.Contains(name, "exclu") || strings.Contains(name, "redact") || strings.HasPrefix(name, "ignore") ||
		tomlfile.Closest(name, []string{"exclude", "redact_patterns"}) != ""
}

// holdsPrivacy is meansPrivacy, and also looks into sections.
func holdsPrivacy(name string, value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for inner, item := range value {
			if holdsPrivacy(inner, item) {
				return true
			}
		}
	case []any:
		if slices.ContainsFunc(value, func(item any) bool { return holdsPrivacy("", item) }) {
			return true
		}
	}
	return meansPrivacy(name)
}

// privacyLines returns the lines that set privacy lists, in a file that need not parse.
func privacyLines(raw []byte) string {
	var out strings.Builder
	inside := false
	// Without its zero bytes, UTF-16 that lacks a byte order mark still shows its keys.
	for line := range strings.Lines(strings.ReplaceAll(disk.Text(raw), "\x00", "")) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		rest := strings.TrimLeftFunc(line, func(r rune) bool { return unicode.IsLetter(r) || r == '_' || r == '-' || r == '.' })
		if name := line[:len(line)-len(rest)]; name != "" {
			inside = meansPrivacy(name)
		}
		if inside {
			out.WriteString(line + "\n")
		}
	}
	return out.String()
}
