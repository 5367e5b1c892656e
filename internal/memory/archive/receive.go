package archive

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/base/look"
	"aforesaid/internal/memory/tombstone"
	"aforesaid/internal/store"
	"aforesaid/internal/vault"
)

// A batch is merged like an archive, under the rules here. But a later version
// replaces an earlier one, and a teammate's items reach only what they sent.

// receipt is what an importer knows of the batch that it merges.
type receipt struct {
	Link
	sender Sender
	// author is the machine whose items they are.
	author string
}

// Receive merges the items of a batch that are news, in bounded steps. It changes the
// batch's records. If it is interrupted, running it again finishes it. What it erases must be scrubbed.
func (t Target) Receive(ctx context.Context, link Link, author string, b *Batch) error {
	ctx = look.Once(ctx)
	im := t.importer()
	im.received = &receipt{link, b.Sender, author}
	news := &Batch{projects: b.projects, sessions: b.sessions}
	err := t.DB.View(ctx, func(v store.View) (err error) {
		if news.Items, err = im.received.news(v, b.Items); err != nil {
			return err
		}
		return im.placeProjects(v, b.projects)
	})
	if len(news.Items) == 0 || err != nil {
		return err
	}
	if err := news.each(false, func(record Record) error { return im.outline(im.received.attribute(record)) }); err != nil {
		return err
	}
	if err := im.receiveErasures(ctx); err != nil {
		return err
	}
	if err := im.read(ctx, (*importStep).lookAtFolders); err != nil {
		return err
	}
	steps := stepper{im: im, run: im.write}
	steps.work = append(steps.work, (*importStep).joinProjects)
	for _, item := range news.Items {
		if err := steps.add(ctx, item.Record, item.bytes, func(s *importStep) error { return s.receive(item) }); err != nil {
			return err
		}
	}
	return steps.flush(ctx)
}

// news leaves out what has been read in an earlier segment, and what a team may not send.
func (r *receipt) news(v store.View, items []Item) (news []Item, err error) {
	if r.IsTeam() {
		own, ownErr := v.OwnMachines()
		project, err := v.Project(r.Project)
		if err := cmp.Or(ownErr, err); slices.Contains(own, r.author) || project.Num == 0 || err != nil {
			return nil, err // the person's own work comes by their own remote
		}
	}
	for _, item := range items {
		known, err := v.HoldsFrom(r.Num, item.Key, r.author, item.Seq)
		if err != nil {
			return nil, err
		}
		if !known && r.allows(item) {
			news = append(news, item)
		}
	}
	return news, nil
}

func (r *receipt) allows(item Item) bool {
	switch record := item.Record.(type) {
	case *Memory:
		return true
	case *Note:
		return !r.IsTeam() || record.Project != ""
	case *Handoff, *Document, *Tombstone, *Purge:
		return !r.IsTeam()
	case nil:
		return r.IsTeam() == (item.Action == actionWithdraw) || item.Action == actionRemove
	}
	return false
}

// attribute says whose a record is, whatever it claims.
func (r *receipt) attribute(record Record) Record {
	switch record := record.(type) {
	case *Session:
		record.Teammate = r.sender.Person
	case *Note:
		if r.IsTeam() || record.Kind != vault.Rule { // an accepted rule keeps the name of whoever proposed it
			record.Teammate = r.sender.Person
		}
	case *Purge: // from a clock that is ahead, it would erase the work to come
		record.Time = min(record.Time, time.Now().UnixMilli())
	}
	return record
}

// isTeammates is false for a teammate's rule that the person has accepted, which is then theirs to keep.
func isTeammates(m store.Memory) bool {
	return m.Teammate != "" && (m.Note == nil || m.Note.Kind != vault.Rule)
}

// sentBefore reports whether the sender's person sent the version that is here.
func (r *receipt) sentBefore(here state) bool {
	return !here.isCopy() || here.Machine == r.author || slices.Contains(r.sender.Machines, here.Machine)
}

func (im *importer) receiveErasures(ctx context.Context) error {
	if len(im.tombstones)+len(im.purges) == 0 {
		return nil
	}
	toDelete := newDeletions()
	if err := im.read(ctx, func(s *importStep) error { return s.findDeletions(&toDelete) }); err != nil {
		return err
	}
	return cmp.Or(im.addTombstones(ctx), im.write(ctx, func(s *importStep) error {
		for hash, cutOff := range s.purges {
			if err := s.Tx.AddTravellingPurges(cutOff, hash); err != nil {
				return err
			}
		}
		// The files are scrubbed even if no memory goes, since an earlier form of one may have.
		return cmp.Or(s.erase(toDelete), s.Erase(nil))
	}))
}

