package archive

import (
	"cmp"
	"slices"
	"strings"

	"aforesaid/internal/project"
	"aforesaid/internal/project/registry"
	"aforesaid/internal/store"
)

// placeProjects gives a batch's projects the keys by which they are found here, and maps
// their folders to this machine's. One path, such as /workspace, can be two projects on two machines.
func (im *importer) placeProjects(v store.View, projects map[string]*Project) error {
	im.paths = Paths{}
	im.meetings = map[string][]string{}
	for _, p := range projects {
		p.PurgedAt = 0
		here, keys, err := im.received.meet(v, p)
		if err != nil {
			return err
		}
		im.meetings[p.ID] = keys
		elsewhere, err := registry.IsElsewhere(v, here)
		if err != nil {
			return err
		}
		if here.Num == 0 || elsewhere || project.IsGone(v.Looks, here.Root) {
			continue
		}
		for _, key := range append(slices.Clip(p.Keys), registry.RootKey(p.Root)) {
			if root, ok := strings.CutPrefix(key, registry.RootKey("")); ok && root != here.Root {
				_ = im.paths.Add(root, here.Root) // a path that cannot be mapped stays as it is
			}
		}
	}
	return nil
}

// meet returns the project here that p is, if any, and the keys that are to lead to it.
func (r *receipt) meet(v store.View, p *Project) (here store.Project, keys []string, err error) {
	if r.IsTeam() { // whatever they call it
		here, err = v.Project(r.Project)
		return here, nil, err
	}
	for _, key := range registry.MeetingKeys(p.Keys) {
		if here, err = v.ProjectByKey(key); err != nil {
			return here, nil, err
		}
		theirs, err := v.ProjectKeys(here.Num)
		if err != nil {
			return here, nil, err
		}
		if here.Num == 0 || slices.Contains(registry.MeetingKeys(theirs), key) {
			keys = append(keys, key)
		}
	}
	keys = append(keys, registry.ArrivalKey(r.author, p.ID))
	here, err = firstProject(v, keys)
	return here, keys, err
}

func firstProject(v store.View, keys []string) (found store.Project, err error) {
	for _, key := range keys {
		if found, err = v.ProjectByKey(key); found.Num != 0 || err != nil {
			break
		}
	}
	return found, err
}

// findReceived is findProject for a batch.
func (s *importStep) findReceived(p *Project) (store.Project, error) {
	if s.received.IsTeam() {
		return s.v.Project(s.received.Project)
	}
	return firstProject(s.v, s.meetings[p.ID])
}

// joinProjects follows a project that has gained a git remote or a marker since it was last sent.
func (s *importStep) joinProjects() error {
	for _, p := range s.projects {
		here, findErr := s.findReceived(p)
		earlier, earlierErr := s.v.ProjectByKey(registry.ArrivalKey(s.received.author, p.ID))
		keys, err := s.v.ProjectKeys(earlier.Num)
		if err := cmp.Or(findErr, earlierErr, err); err != nil {
			return err
		}
		if here.Num == 0 || s.received.IsTeam() {
			continue
		}
		if earlier.Num != 0 && earlier.Num != here.Num && !slices.ContainsFunc(keys, registry.IsPortable) {
			_, err = s.Tx.MergeProject(earlier.Num, here.Num)
		}
		if err := cmp.Or(err, s.bindKeys(p, here)); err != nil {
			return err
		}
	}
	return nil
}
