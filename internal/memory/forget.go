package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/memory/tombstone"
	"aforesaid/internal/project/registry"
	"aforesaid/internal/store"
)

// ErrUnknown is matched when what was to be forgotten is not stored.
var ErrUnknown = errors.New("nothing is stored")

// Target names what to erase. One field is set.
type Target struct {
	IDs     []string
	Session string
	// Project is a name, an id or an absolute directory.
	Project string
	// Leftovers has the files scrubbed even if no memory is erased. It goes with any other field.
	Leftovers bool
}

// Erasure is what a target covers.
type Erasure struct {
	IDs      []string
	Sessions int
	// Sample has the first few memories.
	Sample []store.Memory
	// Along counts by kind the memories that go only because they repeat or quote another.
	Along map[string]int
	// Revived has the notes that become current, since all their later versions go.
	Revived []store.Memory
	Project store.ProjectTotals

	nums   []int64
	hashes []string
	// current has the notes that no other has retired.
	current []store.Memory
}

// Preview says what Erase would erase now.
func (w *Writer) Preview(ctx context.Context, target Target) (Erasure, error) {
	return store.Read(ctx, w.db, func(v store.View) (Erasure, error) { return plan(v, target) })
}

// Erase deletes the target and adds its tombstones, in one commit that no capture can
// interleave with. The text stays in the index and the database's files until
// the daemon has scrubbed them, which it does after a crash too.
func (w *Writer) Erase(ctx context.Context, target Target) (e Erasure, err error) {
	err = w.Change(ctx, func(c Change) error {
		tx := c.Tx
		if e, err = plan(tx.View, target); err != nil {
			return err
		}
		if err := tx.AddTombstones(store.Forgotten, e.hashes...); err != nil || len(e.IDs) == 0 && e.Project.Num == 0 && !target.Leftovers {
			return err
		}
		p := e.Project.Project
		if err := c.Erase(e.nums); err != nil || p.Num == 0 {
			return err
		}
		p.PurgedAt = time.Now().UnixMilli()
		return errors.Join(tx.ForgetUsesBefore(p.Num, math.MaxInt64), c.markFolderForDeletion(p), registry.Purge(tx, p))
	})
	return e, err
}

// Erase deletes memories, and marks the files that must be scrubbed of them.
func (c Change) Erase(nums []int64) error {
	tx := c.Tx
	for _, num := range nums {
		_, err := tx.SetMuted(num, false)
		if err := errors.Join(err, tx.MarkNoteForDeletion(num), tx.DropVersionStamp(num), tx.DeleteMemory(num)); err != nil {
			return err
		}
	}
	return tx.FinishErasure()
}

func plan(v store.View, target Target) (e Erasure, err error) {
	var chosen []int64
	switch {
	case target.Project != "":
		project, err := registry.Named(v, target.Project)
		if err != nil {
			return e, err
		}
		totals, err := v.Projects(project.Num)
		if err != nil {
			return e, err
		}
		e.Project = totals[0]
		if chosen, err = v.MemoriesOfProject(project.Num); err != nil {
			return e, err
		}
	case target.Session != "":
		if chosen, err = e.chooseSession(v, target.Session); err != nil {
			return e, err
		}
	}
	for _, id := range target.IDs {
		num, err := v.MemoryNum(id)
		if err != nil {
			return e, err
		}
		if num != 0 {
			chosen = append(chosen, num)
			continue
		}
		if deleted, err := v.WasDeletedByHand(id); deleted && err == nil { // other machines may have it
			e.IDs, e.hashes = append(e.IDs, id), append(e.hashes, id)
			continue
		}
		// Any other id that is gone may have left its text under a new one.
		if reason, err := v.Tombstone(id); reason != store.Forgotten {
			return e, cmp.Or(err, fmt.Errorf("%w with the id %q", ErrUnknown, id))
		}
	}
	if err := e.cover(v, chosen, target.IDs != nil); err != nil {
		return e, err
	}
	return e, e.findRevived(v)
}

func (e *Erasure) findRevived(v store.View) (err error) {
	for _, m := range e.current {
		for m.Note.Supersedes != "" && slices.Contains(e.IDs, m.ID) {
			if m, err = v.MemoryByID(m.Note.Supersedes); err != nil {
				return err
			}
		}
		if !slices.Contains(e.IDs, m.ID) {
			e.Revived = append(e.Revived, m)
		}
	}
	return nil
}

