package project

import (
	"cmp"
	"errors"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"aforesaid/internal/base/look"
)

const maxPathBytes = 4096

// Ignores returns the rule that covers path, which may be relative to dir, or "".
func (p Location) Ignores(looks *look.Set, dir, path string) (rule string) {
	if len(p.Ignore) == 0 || path == "" {
		return ""
	}
	return compile(looks, p.Ignore).covering(absolute(slashes(cmp.Or(dir, p.Dir)), path), true)
}

// Excluded returns the one of patterns that covers the location, or "".
func Excluded(looks *look.Set, patterns []string, p Location) (rule string) {
	for _, pattern := range patterns {
		rules := compile(looks, Location{}.With([]string{pattern}).Ignore)
		for _, dir := range append([]string{p.Dir, p.Top, p.Root}, p.Clones...) {
			if dir != "" && rules.covering(slashes(dir), false) != "" {
				return pattern
			}
		}
	}
	return ""
}

// With returns p with patterns, which are absolute or start with "~", added to Ignore.
func (p Location) With(patterns []string) Location {
	for _, pattern := range patterns {
		glob := slashes(pattern)
		if home, rest, ok := cutHome(glob); ok {
			glob = escape(home) + rest
		}
		if isAbs(glob) {
			p.Ignore = union(p.Ignore, []string{path.Clean(glob)})
		}
	}
	return p
}

// absoluteGlobs returns what a pattern of the marker in dir stands for.
func absoluteGlobs(dir, pattern string) ([]string, error) {
	pattern = slashes(strings.TrimSpace(pattern))
	home, rest, fromHome := cutHome(pattern)
	switch {
	case pattern == "" || len(pattern) > maxPathBytes || strings.ContainsFunc(pattern, unicode.IsControl):
		return nil, errors.New(`is not a path; write one in quotes, as in "private/**"`)
	case pattern[0] == '!':
		return nil, errors.New("is an exception, and there are none; list only what to ignore")
	case !doublestar.ValidatePattern(pattern):
		return nil, errors.New("has a [ or { without its partner; close it")
	case strings.Count(pattern, "{") > 8:
		return nil, errors.New("has more than 8 groups in braces; split it up")
	case fromHome:
		return []string{path.Clean(escape(home) + rest)}, nil
	case pattern[0] == '$', pattern[0] == '~' && strings.Contains(pattern, "/"):
		return nil, errors.New(`starts with a name that cannot be expanded; write the whole path, or "./" before a file's name`)
	case !isAbs(pattern):
		return []string{path.Join(escape(dir), pattern)}, nil
	}
	globs := []string{path.Clean(pattern)}
	// In .gitignore, a leading slash means the file's own folder.
	first, _, _ := strings.Cut(pattern[1:], "/")
	if _, err := os.Lstat(filepath.Join(dir, first)); err == nil && first != "" {
		globs = append(globs, path.Join(escape(dir), pattern))
	}
	return globs, nil
}

func slashes(name string) string { return strings.ReplaceAll(name, `\`, "/") }

// isAbs takes the paths of any system, with forward slashes.
func isAbs(name string) bool {
	return strings.HasPrefix(name, "/") || len(name) > 2 && name[1:3] == ":/"
}

// cutHome splits a path that starts with the user's folder, where that is known.
func cutHome(name string) (home, rest string, ok bool) {
	for _, prefix := range [...]string{"~", "$HOME", "${HOME}", "%USERPROFILE%", "$env:USERPROFILE"} {
		if rest, ok := strings.CutPrefix(name, prefix); ok && (rest == "" || rest[0] == '/') {
			home, err := os.UserHomeDir()
			return slashes(home), rest, err == nil
		}
	}
	return "", "", false
}

// absolute does not clean the path, since ".." after a link is not its parent.
func absolute(dir, name string) string {
	name = strings.TrimPrefix(slashes(name), "file://")
	if home, rest, ok := cutHome(name); ok {
		return home + rest
	}
	if isAbs(name) {
		return name
	}
	return dir + "/" + strings.TrimPrefix(strings.TrimPrefix(name, "$PWD/"), "${PWD}/")
}

// escape returns the glob that matches only name.
func escape(name string) string { return escapeAny(slashes(name), "*?[]{}") }

func escapeAny(glob, special string) string {
	var out strings.Builder
	for i := range len(glob) {
		if strings.IndexByte(special, glob[i]) >= 0 && (i == 0 || glob[i-1] != '\\') {
			out.WriteByte('\\')
		}
		out.WriteByte(glob[i])
	}
	return out.String()
}

// Fold gives the spellings of one path the same form. It composes accents, which macOS
// often stores apart and people type whole, and drops case where disks usually ignore it.
func Fold(name string) string {
	name = norm.NFC.String(name)
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return strings.ToLower(name)
	}
	return name
}

// A form is one of the globs that a rule may mean.
type form struct{ rule, glob string }

// A matcher compares paths with rules.
type matcher struct {
	forms []form
	looks *look.Set
	// unknown is why a path could only be compared as it is written.
	unknown error
}

// compile also reads each rule with its links followed, with its brackets as
// plain characters, as in app/[id], and with pasted no-break spaces as plain ones.
func compile(looks *look.Set, rules []string) *matcher {
	m := &matcher{looks: looks}
	for _, rule := range rules {
		globs := union([]string{rule}, []string{escapeAny(rule, "[]{}"), strings.ReplaceAll(rule, "\u00a0", " ")})
		for _, glob := range slices.Clone(globs) {
			base, rest := doublestar.SplitPattern(glob + "/*")
			if filepath.IsAbs(base) {
				globs = union(globs, []string{strings.TrimSuffix(path.Join(escape(resolveRule(looks, base)), rest), "/*")})
			}
		}
		for _, glob := range globs {
			m.forms = append(m.forms, form{rule, Fold(glob)})
		}
	}
	return m
}

// covering returns the rule that matches an absolute path or a folder above it.
func (m *matcher) covering(name string, followLinks bool) string {
	name = name[:min(len(name), maxPathBytes)]
	for at := Fold(path.Clean(name)); ; at = path.Dir(at) {
		for _, f := range m.forms {
			if matched, _ := doublestar.Match(f.glob, at); matched {
				return f.rule
			}
		}
		if at == path.Dir(at) {
			break
		}
	}
	if followLinks && filepath.IsAbs(name) {
		resolved, err := resolve(m.looks, name)
		m.note(err)
		if resolved = slashes(resolved); resolved != name {
			return m.covering(resolved, false)
		}
	}
	return ""
}

// note passes over a look that is still to be made, so that one attempt asks for all of them.
func (m *matcher) note(err error) {
	if !errors.Is(err, look.ErrNotYet) {
		m.unknown = cmp.Or(m.unknown, err)
	}
}
