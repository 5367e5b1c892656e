package install

import (
	"maps"
	"path/filepath"
	"slices"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
)

// Record is what installs have done, apart from editing agents' settings.
type Record struct {
	// CLI and Stub are the paths that the service and the hooks were given.
	CLI  string `json:"cli"`
	Stub string `json:"stub"`
	// NoService is set if the user chose to do without the service manager.
	NoService bool `json:"no_service,omitempty"`
	// NoMCP is set if they chose to do without the MCP server.
	NoMCP bool `json:"no_mcp,omitempty"`
	// ToolsChosen is set once they have said whether to allow the read-only tools.
	ToolsChosen bool `json:"tools_chosen,omitempty"`
	// Copies maps the programs that we copied to their digests.
	Copies map[string]string `json:"copies,omitempty"`
	// Dirs are the folders made for them, deepest first.
	Dirs []string `json:"dirs,omitempty"`
}

// ReadRecord returns a home's record, and whether it has one.
func ReadRecord(home paths.Home) (r Record, found bool) {
	found = disk.ReadJSON(home.Path(paths.InstallRecord), &r) == nil && r.CLI != ""
	if !found {
		r = Record{}
	}
	if r.Copies == nil {
		r.Copies = map[string]string{}
	}
	return r, found
}

func (r Record) save(home paths.Home) error {
	return disk.WriteJSON(home.Path(paths.InstallRecord), r)
}

// removable lists the copies that nobody has replaced since.
func (r Record) removable() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.Copies)), func(path string) bool {
		return isLink(path) || digest(path) != r.Copies[path]
	})
}

// homesPath lies beside the copied programs and lists the homes that run them,
// so that uninstalling one does not break the others.
func (r Record) homesPath() string { return filepath.Join(filepath.Dir(r.Stub), ".aforesaid-homes") }

func (r Record) homes() (homes []paths.Home) {
	_ = disk.ReadJSON(r.homesPath(), &homes) // each home's next install lists it again
	return homes
}

// addHome lists home as a user of the programs, if they are our copies.
func (r Record) addHome(home paths.Home) error {
	_, copied := r.Copies[r.Stub]
	homes := r.homes()
	if !copied && !disk.Exists(r.homesPath()) || slices.Contains(homes, home) {
		return nil
	}
	return disk.WriteJSON(r.homesPath(), append(homes, home))
}

// sharedWith returns another home that is still installed on the same programs, or "".
func (r Record) sharedWith(home paths.Home) paths.Home {
	for _, other := range r.homes() {
		if theirs, found := ReadRecord(other); found && theirs.Stub == r.Stub && !disk.Same(other.String(), home.String()) {
			return other
		}
	}
	return ""
}

// handOver leaves the copies for another home's uninstall to remove.
func (r Record) handOver(other paths.Home) error {
	theirs, _ := ReadRecord(other)
	for _, path := range r.removable() {
		theirs.Copies[path] = r.Copies[path]
	}
	theirs.Dirs = append(theirs.Dirs, r.Dirs...)
	return theirs.save(other)
}
