package memory

import (
	"cmp"
	"time"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/memory/archive"
	"aforesaid/internal/store"
)

func (s *importStep) putSummary(num int64, exchange string, r archive.Summary) error {
	if buried, err := s.buried(entryHash(exchange, r.Key)); buried || err != nil {
		return err
	}
	if err := s.tx.PutSummary(num, r.Key, time.UnixMilli(r.Time), s.rules.policy.Text(r.Text)); err != nil || !r.Filed {
		return err
	}
	return cmp.Or(s.tx.RestoreFiled(num, r.Key), s.tx.RestoreFiling(num))
}

// putSave records a save whose exchange is here.
func (s *importStep) putSave(r *archive.Save) error {
	if s.tx == nil {
		return nil
	}
	num, numErr := s.v.MemoryNum(r.Exchange)
	checkpoint, checkpointErr := s.v.MemoryNum(r.Checkpoint)
	exchange, err := s.v.Memory(num, store.WithoutOutput)
	if err := cmp.Or(numErr, checkpointErr, err); num == 0 || err != nil {
		return err
	}
	return s.tx.PutSave(store.Save{
		Session: exchange.Session, Exchange: num, Through: r.Through, Time: time.UnixMilli(r.Time), Reason: r.Reason, Asked: r.Asked,
	}, checkpoint)
}

func (s *importStep) putHandoff(r *archive.Handoff) error {
	m := store.Memory{ID: r.ID, Key: store.HandoffKey, Kind: kinds.Checkpoint, Dir: s.paths.Map(r.Dir), Time: time.UnixMilli(r.Time)}
	_, allowed, allowedErr := s.admits(m.Dir, r.Project, "", m.Time)
	buried, buriedErr := s.buried(m.ID)
	num, err := s.v.MemoryNum(m.ID)
	if err := cmp.Or(allowedErr, buriedErr, err); err != nil {
		return err
	}
	if s.count(1, num != 0, allowed && !buried); num != 0 || !allowed || buried || s.tx == nil {
		return nil
	}
	project, err := s.ensureProject(r.Project)
	if m.Project = project.Num; err == nil {
		num, err = s.tx.PutMemory(m)
	}
	if err != nil {
		return err
	}
	return s.tx.PutText(store.Slot{Memory: num, Key: m.ID}, store.RoleText, s.rules.policy.Prompt(r.Text))
}