func (s *importStep) receive(item Item) error {
	from := s.received
	switch item.Action {
	case actionMute, actionUnmute:
		return s.receiveMute(item)
	case actionWithdraw:
		return s.receiveWithdrawal(strings.TrimPrefix(item.Key, withdrawnPrefix))
	case "":
		if memoryID(item.Record) == "" { // an erasure, which came first
			return nil
		}
	}
	if from.IsTeam() && !slices.Contains(from.sender.Machines, item.Machine) || item.Machine == "" {
		item.Machine = from.author
	}
	m, here, err := s.storedAs(item.Key)
	if err != nil {
		return err
	}
	if from.IsTeam() {
		withdrawn, err := s.v.HasTombstone(tombstone.Withdrawn(item.Key, item.Machine))
		if withdrawn || m.Num != 0 && (!isTeammates(m) || !from.sentBefore(here)) || err != nil {
			return err
		}
	} else if isTeammates(m) { // the person's own, which came by way of a team first
		here = state{Lineage: Lineage{Machine: item.Machine}}
	}
	if note, ok := item.Record.(*Note); ok {
		return s.receiveNote(item, note, m)
	}
	return s.receiveCaptured(item, m, here)
}

// storedAs returns the memory with that id, without its entries, and which version of it was last here.
func (s *importStep) storedAs(id string) (m store.Memory, here state, err error) {
	here, stateErr := stateOf(s.v, id)
	num, err := s.v.MemoryNum(id)
	if num != 0 {
		m, err = s.v.WithoutEntries(num)
	}
	return m, here, cmp.Or(stateErr, err)
}

// isOwn reports whether this machine has captured m too.
func (s *importStep) isOwn(m store.Memory, here state) (bool, error) {
	if m.Num == 0 || !here.isCopy() && m.Teammate == "" {
		return m.Num != 0, nil
	}
	return s.v.ReadsSourceOf(m)
}

// receiveCaptured takes a version of something that only the machine which captured it changes.
func (s *importStep) receiveCaptured(item Item, m store.Memory, here state) error {
	isSameSource := here.Machine == item.Machine
	switch {
	case item.Machine == s.received.Machine, isSameSource && here.Revision > item.Revision:
		return nil
	case isSameSource && here.Revision == item.Revision:
		here.remote = s.received.Num // so it need not be sent there
		return here.put(s.Tx, item.Key)
	}
	isOwn, err := s.isOwn(m, here)
	if err != nil {
		return err
	}
	next := state{Lineage: item.Lineage, remote: s.received.Num}
	before := s.Added + s.Present
	switch r := item.Record.(type) {
	case *Memory:
		next.Previous = r.Previous
		err = s.receiveMemory(item, r, m, isSameSource && !isOwn)
	case nil:
		if isOwn {
			return nil
		}
		return cmp.Or(s.remove(m), next.put(s.Tx, item.Key))
	default:
		if !isOwn {
			err = s.put(r)
		}
	}
	if isOwn || s.Added+s.Present == before || err != nil {
		return err
	}
	return next.put(s.Tx, item.Key)
}

func (s *importStep) receiveMemory(item Item, r *Memory, m store.Memory, replace bool) error {
	s.sessions[[2]string{r.Agent, r.Session}].Machine = item.MachineName
	if m.Num == 0 && r.Kind == kinds.Exchange {
		if err := s.noteOrder(item, r); err != nil {
			return err
		}
	}
	return s.mergeMemory(r, m.Num, replace)
}

// remove deletes a copy that its source no longer has, or no longer shares.
func (s *importStep) remove(m store.Memory) error {
	clear(s.ensured) // its session may go with it
	switch {
	case m.Num == 0:
		return nil
	case isTeammates(m):
		s.Erased++
		return s.Erase([]int64{m.Num})
	case m.Kind == kinds.Document:
		sections, err := s.v.MemoriesFrom(m.Path)
		return cmp.Or(err, s.Delete(sections))
	}
	return s.Delete([]int64{m.Num})
}

// receiveWithdrawal erases a teammate's memory, and keeps their other machines from sending it again.
func (s *importStep) receiveWithdrawal(id string) error {
	for _, machine := range append(slices.Clone(s.received.sender.Machines), s.received.author) {
		if err := s.Tx.AddTombstones(store.Withheld, tombstone.Withdrawn(id, machine)); err != nil {
			return err
		}
	}
	m, here, err := s.storedAs(id)
	if !isTeammates(m) || !s.received.sentBefore(here) || err != nil {
		return err
	}
	return s.remove(m)
}

// receiveMute keeps the later revision. Of two rivals, the one that mutes wins.
func (s *importStep) receiveMute(item Item) error {
	if !s.mutesCounted {
		s.mutesCounted = true
		if err := countMutes(s.Tx); err != nil {
			return err
		}
	}
	here, err := stateOf(s.v, item.Key)
	muted := item.Action == actionMute
	if item.Revision < here.Revision || item.Revision == here.Revision && !muted || err != nil {
		return err
	}
	next := state{Lineage: Lineage{Revision: item.Revision}, Muted: muted, remote: s.received.Num}
	return cmp.Or(next.put(s.Tx, item.Key), s.Tx.SetMutedID(strings.TrimPrefix(item.Key, mutePrefix), muted))
}
