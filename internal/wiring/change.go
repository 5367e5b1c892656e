package wiring

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"aforesaid/internal/config"
	"aforesaid/internal/jsonedit"
)

// Change is a planned edit of one file. It deals in bytes, so any format fits.
type Change struct {
	Agent, File string
	// Project is empty for the user's own settings.
	Project       string
	Before, After []byte
	// Creates and Deletes say that there is no file before, or none after.
	Creates, Deletes bool
	// Err is why the file is left alone.
	Err error
	// OtherHome is the home of hooks that are left in the file.
	OtherHome string

	home     config.Home
	read     *jsonedit.File
	record   record
	original []byte // the file without our entries, if that has to be saved
	forget   bool   // the record goes once the change is made
}

// Changed reports whether Apply would touch the file.
func (c *Change) Changed() bool {
	return c.Err == nil && (c.Creates || c.Deletes || !bytes.Equal(c.Before, c.After))
}

// Options say what to wire.
type Options struct {
	Home config.Home
	// Stub is the absolute path of aforesaid-hook.
	Stub string
	// Agents, if empty, are those that are present.
	Agents []string
	// Project is an absolute folder to wire in place of the user's settings.
	Project string
	// ToolHooks, if nil, keeps each file as it is in that respect.
	ToolHooks *bool
}

// Install plans the edits that wire the agents, and writes nothing. Files
// wired by earlier installs are brought up to date too.
func Install(opts Options) (changes []*Change) {
	for _, r := range knownFiles(opts.Home, opts.Agents, opts.Project) {
		a := find(r.Agent)
		c, doc := open(opts.Home, r)
		wanted := r.File == a.file(opts.Project) && (len(opts.Agents) > 0 || Present(a.name))
		if !wanted && (opts.Project != "" || c.Err != nil || len(a.entries(doc)) == 0) {
			continue
		}
		// Another home's hooks are taken over only by naming their agent.
		if c.Err == nil && (!wanted || len(opts.Agents) == 0) {
			c.OtherHome = otherHome(a.entries(doc), opts.Home)
		}
		if c.Err == nil && c.OtherHome == "" {
			c.Err = c.planInstall(a, doc, opts)
		}
		if c.OtherHome != "" && !wanted {
			continue
		}
		changes = append(changes, c)
	}
	return changes
}

// Uninstall plans the removal of a home's hooks, and writes nothing. A project
// limits it to that folder's files; no agents means all.
func Uninstall(home config.Home, names []string, project string) (changes []*Change) {
	for _, r := range knownFiles(home, names, project) {
		if project != "" && r.Project != project {
			continue
		}
		c, doc := open(home, r)
		if c.forget = true; c.Err == nil {
			c.Err = c.planUninstall(find(r.Agent), doc)
		} else if r.Written == "" && !bytes.Contains(bytes.ReplaceAll(c.Before, []byte{0}, nil), []byte("aforesaid-hook")) {
			continue // broken, but none of our business
		}
		changes = append(changes, c)
	}
	return changes
}

// knownFiles lists each agent's file for a project or the user, then any
// others that are on record.
func knownFiles(home config.Home, names []string, project string) (files []record) {
	records := loadRecords(home)
	for _, a := range agents {
		if len(names) > 0 && !slices.Contains(names, a.name) {
			continue
		}
		first := len(files)
		if path := a.file(project); path != "" {
			files = append(files, record{Agent: a.name, File: path, Project: project})
		}
		for _, r := range records {
			switch {
			case r.Agent != a.name:
			case r.File == a.file(project):
				files[first] = r
			default:
				files = append(files, r)
			}
		}
	}
	return files
}

func open(home config.Home, r record) (c *Change, doc *jsonedit.Doc) {
	c = &Change{Agent: r.Agent, File: r.File, Project: r.Project, home: home, record: r}
	if c.read, c.Err = jsonedit.Read(r.File); c.Err == nil {
		c.Before, c.After = c.read.Data, c.read.Data
		doc, c.Err = jsonedit.Parse(r.File, c.Before)
	}
	return c, doc
}

// originalDoc is empty if the original is unknown.
func (c *Change) originalDoc() (*jsonedit.Doc, error) {
	data, _ := c.record.original(c.home)
	return jsonedit.Parse(c.File, data)
}

func (c *Change) planInstall(a agent, doc *jsonedit.Doc, opts Options) error {
	original, err := c.originalDoc()
	if err = errors.Join(err, a.check(doc)); err != nil {
		return err
	}
	ours := a.entries(doc)
	events := a.events
	hadTools := slices.ContainsFunc(ours, func(e entry) bool { return slices.Contains(a.toolEvents, e.event) })
	if opts.ToolHooks == nil && hadTools || opts.ToolHooks != nil && *opts.ToolHooks {
		events = slices.Concat(events, a.toolEvents)
	}
	if err := a.wire(doc, original, events, opts.Stub, opts.Home.Path()); err != nil {
		return err
	}
	c.After, c.Creates = doc.Bytes(), !c.read.Exists()

	switch r := &c.record; {
	case c.Creates:
		r.Created, r.Original = true, ""
		r.Dirs = append(missingDirs(c.read.Target), r.Dirs...)
	case len(ours) == 0:
		r.Created, c.original = false, append([]byte{}, c.Before...)
	case r.Written != digest(c.Before):
		// The user has edited the file since, so the old backup would undo their work.
		if doc, err = jsonedit.Parse(c.File, c.Before); err == nil {
			err = a.unwire(doc, original, func(entry) bool { return true })
		}
		if err != nil {
			return err
		}
		c.original = doc.Bytes()
	}
	if c.Changed() {
		return c.read.Writable()
	}
	return nil
}

func (c *Change) planUninstall(a agent, doc *jsonedit.Doc) error {
	original, err := c.originalDoc()
	if err != nil {
		return err
	}
	found := false
	err = a.unwire(doc, original, func(e entry) bool {
		if isAnotherHome(e.home, c.home) {
			c.OtherHome = e.home
			return false
		}
		found = true
		return true
	})
	if err != nil || !found {
		return err
	}
	c.After = doc.Bytes()
	data, known := c.record.original(c.home)
	switch {
	case a.isBlank(doc) && (c.record.Created || filepath.Base(c.File) == ownFile):
		c.After, c.Deletes = nil, true
	case known && c.record.Written == digest(c.Before):
		c.After = data
	}
	return c.read.Writable()
}

// otherHome returns the home that the entries serve, unless any serves this one.
func otherHome(entries []entry, home config.Home) string {
	if len(entries) == 0 || slices.ContainsFunc(entries, func(e entry) bool { return !isAnotherHome(e.home, home) }) {
		return ""
	}
	return entries[0].home
}

// isAnotherHome is false for a folder that is gone, whose hooks serve nobody.
func isAnotherHome(path string, home config.Home) bool {
	theirs, err := os.Stat(path)
	if err != nil {
		return false
	}
	ours, err := os.Stat(home.Path())
	return err != nil || !os.SameFile(theirs, ours)
}

// Apply backs the file up and makes the change. It sets Err if that fails, and
// returns the backup's path if there was anything to back up.
func (c *Change) Apply() (backup string) {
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
