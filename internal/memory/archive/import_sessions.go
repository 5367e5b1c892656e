package archive

import (
	"cmp"
	"errors"
	"time"

	"aforesaid/internal/store"
	"aforesaid/internal/text/plain"
)

func (s *importStep) ensureSession(r *Session) (stored store.Session, err error) {
	if stored = s.ensured[r]; stored.Num == 0 {
		stored, err = s.mergeSession(r)
		s.ensured[r] = stored
	}
	return stored, err
}

func (s *importStep) mergeSession(r *Session) (store.Session, error) {
	ours := store.Session{
		Agent: r.Agent, ID: r.ID, Dir: s.paths.Map(r.Dir), Started: time.UnixMilli(r.Started), Updated: time.UnixMilli(r.Updated),
		Age: store.Age{Born: r.Born, FileTime: r.FileBorn, FileSize: r.FirstSize}, Machine: shortName(r.Machine), Teammate: shortName(r.Teammate),
	}
	stored, err := s.v.Session(r.Agent, r.ID)
	if err != nil {
		return stored, err
	}
	if stored.Num == 0 {
		project, err := s.ensureProject(r.Project)
		ours.Project = project.Num
		if err == nil {
			ours.Num, err = s.Tx.AddSession(ours)
			s.filled[ours.Num] = map[string]bool{}
		}
		if r.Ended && err == nil {
			err = s.Tx.MarkEnded(ours.Num, ours.Updated)
		}
		return ours, err
	}
	if stored.Teammate != "" && ours.Teammate == "" { // the person's own, which came by way of a team first
		if err := s.claimSession(stored, ours.Machine); err != nil {
			return stored, err
		}
	}
	merged := stored
	if ours.Started.Before(stored.Started) {
		merged.Started = ours.Started
	}
	if ours.Updated.After(stored.Updated) {
		merged.Updated = ours.Updated
	}
	if stored.Age.Born == store.UnknownAge.Born {
		merged.Age = ours.Age
	}
	if merged == stored {
		return stored, nil
	}
	if r.Ended && merged.Updated.Equal(ours.Updated) {
		err = s.Tx.MarkEnded(merged.Num, merged.Updated)
	}
	return merged, errors.Join(err, s.Tx.UpdateSession(merged))
}

// shortName makes a name from elsewhere fit to show.
func shortName(name string) string {
	const longest = 60
	return plain.CutLine(name, longest)
}

func (s *importStep) claimSession(session store.Session, machine string) error {
	title, err := s.v.MemoryNum(titleID(session.Agent, session.ID))
	if title != 0 {
		err = s.Tx.DeleteMemory(title)
	}
	return cmp.Or(err, s.Tx.SetSessionOwner(session.Num, machine, ""))
}
