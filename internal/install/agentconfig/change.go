package agentconfig

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"aforesaid/internal/base/paths"
	"aforesaid/internal/install/jsonedit"
)

// Change is a planned edit of one file. It deals in bytes, so any format fits.
type Change struct {
	Agent, File string
	// Project is empty for the user's own settings.
	Project string
	// Hooks and Server say which of the two the file is for.
	Hooks, Server bool
	Before, After []byte
	// Creates and Deletes say that there is no file before, or none after.
	Creates, Deletes bool
	// Err is why the file is left alone.
	Err error
	// OtherHome is the home of entries that are left in the file.
	OtherHome string

	home paths.Home
	read *jsonedit.File
	// known is the record as it was, and record as it will be.
	known, record record
	original      []byte // the file without our entries, if that has to be saved
	forget        bool   // the record goes once the change is made
	// plan can be run again on a file that has changed.
	plan func(*Change, *settings) error
}

// Changed reports whether Apply would touch the file.
func (c *Change) Changed() bool {
	return c.Err == nil && (c.Creates || c.Deletes || !bytes.Equal(c.Before, c.After))
}

// Options say what to wire.
type Options struct {
	Home paths.Home
	// CLI and Stub are the absolute paths of the two programs.
	CLI, Stub string
	// Agents, if empty, are those that are present.
	Agents []string
	// Project is an absolute folder to wire in place of the user's settings.
	Project string
	// ToolHooks, if nil, keeps each file as it is in that respect.
	ToolHooks *bool
	// NoServer leaves the MCP server out, and removes it where it is.
	NoServer bool
}

// Install plans the edits that wire the agents, and writes nothing. Files
// wired by earlier installs are brought up to date too.
func Install(opts Options) (changes []*Change) {
	for _, r := range knownFiles(opts.Home, opts.Agents, opts.Project) {
		a := find(r.Agent)
		c, file := open(opts.Home, r)
		isUsual := r.File == a.file(opts.Project) || r.File == a.serverFile(opts.Project)
		wanted := isUsual && (len(opts.Agents) > 0 || Present(a.name)) && (!r.ServerOnly || !opts.NoServer)
		if !wanted && (opts.Project != "" && !isUsual || c.Err != nil || len(file.homes()) == 0) {
			continue
		}
		c.forget = r.ServerOnly && opts.NoServer
		c.plan = func(c *Change, file *settings) error {
			if c.forget {
				return c.planUninstall(file)
			}
			// Another home's entries are taken over only by naming their agent.
			if !wanted || len(opts.Agents) == 0 {
				if c.OtherHome = otherHome(file.homes(), opts.Home); c.OtherHome != "" {
					return nil
				}
			}
			return c.planInstall(file, opts)
		}
		if c.Err == nil {
			c.Err = c.plan(c, file)
		}
		// An agent's tools and its hooks must not serve different homes.
		leftAlone := func(other *Change) bool {
			return other.Agent == c.Agent && other.File == a.file(opts.Project) && other.OtherHome != ""
		}
		if c.OtherHome != "" && !wanted || r.ServerOnly && wanted && slices.ContainsFunc(changes, leftAlone) {
			continue
		}
		changes = append(changes, c)
	}
	return changes
}

// Uninstall plans the removal of a home's entries, and writes nothing. A project
// limits it to that folder's files; no agents means all.
func Uninstall(home paths.Home, names []string, project string) (changes []*Change) {
	for _, r := range knownFiles(home, names, project) {
		if project != "" && r.Project != project {
			continue
		}
		c, file := open(home, r)
		if c.forget, c.plan = true, (*Change).planUninstall; c.Err == nil {
			c.Err = c.planUninstall(file)
		} else if r.Written == "" && !mentionsUs(c.Before) {
			continue // broken, but none of our business
		}
		changes = append(changes, c)
	}
	return changes
}

func mentionsUs(data []byte) bool {
	data = bytes.ReplaceAll(data, []byte{0}, nil)
	return slices.ContainsFunc([]string{"aforesaid-hook", `"` + serverName + `"`, tomlServersKey + "." + serverName}, func(mark string) bool {
		return bytes.Contains(data, []byte(mark))
	})
}

// knownFiles lists each agent's files for a project or the user, then any
// others that are on record.
func knownFiles(home paths.Home, names []string, project string) (files []record) {
	records := loadRecords(home)
	for _, a := range agents {
		if len(names) > 0 && !slices.Contains(names, a.name) {
			continue
		}
		if path := a.file(project); path != "" {
			files = append(files, record{Agent: a.name, File: path, Project: project})
		}
		if path := a.serverFile(project); path != a.file(project) {
			files = append(files, record{Agent: a.name, File: path, Project: project, ServerOnly: true})
		}
		for _, r := range records {
			switch i := slices.IndexFunc(files, func(usual record) bool { return usual.File == r.File }); {
			case r.Agent != a.name:
			case i >= 0:
				files[i] = r
			default:
				files = append(files, r)
			}
		}
	}
	return files
}

