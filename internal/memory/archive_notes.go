package memory

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"aforesaid/internal/memory/archive"
	"aforesaid/internal/store"
	"aforesaid/internal/vault"
)

func (x exporter) notes() error {
	nums, err := x.Notes()
	for i := 0; err == nil && i < len(nums); i++ {
		var m store.Memory
		if m, err = x.Memory(nums[i], store.Whole); err != nil {
			break
		}
		n := m.Note
		err = x.put(&archive.Note{
			ID: m.ID, Project: x.projectIDs[m.Project], Kind: n.Kind, Time: m.Time.UnixMilli(), Dir: m.Dir, Agent: n.Agent, Session: n.SessionID,
			Subject: n.Subject, Relation: n.Relation, Object: n.Object, Supersedes: n.Supersedes,
			Labels: strings.FieldsFunc(n.Labels, func(r rune) bool { return r == '\n' }), Text: m.Entries[0].Text,
		})
	}
	return err
}

// noteDir is the directory whose rules apply to a note, or "".
func (im *importer) noteDir(r *archive.Note) string {
	if p := im.projectIDs[r.Project]; p != nil && r.Dir == "" {
		return im.paths.Map(p.Root)
	}
	return im.paths.Map(r.Dir)
}

// putNote writes a note's file. One that is here stays as it is.
func (s *importStep) putNote(r *archive.Note) error {
	note := vault.Note{
		ID: r.ID, Kind: r.Kind, Created: time.UnixMilli(r.Time), Dir: s.noteDir(r), Agent: r.Agent, Session: r.Session,
		Subject: r.Subject, Relation: r.Relation, Object: r.Object, Supersedes: r.Supersedes, Labels: r.Labels, Text: r.Text,
	}
	allowed, allowedErr := !s.thinned[s.sessions[[2]string{r.Agent, r.Session}]], error(nil)
	if r.Project != "" && allowed {
		_, allowed, allowedErr = s.admits(note.Dir, r.Project, r.Session, note.Created)
	} else if s.rules.settings.PrivacyUnknown {
		allowedErr = ErrPrivacyUnknown
	}
	buried, buriedErr := s.buried(r.ID, sessionHash(r.Agent, r.Session))
	num, err := s.v.MemoryNum(r.ID)
	if err := cmp.Or(allowedErr, buriedErr, err); err != nil {
		return err
	}
	if s.count(1, num != 0, allowed && !buried); num != 0 || !allowed || buried || s.tx == nil {
		return nil
	}
	var project store.Project
	if r.Project != "" {
		if project, err = s.ensureProject(r.Project); err != nil {
			return err
		}
	}
	file := vault.NewFile(project.Workspace, project.ID, note.ID)
	if _, _, err := s.m.vault.Read(file); !errors.Is(err, vault.ErrGone) { // it is here, and waits to be read or mended
		return nil
	}
	return notebook{s.rules, s.tx}.write(note, project, file)
}
