package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/config/tomlfile"
)

// Edit gives text keys new values in config.toml, and keeps all its other
// lines. An empty value turns the key's line into a comment.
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
	lines := slices.Collect(strings.Lines(disk.Text(raw)))
	if last := len(lines) - 1; last >= 0 && !strings.HasSuffix(lines[last], "\n") {
		lines[last] += "\n"
	}
	wanted := maps.Clone(before.Values)
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		value, at := changes[name], before.Line(name)-1
		line, err := toml.Marshal(map[string]string{name: value})
		if err != nil {
			return err
		}
		switch old, present := wanted[name]; {
		case value == "" && present:
			lines[at] = "# " + lines[at]
			delete(wanted, name)
		case value == "" || old == value:
		case present:
			lines[at], wanted[name] = strings.TrimSuffix(string(line), "\n")+commentOf(lines[at]), value
		default:
			lines, wanted[name] = append(lines, string(line)), value
		}
	}
	if reflect.DeepEqual(wanted, before.Values) {
		return nil
	}
	text := strings.Join(lines, "")
	if after, err := tomlfile.Parse(path, []byte(text)); err != nil || !reflect.DeepEqual(after.Values, wanted) {
		return fmt.Errorf("cannot edit %s safely; write each of %s on one line, outside any section", path, strings.Join(slices.Sorted(maps.Keys(changes)), " and "))
	}
	if strings.Contains(string(raw), "\r\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if err := disk.PrivateDir(home.String()); err != nil {
		return err
	}
	return disk.WriteFile(path, []byte(text), 0o600)
}

// commentOf returns what follows the value on a line: the first # that ends valid TOML starts it.
func commentOf(line string) string {
	for at, r := range line {
		if r == '#' && toml.Unmarshal([]byte(line[:at]), new(map[string]any)) == nil {
			return line[len(strings.TrimRight(line[:at], " \t")):]
		}
	}
	return "\n"
}