func open(home paths.Home, r record) (c *Change, file *settings) {
	c = &Change{Agent: r.Agent, File: r.File, Project: r.Project, Hooks: !r.ServerOnly, Server: r.holdsServer(), home: home, known: r, record: r}
	if c.read, c.Err = jsonedit.Read(r.File); c.Err == nil {
		c.Before, c.After = c.read.Data, c.read.Data
		file, c.Err = c.parse()
	}
	return c, file
}

// parse returns the file as it was read.
func (c *Change) parse() (*settings, error) {
	original, _ := c.record.original(c.home)
	return parseSettings(c.record, c.Before, original)
}

// Removes reports whether the change takes our entries out.
func (c *Change) Removes() bool { return c.forget }

func (c *Change) planInstall(file *settings, opts Options) error {
	ours := file.homes()
	if err := file.wire(opts); err != nil {
		return err
	}
	c.After, c.Creates, c.Server = file.bytes(), !c.read.Exists(), c.Server && !opts.NoServer

	switch r := &c.record; {
	case c.Creates:
		r.Created, r.Original = true, ""
		r.Dirs = append(missingDirs(c.read.Target), r.Dirs...)
	case len(ours) == 0:
		r.Created, c.original = false, append([]byte{}, c.Before...)
	case r.Written != digest(c.Before):
		// The user has edited the file since, so the old backup would undo their work.
		bare, err := c.parse()
		if err == nil {
			err = bare.unwire(func(string) bool { return true })
		}
		if err != nil {
			return err
		}
		c.original = bare.bytes()
	}
	if c.Changed() {
		return c.read.Writable()
	}
	return nil
}

func (c *Change) planUninstall(file *settings) error {
	found := false
	err := file.unwire(func(home string) bool {
		if isAnotherHome(home, c.home) {
			c.OtherHome = home
			return false
		}
		found = true
		return true
	})
	if err != nil || !found {
		return err
	}
	c.After = file.bytes()
	data, known := c.record.original(c.home)
	switch {
	case file.isBlank() && (c.record.Created || filepath.Base(c.File) == ownFile):
		c.After, c.Deletes = nil, true
	case known && c.record.Written == digest(c.Before):
		c.After = data
	}
	return c.read.Writable()
}

// otherHome returns the first of homes, unless any is this one.
func otherHome(homes []string, home paths.Home) string {
	if len(homes) == 0 || slices.ContainsFunc(homes, func(path string) bool { return !isAnotherHome(path, home) }) {
		return ""
	}
	return homes[0]
}

// isAnotherHome is false for a folder that is gone, whose hooks serve nobody.
func isAnotherHome(path string, home paths.Home) bool {
	theirs, err := os.Stat(path)
	if err != nil {
		return false
	}
	ours, err := os.Stat(home.String())
	return err != nil || !os.SameFile(theirs, ours)
}

// Apply backs the file up and makes the change. It sets Err if that fails, and
// returns the backup's path if there was anything to back up.
func (c *Change) Apply() (backup string) {
	if c.read == nil {
		return ""
	}
	if c.Changed() || c.Err != nil {
		defer lock(c.File)()
	}
	// A running agent may save its settings at any moment.
	const attempts = 5
	for range attempts {
		if errors.Is(c.read.Unchanged(), jsonedit.ErrChanged) {
			c.planAgain()
		}
		if backup = c.apply(); c.read == nil || !errors.Is(c.Err, jsonedit.ErrChanged) {
			break
		}
	}
	return backup
}

func (c *Change) planAgain() {
	fresh, file := open(c.home, c.known)
	if fresh.forget, fresh.plan = c.forget, c.plan; fresh.Err == nil {
		fresh.Err = fresh.plan(fresh, file)
	}
	*c = *fresh
}

func (c *Change) apply() (backup string) {
	if c.Changed() && !c.Creates {
		backup, c.Err = c.record.backUp(c.home, c.Before)
	}
	switch {
	case c.Err != nil:
	case c.forget:
		c.Err = c.applyUninstall()
	case c.Changed() || c.record.Written == "" && c.OtherHome == "":
		c.Err = c.applyInstall()
	}
	return backup
}

func (c *Change) applyInstall() error {
	r := c.record
	if c.original != nil {
		if _, err := r.backUp(c.home, c.original); err != nil {
			return err
		}
		r.Original = r.backupName(c.original)
	}
	// The record comes first, so that no crash leaves a hook that we do not know of.
	r.Written = digest(c.After)
	if err := saveRecord(c.home, r); err != nil || !c.Changed() {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(c.read.Target), 0o700); err != nil {
		return fmt.Errorf("%s: %w", c.File, err)
	}
	return c.read.Write(c.After)
}

func (c *Change) applyUninstall() (err error) {
	if c.Deletes {
		err = c.read.Remove()
	} else if c.Changed() {
		err = c.read.Write(c.After)
	}
	if err != nil {
		return err
	}
	for _, dir := range c.record.Dirs {
		if info, err := os.Lstat(dir); err == nil && info.IsDir() {
			_ = os.Remove(dir) // fails, rightly, if anyone has put something there
		}
	}
	return saveRecord(c.home, record{File: c.File})
}
