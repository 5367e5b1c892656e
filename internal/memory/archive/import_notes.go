package archive

import (
	"cmp"
	"slices"
	"time"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/memory/policy"
	"aforesaid/internal/memory/tombstone"
	"aforesaid/internal/store"
	"aforesaid/internal/vault"
)

// noteDir is the directory whose rules apply to a note, or "".
func (im *importer) noteDir(r *Note) string {
	if p := im.projectIDs[r.Project]; p != nil && r.Dir == "" {
		return im.paths.Map(p.Root)
	}
	return im.paths.Map(r.Dir)
}

// vaultNote returns the file of a record. A rule stays one only if the person's own remote brought it.
func (im *importer) vaultNote(r *Note) vault.Note {
	note := vault.Note{
		ID: r.ID, Kind: r.Kind, Created: time.UnixMilli(r.Time), Dir: im.noteDir(r), Agent: r.Agent, Session: r.Session,
		Subject: r.Subject, Relation: r.Relation, Object: r.Object, Supersedes: r.Supersedes, FirstVersion: r.FirstVersion,
		Labels: slices.Clone(r.Labels), Teammate: shortName(r.Teammate), Text: r.Text,
	}
	if im.received == nil || im.received.IsTeam() {
		note.Kind = vault.Proposed(r.Kind)
	}
	return note
}

// putNote writes a note's file. One that is here stays as it is.
func (s *importStep) putNote(r *Note) error {
	note := s.vaultNote(r)
	allowed, allowedErr := !s.incomplete[s.sessions[[2]string{r.Agent, r.Session}]], error(nil)
	if r.Project != "" && allowed {
		_, allowed, allowedErr = s.admits(note.Dir, r.Project, r.Session, note.Created)
	} else if s.Settings.PrivacyUnknown {
		allowedErr = policy.ErrPrivacyUnknown
	}
	tombstoned, tombstoneErr := s.tombstoned(r.ID, tombstone.Session(r.Agent, r.Session))
	num, err := s.v.MemoryNum(r.ID)
	deleted, deletedErr := s.v.WasDeletedByHand(r.ID)
	if err := cmp.Or(allowedErr, tombstoneErr, err, deletedErr); err != nil {
		return err
	}
	keep := allowed && !tombstoned && (!deleted || s.isBackup) // a backup is how to undo a deletion
	s.count(1, num != 0, keep)
	if num != 0 || !keep || s.Tx == nil {
		return nil
	}
	var project store.Project
	if r.Project != "" {
		if project, err = s.ensureProject(r.Project); err != nil {
			return err
		}
	}
	if note.Teammate != "" && note.Supersedes != "" {
		if err := s.confineRevision(&note, project); err != nil {
			return err
		}
	}
	return s.ImportNote(note, project)
}

// confineRevision keeps a teammate's note from retiring one of another project.
func (s *importStep) confineRevision(note *vault.Note, project store.Project) error {
	for _, id := range []string{note.Supersedes, note.FirstVersion} {
		old, err := s.v.MemoryByID(id)
		if err != nil {
			return err
		}
		if old.Num != 0 && old.Project != project.Num {
			note.Supersedes, note.FirstVersion = "", ""
		}
	}
	return nil
}

func (s *importStep) putSummary(num int64, exchange string, r Summary) error {
	if tombstoned, err := s.tombstoned(tombstone.Entry(exchange, r.Key)); tombstoned || err != nil {
		return err
	}
	if err := s.Tx.PutSummary(num, r.Key, time.UnixMilli(r.Time), s.Redactor.Text(r.Text)); err != nil || !r.Filed {
		return err
	}
	return cmp.Or(s.Tx.RestoreFiled(num, r.Key), s.Tx.RestoreFiling(num))
}

// putSave records a save whose exchange is here.
func (s *importStep) putSave(r *Save) error {
	if s.Tx == nil {
		return nil
	}
	num, numErr := s.v.MemoryNum(r.Exchange)
	checkpoint, checkpointErr := s.v.MemoryNum(r.Checkpoint)
	exchange, err := s.v.Memory(num, store.WithoutOutput)
	if err := cmp.Or(numErr, checkpointErr, err); num == 0 || err != nil {
		return err
	}
	return s.Tx.PutSave(store.Save{
		Session: exchange.Session, Exchange: num, Through: r.Through, Time: time.UnixMilli(r.Time), Reason: r.Reason, Asked: r.Asked,
	}, checkpoint)
}

func (s *importStep) putHandoff(r *Handoff) error {
	m := store.Memory{ID: r.ID, Key: store.HandoffKey, Kind: kinds.Checkpoint, Dir: s.paths.Map(r.Dir), Time: time.UnixMilli(r.Time)}
	_, allowed, allowedErr := s.admits(m.Dir, r.Project, "", m.Time)
	tombstoned, tombstoneErr := s.tombstoned(m.ID)
	num, err := s.v.MemoryNum(m.ID)
	if err := cmp.Or(allowedErr, tombstoneErr, err); err != nil {
		return err
	}
	s.count(1, num != 0, allowed && !tombstoned)
	if num != 0 || !allowed || tombstoned || s.Tx == nil {
		return nil
	}
	project, err := s.ensureProject(r.Project)
	if err != nil {
		return err
	}
	m.Project = project.Num
	_, err = s.Tx.PutWriting(m, s.Redactor.Prompt(r.Text))
	return err
}
