// Package tomlfile parses TOML that people edit, and reports each mistake
// with its file, line and key.
package tomlfile

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/text/plain"
)

// File is a parsed document.
type File struct {
	// Values holds the top-level keys. A table is a map[string]any.
	Values map[string]any
	path   string
	lines  map[string]int // by dotted key
}

// Parse parses raw, in any encoding that disk.Text reads. Errors name path.
func Parse(path string, raw []byte) (*File, error) {
	text := disk.Text(raw)
	if strings.Contains(text, "\x00") {
		return nil, fmt.Errorf("%s: %w", path, disk.ErrZeroBytes)
	}
	file := &File{Values: map[string]any{}, path: path}
	if err := toml.Unmarshal([]byte(text), &file.Values); err != nil {
		return nil, syntaxError(path, text, err)
	}
	file.lines = keyLines([]byte(text))
	return file, nil
}

// Keys returns the top-level keys in the order of their lines.
func (f *File) Keys() []string {
	keys := slices.Sorted(maps.Keys(f.Values))
	slices.SortStableFunc(keys, func(a, b string) int { return f.Line(a) - f.Line(b) })
	return keys
}

// Line returns the line of a dotted key, or else of the table that holds it.
func (f *File) Line(key string) int {
	for {
		if line, ok := f.lines[key]; ok {
			return line
		}
		dot := strings.LastIndexByte(key, '.')
		if dot < 0 {
			return 1
		}
		key = key[:dot]
	}
}

// Errorf returns an error about a dotted key.
func (f *File) Errorf(key, format string, args ...any) error {
	return fmt.Errorf("%s, line %d: %s: %w", f.path, f.Line(key), printable(key), fmt.Errorf(format, args...))
}

// Unknown returns the error for a dotted key that is none of known.
func (f *File) Unknown(key string, known []string) error {
	if guess := Closest(key, known); guess != "" {
		return f.Errorf(key, "unknown key; did you mean %s?", guess)
	}
	return f.Errorf(key, "unknown key; remove it, or use one of %s", strings.Join(known, ", "))
}

func keyLines(text []byte) map[string]int {
	lines := map[string]int{}
	var parser unstable.Parser
	parser.Reset(text)
	var table []string
	for parser.NextExpression() {
		node := parser.Expression()
		if node.Kind != unstable.KeyValue {
			table = nil
		}
		path := slices.Clone(table)
		for parts := node.Key(); parts.Next(); {
			path = append(path, string(parts.Node().Data))
			if key := strings.Join(path, "."); lines[key] == 0 {
				lines[key] = parser.Shape(parts.Node().Raw).Start.Line
			}
		}
		if node.Kind != unstable.KeyValue {
			table = path
		}
	}
	return lines
}

// syntaxError names the key but never quotes the value, which may be private.
func syntaxError(path, text string, err error) error {
	cause := printable(strings.TrimPrefix(err.Error(), "toml: "))
	located, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("%s: %s", path, cause)
	}
	row, _ := located.Position()
	lines := strings.Split(text, "\n")
	line := strings.TrimSpace(lines[min(max(row, 1), len(lines))-1])
	if end := strings.IndexAny(line, "=: \t"); end > 0 && !strings.ContainsAny(line[:end], `"'[#`) {
		cause = printable(line[:end]) + ": " + cause
	}
	return fmt.Errorf("%s, line %d: %s; %s", path, row, cause, syntaxFix(line, cause))
}

func syntaxFix(line, cause string) string {
	switch {
	case strings.Contains(cause, "already"):
		return "keep only one of them"
	case strings.ContainsAny(line, "“”‘’"):
		return "use straight quotes"
	case strings.Contains(line, "\u00a0"):
		return "replace the no-break space with a plain one"
	case strings.Contains(line, `\`):
		return `put text with backslashes in single quotes, as in 'C:\notes'`
	}
	return `write key = value, as in "text", 15, true or ["a", "b"]`
}

// printable keeps a file's control characters out of the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || plain.IsControl(r) {
			return '?'
		}
		return r
	}, text)
}

// Closest returns the choice that word is probably a misspelling of, or "".
func Closest(word string, choices []string) string {
	word = strings.ToLower(word)
	best, limit := "", len(word)/3+1
	for _, choice := range choices {
		if d := distance(word, choice); d < limit {
			best, limit = choice, d
		}
	}
	return best
}

// distance counts the single-byte edits between a and b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
