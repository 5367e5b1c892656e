package memory

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/store"
)

// condemned is what an archive's tombstones and cut-offs cover here.
type condemned struct {
	ids    []string
	sample []store.Memory
	// last is the number of the latest memory that was looked at.
	last int64
	// sessions has those that lose something, and so lose their checkpoints, which quote it.
	sessions map[int64]bool
	listed   map[int64]bool
}

func (c *condemned) add(v store.View, num int64) error {
	const sampled = 10
	if c.listed[num] {
		return nil
	}
	m, err := v.Memory(num, store.WithoutOutput)
	if c.listed[num], c.ids = true, append(c.ids, m.ID); len(c.sample) < sampled {
		c.sample = append(c.sample, m)
	}
	if m.Session != 0 && m.Kind != kinds.Checkpoint && m.Kind != kinds.Note {
		c.sessions[m.Session] = true
	}
	if m.Kind != kinds.Exchange || err != nil {
		return err
	}
	summaries, err := v.SummariesAfter(m)
	for _, summary := range summaries {
		err = cmp.Or(err, c.add(v, summary))
	}
	return err
}

// cutOffs returns the archive's purges that are news here, by project.
func (s *importStep) cutOffs() (map[int64]int64, error) {
	cutOffs := map[int64]int64{}
	for _, p := range s.projects {
		here, err := s.findProject(p.ID)
		if err != nil {
			return nil, err
		}
		if here.Num != 0 && p.PurgedAt > here.PurgedAt {
			cutOffs[here.Num] = max(cutOffs[here.Num], p.PurgedAt)
		}
	}
	return cutOffs, nil
}

// condemn adds to c from the memories that it has not seen.
func (s *importStep) condemn(c *condemned) error {
	cutOffs, err := s.cutOffs()
	if err != nil || len(cutOffs) == 0 && !slices.Contains(slices.Collect(maps.Values(s.tombstones)), store.Forgotten) {
		return err
	}
	err = s.v.EachMemory(c.last, func(m store.Memory, _ string) (err error) {
		if c.last = m.Num; m.MarkedCopy || s.tombstones[erasedHookHash(m.SessionID)] != "" {
			if m, err = s.v.Memory(m.Num, store.WithoutOutput); err != nil {
				return err
			}
		}
		cutOff, purged := cutOffs[m.Project]
		purged = purged && m.Time.UnixMilli() < cutOff && !s.spared[m.ID]
		if !purged && !slices.ContainsFunc(hashesOf(m), func(hash string) bool { return s.tombstones[hash] == store.Forgotten }) {
			return nil
		}
		return c.add(s.v, m.Num)
	})
	for _, session := range slices.Sorted(maps.Keys(c.sessions)) {
		checkpoints, listErr := s.v.CheckpointsOf(session)
		for _, num := range checkpoints {
			err = cmp.Or(err, c.add(s.v, num))
		}
		err = cmp.Or(err, listErr)
	}
	return err
}

// hashesOf lists the tombstones that would cover m.
func hashesOf(m store.Memory) []string {
	if m.Kind == kinds.Document {
		return []string{m.ID, documentHash(m.Path)}
	}
	hashes := []string{m.ID, sessionHash(m.Agent, m.SessionID)}
	if m.Origin != "" {
		hashes = append(hashes, originHash(m.Origin))
	}
	if m.MarkedCopy {
		hashes = append(hashes, promptHashes(openingText(m))...)
	}
	if !strings.HasPrefix(m.Key, store.HookKey) { // it may have been forgotten as the hooks told it
		hashes = append(hashes, saidHashes(m.SessionID, store.RolePrompt, openingText(m))...)
	}
	return hashes
}

// erase deletes what is condemned and records the cut-offs, in one commit.
func (s *importStep) erase(c condemned) error {
	if err := s.condemn(&c); err != nil { // more may have been captured since
		return err
	}
	cutOffs, err := s.cutOffs()
	if err != nil {
		return err
	}
	for num, cutOff := range cutOffs {
		p, err := s.v.Project(num)
		if p.PurgedAt = cutOff; err == nil {
			err = errors.Join(s.tx.UpdateProject(p), s.tx.ForgetUsesBefore(num, cutOff))
		}
		if err != nil {
			return err
		}
	}
	e := Erasure{hashes: c.ids}
	for _, id := range c.ids {
		num, err := s.v.MemoryNum(id)
		if err != nil {
			return err
		}
		if num != 0 {
			e.nums = append(e.nums, num)
		}
	}
	s.Erased = len(e.nums)
	return e.apply(s.tx)
}
