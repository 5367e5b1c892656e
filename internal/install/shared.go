package install

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
)

// homesFile lies beside the copied programs and lists the homes that run them,
// so that uninstalling one does not break the others.
const homesFile = ".aforesaid-homes"

func (r Record) homesPath() string { return filepath.Join(filepath.Dir(r.Stub), homesFile) }

func (r Record) homes() (homes []paths.Home, listed bool) {
	data, err := os.ReadFile(r.homesPath())
	_ = json.Unmarshal(data, &homes) // each home's next install lists it again
	return homes, err == nil
}

// enrol lists home as a user of the programs, if they are our copies.
func (r Record) enrol(home paths.Home) error {
	homes, listed := r.homes()
	if _, copied := r.Copies[r.Stub]; !copied && !listed || slices.Contains(homes, home) {
		return nil
	}
	data, err := json.Marshal(append(homes, home))
	if err != nil {
		return err
	}
	return disk.WriteFile(r.homesPath(), append(data, '\n'), 0o600)
}

// SharedWith returns another home that is still installed on the same programs, or "".
func (r Record) SharedWith(home paths.Home) paths.Home {
	homes, _ := r.homes()
	for _, other := range homes {
		if theirs, found := Installed(other); found && theirs.Stub == r.Stub && !sameFile(other.String(), home.String()) {
			return other
		}
	}
	return ""
}

// bequeath leaves the copies for heir's uninstall to remove.
func (r Record) bequeath(heir paths.Home) error {
	theirs, _ := Installed(heir)
	for _, path := range r.Removable() {
		theirs.Copies[path] = r.Copies[path]
	}
	theirs.Dirs = append(theirs.Dirs, r.Dirs...)
	return theirs.Save(heir)
}

func (r Record) forgetHomes() error {
	if err := os.Remove(r.homesPath()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
