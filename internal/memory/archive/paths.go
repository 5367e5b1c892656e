package archive

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Paths rewrites another machine's paths. The zero value changes nothing.
type Paths struct{ moves []move }

type move struct {
	// from has forward slashes. Neither ends in a separator.
	from, to string
	// windows is set where case and the kind of slash do not count in from.
	windows bool
}

var windowsPath = regexp.MustCompile(`^([A-Za-z]:([\\/]|$)|\\\\)`)

// Add maps all under from, a path of any system, to a path of this one.
func (p *Paths) Add(from, to string) error {
	m := move{from: from, windows: windowsPath.MatchString(from)}
	if !m.windows && !strings.HasPrefix(from, "/") {
		return fmt.Errorf("cannot map from %q: give an absolute path, as the archive spells it", from)
	}
	if !filepath.IsAbs(to) {
		return fmt.Errorf("cannot map to %q: give an absolute path", to)
	}
	m.from, m.to = strings.TrimRight(m.slashed(from), "/"), strings.TrimRight(filepath.Clean(to), string(filepath.Separator))
	if slices.ContainsFunc(p.moves, func(other move) bool { return m.same(other.from, m.from) && other.to != m.to }) {
		return fmt.Errorf("%q is mapped to two places; keep one", from)
	}
	p.moves = append(p.moves, m)
	slices.SortStableFunc(p.moves, func(a, b move) int { return len(b.from) - len(a.from) })
	return nil
}

func (m move) slashed(path string) string {
	if m.windows {
		return strings.ReplaceAll(path, `\`, "/")
	}
	return path
}

func (m move) same(a, b string) bool { return a == b || m.windows && strings.EqualFold(a, b) }

// rest returns what follows from in path, if from holds it.
func (m move) rest(path string) (rest string, holds bool) {
	path = m.slashed(path)
	if path == "" || len(path) < len(m.from) || !m.same(path[:len(m.from)], m.from) {
		return "", false
	}
	rest = path[len(m.from):]
	return rest, rest == "" || rest[0] == '/'
}

// Map rewrites path by the longest directory that holds it.
func (p Paths) Map(path string) string {
	for _, m := range p.moves {
		if rest, holds := m.rest(path); holds {
			return cmp.Or(m.to+filepath.FromSlash(rest), "/")
		}
	}
	return path
}

// Origins returns path, and the paths that Map would turn into it.
func (p Paths) Origins(path string) []string {
	origins := []string{path}
	for _, m := range p.moves {
		if rest, ok := strings.CutPrefix(path, m.to); ok {
			origin := m.from + filepath.ToSlash(rest)
			if m.windows {
				origin = strings.ReplaceAll(origin, "/", `\`)
			}
			if p.Map(origin) == path {
				origins = append(origins, origin)
			}
		}
	}
	return origins
}

// Idle returns a directory that is mapped but holds none of paths, or "".
func (p Paths) Idle(paths []string) string {
	for _, m := range p.moves {
		if !slices.ContainsFunc(paths, func(path string) bool { _, holds := m.rest(path); return holds }) {
			return cmp.Or(m.from, "/")
		}
	}
	return ""
}

// MapAll maps each path.
func (p Paths) MapAll(paths []string) (mapped []string) {
	for _, path := range paths {
		mapped = append(mapped, p.Map(path))
	}
	return mapped
}

// MapWithin rewrites the directories wherever text, such as a command, has
// them. It is rough: for testing text against rules, not for storing.
func (p Paths) MapWithin(text string) string {
	var pairs []string
	for _, m := range p.moves {
		pairs = append(pairs, m.from+"/", m.to+"/")
		if m.windows {
			text = strings.ReplaceAll(strings.ReplaceAll(text, `\\`, "/"), `\`, "/")
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
