package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/config/tomlfile"
)

// Edit gives text keys new values in config.toml, and keeps its encoding and
// all its other lines. An empty value turns the key's line into a comment.
func Edit(home paths.Home, changes map[string]string) error {
	path := home.Path(paths.Settings)
	raw, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	before, err := tomlfile.Parse(path, raw)
	if err != nil {
		return err
	}
	text, encode, err := disk.TextToEdit(raw)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	const lineEnd = `(?:\r\n|\r|\n)`
	newline := cmp.Or(string(regexp.MustCompile(lineEnd).Find(text)), "\n")
	if len(text) > 0 && !bytes.ContainsAny(text[len(text)-1:], "\r\n") {
		text = append(text, newline...)
	}
	lines := regexp.MustCompile(`[^\r\n]*`+lineEnd).FindAllString(string(text), -1)
	wanted := maps.Clone(before.Values)
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		value := changes[name]
		at := before.Line(name) - 1
		marshalled, err := toml.Marshal(map[string]string{name: value})
		if err != nil {
			return err
		}
		line := strings.TrimSuffix(string(marshalled), "\n")
		old, present := wanted[name]
		switch {
		case value == "" && present:
			lines[at] = "# " + lines[at]
			delete(wanted, name)
		case value == "" || old == value:
		case present:
			lines[at] = line + afterValue(lines[at])
			wanted[name] = value
		default:
			lines = append(lines, line+newline)
			wanted[name] = value
		}
	}
	if reflect.DeepEqual(wanted, before.Values) {
		return nil
	}
	edited := encode([]byte(strings.Join(lines, "")))
	if after, err := tomlfile.Parse(path, edited); err != nil || !reflect.DeepEqual(after.Values, wanted) {
		return fmt.Errorf("cannot edit %s safely; write each of %s on one line, outside any section", path, strings.Join(slices.Sorted(maps.Keys(changes)), " and "))
	}
	return disk.WritePrivate(path, edited)
}

// afterValue returns a line's comment and its end. The comment starts at the
// first # that follows valid TOML.
func afterValue(line string) string {
	for at, r := range line {
		if r == '#' && toml.Unmarshal([]byte(disk.Text([]byte(line[:at]))), new(map[string]any)) == nil {
			return line[len(strings.TrimRight(line[:at], " \t")):]
		}
	}
	return line[len(strings.TrimRight(line, "\r\n")):]
}
