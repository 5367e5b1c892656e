package agentconfig

import (
	"bytes"
	"slices"

	"aforesaid/internal/agent"
	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/install/jsonedit"
)

// Change is a planned edit of one file. It deals in bytes, so any format fits.
type Change struct {
	Agent agent.Agent
	File  string
	// Hooks and Server say which of the two the file is for.
	Hooks, Server bool
	// Removes is set if the change takes our entries out.
	Removes       bool
	Before, After []byte
	// Creates and Deletes say that there is no file before, or none after.
	Creates, Deletes bool
	// Err is why the file is left alone.
	Err error
	// OtherHome is the home of entries that are left in the file.
	OtherHome string

	home   paths.Home
	onDisk *jsonedit.File
	// oldRecord is the record as it was, and record as it will be.
	oldRecord, record record
	original          []byte // the file without our entries, if that has to be saved
	// plan can be run again on a file that has changed.
	plan planFunc
}

// A planFunc edits file, and describes the outcome in c.
type planFunc func(c *Change, file *settings) error

// Changed reports whether Apply would touch the file.
func (c *Change) Changed() bool {
	return c.Err == nil && (c.Creates || c.Deletes || !bytes.Equal(c.Before, c.After))
}

// Options say which settings to change, and what to put in them.
type Options struct {
	Home paths.Home
	// CLI and Stub are the absolute paths of the two programs.
	CLI, Stub string
	// Agents are the names that the user gave, if any.
	Agents []string
	// Project is an absolute folder, whose settings are changed in place of the user's.
	Project string
	// ToolHooks, if nil, keeps each file as it is in that respect.
	ToolHooks *bool
	// AllowTools spares the read-only tools a dialog, and if nil keeps each file as it is.
	AllowTools *bool
	// NoServer leaves the MCP server out, and removes it where it is.
	NoServer bool
}

// Selects reports whether the user named the agent, or named none.
func (o Options) Selects(name string) bool {
	return len(o.Agents) == 0 || slices.Contains(o.Agents, name)
}

// selectedFiles lists the known files of the selected agents.
func (o Options) selectedFiles() (selected []record) {
	for _, a := range agent.Installable() {
		if o.Selects(a.Name) {
			selected = append(selected, knownFiles(o.Home, a, o.Project)...)
		}
	}
	return selected
}

// Install plans the edits that add our entries to the agents that are named, or
// else to those that are present. It writes nothing. Files that earlier installs
// edited are brought up to date too.
func Install(opts Options) (changes []*Change) {
	named := len(opts.Agents) > 0
	for _, r := range opts.selectedFiles() {
		c, file := open(opts.Home, r)
		usualHooks := hooksFile(c.Agent, opts.Project)
		isUsual := r.File == usualHooks || r.File == serversFile(c.Agent, opts.Project)
		c.Removes = r.ServerOnly && opts.NoServer
		wanted := isUsual && (named || Present(c.Agent)) && !c.Removes
		hasOurs := c.Err == nil && len(file.homes()) > 0
		if !wanted && !hasOurs || !isUsual && opts.Project != "" {
			continue
		}
		c.runPlan(file, func(c *Change, file *settings) error {
			if c.Removes {
				return c.planUninstall(file)
			}
			// Another home's entries are taken over only by naming their agent.
			if !wanted || !named {
				c.OtherHome = otherHome(file.homes(), opts.Home)
			}
			if c.OtherHome != "" {
				return nil
			}
			return c.planInstall(file, opts)
		})
		// An agent's tools and its hooks must not serve different homes.
		hooksServeAnother := slices.ContainsFunc(changes, func(other *Change) bool {
			return other.Agent.Name == r.Agent && other.File == usualHooks && other.OtherHome != ""
		})
		if !wanted && c.OtherHome != "" || wanted && r.ServerOnly && hooksServeAnother {
			continue
		}
		changes = append(changes, c)
	}
	return changes
}

// Uninstall plans the removal of a home's entries, and writes nothing. Of opts,
// only Home, Agents and Project matter.
func Uninstall(opts Options) (changes []*Change) {
	for _, r := range opts.selectedFiles() {
		if opts.Project != "" && r.Project != opts.Project {
			continue
		}
		c, file := open(opts.Home, r)
		if c.Err != nil && r.Written == "" && !mentionsUs(c.Before) {
			continue // the file is broken, but has nothing of ours
		}
		c.Removes = true
		c.runPlan(file, (*Change).planUninstall)
		changes = append(changes, c)
	}
	return changes
}

func mentionsUs(data []byte) bool {
	data = bytes.ReplaceAll(data, []byte{0}, nil) // it may be UTF-16
	return slices.ContainsFunc([]string{"aforesaid-hook", `"` + serverName + `"`, tomlServersKey + "." + serverName}, func(mark string) bool {
		return bytes.Contains(data, []byte(mark))
	})
}

// open reads a file, and returns a change that so far leaves it as it is.
func open(home paths.Home, r record) (c *Change, file *settings) {
	c = &Change{Agent: agent.Find(r.Agent), File: r.File, Hooks: !r.ServerOnly, Server: r.holdsServer(), home: home, oldRecord: r, record: r}
	if c.onDisk, c.Err = jsonedit.Read(r.File); c.Err == nil {
		c.Before, c.After = c.onDisk.Data, c.onDisk.Data
		file, c.Err = c.parse()
	}
	return c, file
}

// parse returns the file as it was read.
func (c *Change) parse() (*settings, error) {
	original, _ := c.record.original(c.home)
	return parseSettings(c.record, c.Before, original)
}

func (c *Change) runPlan(file *settings, plan planFunc) {
	c.plan = plan
	if c.Err == nil {
		c.Err = plan(c, file)
	}
}

func (c *Change) planInstall(file *settings, opts Options) error {
	hadOurs := len(file.homes())+len(file.allowed) > 0
	if err := file.add(opts); err != nil {
		return err
	}
	c.After = file.bytes()
	c.Creates = !c.onDisk.Exists()
	c.Server = c.Server && !opts.NoServer

	switch r := &c.record; {
	case c.Creates:
		r.Created, r.Original = true, ""
		r.Dirs = append(disk.MissingDirs(c.onDisk.Target), r.Dirs...)
	case !hadOurs:
		r.Created = false
		c.original = append([]byte{}, c.Before...)
	case r.Written != digest(c.Before):
		// The user has edited the file since, so the old backup would undo their work.
		withoutUs, err := c.parse()
		if err == nil {
			err = withoutUs.remove(func(string) bool { return true })
		}
		if err != nil {
			return err
		}
		c.original = withoutUs.bytes()
	}
	c.record.Allowed = file.allowed
	if c.Changed() {
		return c.onDisk.Writable()
	}
	return nil
}

func (c *Change) planUninstall(file *settings) error {
	found := len(file.allowed) > 0
	err := file.remove(func(home string) bool {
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
	original, known := c.record.original(c.home)
	switch {
	case file.isBlank() && (c.record.Created || c.Hooks && c.Agent.Hooks.FileIsOurs):
		c.After, c.Deletes = nil, true
	case known && c.record.Written == digest(c.Before):
		c.After = original
	}
	return c.onDisk.Writable()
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
	return disk.Exists(path) && !disk.Same(path, home.String())
}
