package archive

import (
	"cmp"
	"maps"
	"slices"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/memory/tombstone"
	"aforesaid/internal/project/registry"
	"aforesaid/internal/store"
)

// deletions is what an archive's tombstones and cut-offs cover here.
type deletions struct {
	ids    []string
	sample []store.Memory
	// last is the number of the latest memory that was looked at.
	last int64
	// sessions has those that lose something, and so lose their checkpoints, which quote it.
	sessions map[int64]bool
	listed   map[int64]bool
}

func newDeletions() deletions { return deletions{sessions: map[int64]bool{}, listed: map[int64]bool{}} }

// addQuoting adds a memory that quotes one which goes. Where the news came by a remote, each
// machine does that for its own alone: another's may have been written after the erasure.
func (s *importStep) addQuoting(c *deletions, num int64) error {
	id, idErr := s.v.MemoryID(num)
	here, err := stateOf(s.v, id)
	if err := cmp.Or(idErr, err); s.received != nil && here.isCopy() || err != nil {
		return err
	}
	return s.addDeletion(c, num)
}

func (s *importStep) addDeletion(c *deletions, num int64) error {
	const sampled = 10
	if c.listed[num] {
		return nil
	}
	m, err := s.v.Memory(num, store.WithoutOutput)
	c.listed[num] = true
	c.ids = append(c.ids, m.ID)
	if len(c.sample) < sampled {
		c.sample = append(c.sample, m)
	}
	if m.Session != 0 && !kinds.IsSummary(m.Kind) {
		c.sessions[m.Session] = true
	}
	if m.Kind != kinds.Exchange || err != nil {
		return err
	}
	summaries, err := s.v.SummariesAfter(m)
	for _, summary := range summaries {
		err = cmp.Or(err, s.addQuoting(c, summary))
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
	if len(s.purges) == 0 {
		return cutOffs, nil
	}
	return cutOffs, s.v.EachProject(func(here store.Project, keys []string) error {
		if s.received != nil {
			keys = registry.MeetingKeys(keys)
		}
		for _, hash := range registry.PurgeHashes(keys, s.paths.Origins) {
			known, err := s.v.PurgedAt(hash)
			if err != nil {
				return err
			}
			if at := s.purges[hash]; at > max(known, here.PurgedAt) {
				cutOffs[here.Num] = max(cutOffs[here.Num], at)
			}
		}
		return nil
	})
}

// purgedHere returns the cut-off here of one of the archive's projects, whose folder this machine may lack.
func (s *importStep) purgedHere(p *Project) (int64, error) {
	if !s.anyPurges {
		return 0, nil
	}
	keys := p.Keys
	if s.received != nil {
		keys = s.meetings[p.ID]
	}
	return s.v.PurgedAt(registry.PurgeHashes(keys, func(path string) []string { return s.Spellings(s.paths.Map(path)) })...)
}

// findDeletions adds to c from the memories that it has not seen.
func (s *importStep) findDeletions(c *deletions) error {
	cutOffs, err := s.cutOffs()
	if err != nil || len(cutOffs) == 0 && !slices.Contains(slices.Collect(maps.Values(s.tombstones)), store.Forgotten) {
		return err
	}
	err = s.v.EachMemory(c.last, func(m store.Memory) (err error) {
		c.last = m.Num
		if m.MarkedCopy || s.tombstones[tombstone.Hooks(m.SessionID)] != "" {
			if m, err = s.v.Memory(m.Num, store.WithoutOutput); err != nil {
				return err
			}
		}
		cutOff, purged := cutOffs[m.Project]
		purged = purged && m.Time.UnixMilli() < cutOff && !s.olderThanPurge[m.ID]
		if !purged && !slices.ContainsFunc(tombstone.Covering(m), func(hash string) bool { return s.tombstones[hash] == store.Forgotten }) {
			return nil
		}
		return s.addDeletion(c, m.Num)
	})
	for _, session := range slices.Sorted(maps.Keys(c.sessions)) {
		checkpoints, listErr := s.v.CheckpointsOf(session)
		for _, num := range checkpoints {
			err = cmp.Or(err, s.addQuoting(c, num))
		}
		err = cmp.Or(err, listErr)
	}
	return err
}

// erase deletes what findDeletions found and records the cut-offs, in one commit.
func (s *importStep) erase(c deletions) error {
	if err := s.findDeletions(&c); err != nil { // more may have been captured since
		return err
	}
	cutOffs, err := s.cutOffs()
	if err != nil {
		return err
	}
	for hash, cutOff := range s.purges {
		if err := s.Tx.AddPurges(cutOff, hash); err != nil {
			return err
		}
	}
	var nums []int64
	for _, id := range c.ids {
		num, err := s.v.MemoryNum(id)
		if err != nil {
			return err
		}
		if num != 0 {
			nums = append(nums, num)
		}
	}
	s.Erased = len(nums)
	if err := s.Tx.AddTombstones(store.Forgotten, c.ids...); err != nil || len(nums)+len(cutOffs) == 0 {
		return err
	}
	err = s.Erase(nums)
	for num, cutOff := range cutOffs {
		p, readErr := s.v.Project(num)
		p.PurgedAt = cutOff
		err = cmp.Or(err, readErr, s.Tx.ForgetUsesBefore(num, cutOff), registry.Purge(s.Tx, p))
	}
	return err
}
