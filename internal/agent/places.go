package agent

import (
	"cmp"
	"path/filepath"
	"runtime"
)

// A Place is a file or a folder in one of the system's folders for programs.
type Place struct {
	In   Base
	Path string
}

// A Base is such a folder.
type Base int

const (
	// DataHome is ~/.local/share on every system, unless XDG_DATA_HOME is set.
	DataHome Base = iota
	// EditorData is where VS Code and its forks keep a user's data.
	EditorData
)

// These variables replace ~/.config and ~/.local/share.
const configHomeVar, dataHomeVar = "XDG_CONFIG_HOME", "XDG_DATA_HOME"

// dir returns "" if the folder cannot be known.
func (b Base) dir(userDir string, getenv func(string) string) string {
	variable, usual := configHomeVar, "~/.config"
	switch {
	case b == DataHome:
		variable, usual = dataHomeVar, "~/.local/share"
	case runtime.GOOS == "darwin":
		variable, usual = "", "~/Library/Application Support"
	case runtime.GOOS == "windows":
		variable, usual = "APPDATA", "~/AppData/Roaming"
	}
	return expand(userDir, cmp.Or(getenv(variable), usual))
}

func (f Folders) placesElsewhere(userDir string, getenv func(string) string) (places []string) {
	for _, place := range f.Elsewhere {
		if dir := place.In.dir(userDir, getenv); dir != "" {
			places = append(places, filepath.Join(dir, place.Path))
		}
	}
	return places
}