func (e *Erasure) chooseSession(v store.View, id string) (chosen []int64, err error) {
	sessions, err := v.SessionsCalled(id)
	if err == nil && len(sessions) == 0 {
		err = fmt.Errorf("%w for the session %q", ErrUnknown, id)
	}
	for _, session := range sessions {
		nums, err := v.MemoriesOfSession(session.Num)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, nums...)
		e.hashes = append(e.hashes, tombstone.Session(session.Agent, session.ID))
	}
	return chosen, err
}

// cover adds the chosen memories and all that repeats them. Erasing a fork
// spares the originals of its copies, unless the copy was picked by itself.
func (e *Erasure) cover(v store.View, chosen []int64, picked bool) error {
	const sampled = 10
	seen, sessions, prompts := map[int64]bool{}, map[int64]bool{}, map[string]bool{}
	asked := map[int64]bool{}
	for _, num := range chosen {
		asked[num] = true
	}
	e.Along = map[string]int{}
	add := func(nums []int64) error {
		for ; len(nums) > 0; nums = nums[1:] {
			if seen[nums[0]] {
				continue
			}
			seen[nums[0]] = true
			m, err := v.Memory(nums[0], store.WithoutOutput)
			if err != nil {
				return err
			}
			e.nums = append(e.nums, m.Num)
			e.IDs = append(e.IDs, m.ID)
			e.hashes = append(e.hashes, m.ID)
			if len(e.Sample) < sampled {
				whole, err := v.Memory(m.Num, store.Whole) // a query's words may be in a tool's output
				if err != nil {
					return err
				}
				e.Sample = append(e.Sample, whole)
			}
			if !asked[m.Num] {
				e.Along[m.Kind]++
			}
			if m.Note != nil && m.Note.Supersedes != "" && m.Note.SupersededBy == "" {
				e.current = append(e.current, m)
			}
			if m.Session != 0 && !kinds.IsSummary(m.Kind) && !sessions[m.Session] {
				sessions[m.Session] = true
				checkpoints, err := v.CheckpointsOf(m.Session) // which quote it
				if err != nil {
					return err
				}
				nums = append(nums, checkpoints...)
			}
			if m.Kind == kinds.Exchange {
				summaries, err := v.SummariesAfter(m)
				if err != nil {
					return err
				}
				nums = append(nums, summaries...)
			}
			if err := e.coverOtherSource(v, m, picked); err != nil {
				return err
			}
			if m.Duplicate && !picked {
				continue
			}
			related, err := e.relatives(v, m)
			if err != nil {
				return err
			}
			nums = append(nums, related...)
			for _, hash := range tombstone.Prompt(m.Prompt()) {
				prompts[hash] = true
			}
		}
		return nil
	}
	if err := add(slices.Clone(chosen)); err != nil {
		return err
	}
	copies, err := copiesByPrompt(v, prompts)
	if err == nil {
		err = add(copies)
	}
	e.hashes = slices.AppendSeq(e.hashes, maps.Keys(prompts))
	e.Sessions = len(sessions)
	return err
}

// relatives are the memories that cannot stay if m goes.
func (e *Erasure) relatives(v store.View, m store.Memory) ([]int64, error) {
	switch {
	case m.Kind == kinds.Document: // an edit could shift its text into any section
		e.hashes = append(e.hashes, documentHashes(m.Path)...)
		return v.MemoriesFrom(m.Path)
	case m.Origin != "":
		e.hashes = append(e.hashes, tombstone.Origin(m.Origin))
		return v.CopiesOf(m.Origin)
	}
	return nil, nil
}

// copiesByPrompt finds the marked copies that have no origin to be known by.
func copiesByPrompt(v store.View, prompts map[string]bool) (copies []int64, err error) {
	nums, err := v.MarkedCopies()
	if err != nil {
		return nil, err
	}
	for _, num := range nums {
		m, err := v.Memory(num, store.WithoutOutput)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(tombstone.Prompt(m.Prompt()), func(hash string) bool { return prompts[hash] }) {
			copies = append(copies, m.Num)
		}
	}
	return copies, nil
}
