package archive

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"aforesaid/internal/project"
	"aforesaid/internal/project/registry"
	"aforesaid/internal/store"
)

// ErrUnusedMapping is matched when a mapping would change nothing.
var ErrUnusedMapping = errors.New("no folder in the archive is under")

// checkPaths refuses a mistyped mapping, since importing again would not move
// what had been stored, and notes the folders that may still need one.
func (im *importer) checkPaths() error {
	var roots []string
	for _, p := range im.projects {
		roots = append(roots, p.Root)
		if p.Root != "" && p.PurgedAt == 0 && project.IsGone(nil, im.paths.Map(p.Root)) {
			im.MissingRoots = append(im.MissingRoots, im.paths.Map(p.Root))
		}
	}
	if idle := im.paths.Idle(slices.AppendSeq(roots, maps.Keys(im.dirs))); idle != "" && len(roots) > 0 {
		return fmt.Errorf("%w %q; map from the start of a path that it has, such as %q", ErrUnusedMapping, idle, roots[0])
	}
	return nil
}

func (im *importer) mapKey(key string) string {
	if root, ok := strings.CutPrefix(key, registry.RootKey("")); ok {
		return registry.RootKey(im.paths.Map(root))
	}
	return key
}

func (im *importer) mapKeys(keys []string) (mapped []string) {
	for _, key := range keys {
		mapped = append(mapped, im.mapKey(key))
	}
	return mapped
}

// inUseHere reports whether a path that is mapped away is also a folder of this
// machine, and so of some other project.
func (s *importStep) inUseHere(path string) bool {
	return s.paths.Map(path) != path && filepath.IsAbs(path) && !project.IsGone(s.v.Looks, path)
}

// findProject returns the project here that one of the archive's is, if any:
// the one that its keys lead to, or else the one with its id.
func (s *importStep) findProject(id string) (found store.Project, err error) {
	p := s.projectIDs[id]
	if found, known := s.local[id]; known || p == nil {
		return found, nil
	}
	if s.received != nil {
		found, err = s.findReceived(p)
	} else if found, err = firstProject(s.v, s.mapKeys(p.Keys)); found.Num == 0 && err == nil && !s.inUseHere(p.Root) {
		found, err = s.v.ProjectByID(id)
	}
	s.local[id] = found
	return found, err
}

// ensureProject is findProject, creating the project if need be.
func (s *importStep) ensureProject(id string) (here store.Project, err error) {
	p := s.projectIDs[id]
	if here, err = s.findProject(id); here.Num != 0 || p == nil || err != nil {
		return here, err
	}
	here = store.Project{ID: p.ID, Workspace: p.Workspace, Name: p.Name, Root: s.paths.Map(p.Root), PurgedAt: p.PurgedAt}
	if here.ID, err = registry.FreeID(s.v, p.ID); err != nil {
		return here, err
	}
	if here.Num, err = s.Tx.AddProject(here); err != nil {
		return here, err
	}
	if s.local[id] = here; s.received != nil {
		err = registry.MarkElsewhere(s.Tx, here)
	}
	return here, cmp.Or(err, s.bindKeys(p, here))
}

// bindKeys binds those that are free. A mapped directory's old name stays
// bound as well, since the transcripts go on naming it.
func (s *importStep) bindKeys(p *Project, here store.Project) (err error) {
	if s.received != nil {
		for _, key := range s.meetings[p.ID] {
			err = cmp.Or(err, s.Tx.BindFreeKey(key, here.Num))
		}
		return err
	}
	for _, old := range p.Keys {
		err = cmp.Or(err, s.Tx.BindFreeKey(s.mapKey(old), here.Num))
		if !s.inUseHere(strings.TrimPrefix(old, registry.RootKey(""))) {
			err = cmp.Or(err, s.Tx.BindFreeKey(old, here.Num))
		}
	}
	return err
}

func (s *importStep) putProject(p *Project) error {
	root := s.paths.Map(p.Root)
	// A marker that cannot be read matters only where there is content.
	if at, _ := s.Site(s.v, root); at.Off() && p.PurgedAt == 0 {
		return nil
	}
	if purged, err := s.isPurged(p); purged || err != nil {
		return err
	}
	here, err := s.ensureProject(p.ID)
	if err == nil && here.Root == p.Root && root != p.Root && !s.inUseHere(p.Root) { // its transcripts got here first
		here.Root = root
		err = s.Tx.UpdateProject(here)
	}
	if err != nil {
		return err
	}
	return s.bindKeys(p, here)
}

// isPurged reports whether p was purged here. It then gets its name back only with a memory, or a pause in force.
func (s *importStep) isPurged(p *Project) (bool, error) {
	if p == nil {
		return false, nil
	}
	here, findErr := s.findProject(p.ID)
	purgedAt, err := s.purgedHere(p)
	return here.Num == 0 && purgedAt != 0, cmp.Or(findErr, err)
}

func samePause(here store.Pause, p *Pause) bool {
	return here.Since.UnixMilli() == p.Since && here.Session == p.Session && (here.Project == 0) == (p.Project == "")
}

// stopsEverything is true of a pause that was meant for its own machine, and so does not travel.
func (p *Pause) stopsEverything() bool { return p.Until == 0 && p.Project == "" && p.Session == "" }

// newPauses lists the archive's pauses that an import would put in force.
func (s *importStep) newPauses() (pauses []store.Pause, err error) {
	known, err := s.v.Pauses(true)
	for _, p := range s.pauses {
		if p.Until != 0 || p.stopsEverything() || slices.ContainsFunc(known, func(here store.Pause) bool { return samePause(here, p) }) {
			continue
		}
		pause := store.Pause{Session: p.Session, Since: time.UnixMilli(p.Since)}
		if project := s.projectIDs[p.Project]; project != nil {
			pause.ProjectName = project.Name
		}
		pauses = append(pauses, pause)
	}
	return pauses, err
}

// putPause never renews a pause that has been ended here.
func (s *importStep) putPause(p *Pause) error {
	if p.stopsEverything() {
		return nil
	}
	known, err := s.v.Pauses(true)
	if err != nil || slices.ContainsFunc(known, func(here store.Pause) bool { return samePause(here, p) }) {
		return err
	}
	if purged, err := s.isPurged(s.projectIDs[p.Project]); purged && p.Until != 0 || err != nil {
		return err
	}
	here, err := s.ensureProject(p.Project)
	if err == nil {
		_, err = s.Tx.AddPause(store.Pause{Project: here.Num, Session: p.Session, Since: time.UnixMilli(p.Since), Until: p.Until})
	}
	return err
}

// putLocation remembers a directory under its new name and its old one, unless it is known.
func (s *importStep) putLocation(p *Location) error {
	if at, _ := s.Site(s.v, s.paths.Map(p.Dir)); at.IsPurged() { // a marker that cannot be read is no obstacle
		return nil
	}
	for _, paths := range []Paths{s.paths, {}} {
		location := project.Location{
			Dir: paths.Map(p.Dir), Exists: true, Root: paths.Map(p.Root), Top: paths.Map(p.Top), Workspace: p.Workspace, Name: p.Name, Strategy: p.Strategy,
			ScopeMarker: paths.Map(p.ScopeMarker), CaptureMarker: paths.Map(p.CaptureMarker), Disabled: p.Disabled, Ignore: paths.MapAll(p.Ignore),
			Remote: paths.Map(p.Remote), Inferred: p.Inferred,
		}
		known, err := s.v.Location(location.Dir, new(project.Location))
		if !known && err == nil {
			err = s.Tx.PutLocation(location.Dir, location)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
