package archive

import (
	"cmp"
	"errors"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"aforesaid/internal/agent"
	"aforesaid/internal/base/kinds"
	"aforesaid/internal/memory"
	"aforesaid/internal/memory/tombstone"
	"aforesaid/internal/store"
)

func (im *importer) documentDir(r *Document) string {
	if agent.ClaudeMemoryFolder(r.Path) != "" { // it lies outside its project
		return im.paths.Map(r.Dir)
	}
	if path := im.paths.Map(r.Path); path != r.Path {
		return filepath.Dir(path)
	}
	return r.Dir
}

// putDocument stores a document, unless one as recent is here.
func (s *importStep) putDocument(r *Document) error {
	m := store.Memory{Kind: kinds.Document, Path: s.paths.Map(r.Path), Dir: s.documentDir(r), Time: time.UnixMilli(r.Time)}
	mapped := m.Path
	if s.received != nil { // the file of that name here is another, which may differ
		m.Path = r.Path
	}
	at, allowed, atErr := s.admits(m.Dir, r.Project, "", m.Time)
	tombstoned, tombstoneErr := s.tombstoned(r.Sections[0].ID, tombstone.Document(r.Path), tombstone.Document(m.Path))
	old, oldErr := s.v.MemoriesFrom(m.Path)
	num, err := s.v.MemoryNum(r.Sections[0].ID)
	if len(old) > 0 {
		num = old[0]
	}
	here, hereErr := s.v.Memory(num, store.WithoutOutput)
	if err := cmp.Or(atErr, tombstoneErr, oldErr, err, hereErr); err != nil {
		return err
	}
	ignored, err := s.Ignores(s.v, at, at, []string{mapped}, "")
	if err != nil {
		return err
	}
	// Its ids may be taken by an unrelated file, at the path that was mapped away.
	renumber := here.Num != 0 && here.Path != m.Path && s.inUseHere(r.Path)
	present := here.Num != 0 && !renumber && (here.Path != m.Path || !here.Time.Before(m.Time))
	keep := allowed && !tombstoned && !ignored
	s.count(len(r.Sections), present, keep)
	if present || !keep || s.Tx == nil {
		return nil
	}
	project, err := s.ensureProject(r.Project)
	m.Project = project.Num
	for _, num := range old {
		err = errors.Join(err, s.Tx.DeleteMemory(num))
	}
	for i, body := range s.redactedSections(r) {
		m.ID = store.ID(kinds.Document, m.Path, strconv.Itoa(i))
		if i < len(r.Sections) && !renumber {
			m.ID = r.Sections[i].ID
		}
		if err == nil {
			_, err = s.Tx.PutWriting(m, s.Redactor.Text(body))
		}
	}
	return err
}

// redactedSections redacts a document as a whole, since a secret may span two sections.
func (s *importStep) redactedSections(r *Document) (bodies []string) {
	for _, section := range r.Sections {
		bodies = append(bodies, section.Text)
	}
	whole := strings.Join(bodies, "\n\n")
	if redacted := s.Redactor.Prompt(whole).String(); redacted != whole {
		return memory.Sections(redacted)
	}
	return bodies
}
