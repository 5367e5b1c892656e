package archive

import (
	"cmp"
	"context"
	"strings"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/memory"
	"aforesaid/internal/store"
)

// BatchBytes is the size at which a batch is full. A batch is held in memory, and rewritten whole.
const BatchBytes = 2 << 20

// A Link is a remote, as one machine syncs with it.
type Link struct {
	store.Remote
	// Machine is this home's id.
	Machine string
}

// state is which version of something is here.
type state struct {
	Lineage
	// Previous is the id of the exchange before it, which may be still to come.
	Previous string `json:"previous,omitempty"`
	// Stored is the sum of a note as it is here, and Sent as it travels. The rules of redaction may differ.
	Stored string `json:"stored,omitempty"`
	Sent   string `json:"sent,omitempty"`
	Muted  bool   `json:"muted,omitempty"`
	// remote is where it came from, or zero.
	remote int64
}

func stateOf(v store.View, key string) (s state, err error) {
	s.remote, err = v.VersionStamp(key, &s)
	return s, err
}

func (s state) put(tx *store.Tx, key string) error { return tx.PutVersionStamp(key, s.remote, s) }

// isCopy reports whether another machine captured the memory.
func (s state) isCopy() bool { return s.Machine != "" }

// Changes returns a batch of the changes after a seq that the remote lacks, and the seq that it reaches.
// There is no more to send once that stays the same.
func (t Target) Changes(ctx context.Context, link Link, after int64) (b *Batch, through int64, err error) {
	now, err := store.Read(ctx, t.DB, store.View.Position)
	if now.Seq <= after || err != nil {
		return NewBatch(), after, err
	}
	err = t.Writer.Change(ctx, func(c memory.Change) error {
		notes, notesErr := c.Tx.NotesChanged(after)
		for _, num := range notes {
			_, _, err := countEdit(c, link.Machine, num)
			notesErr = cmp.Or(notesErr, err)
		}
		now, err = c.Tx.Position() // a later change has not been counted, and waits
		return cmp.Or(notesErr, err, countMutes(c.Tx))
	})
	if err != nil {
		return nil, after, err
	}
	err = t.DB.View(ctx, func(v store.View) error {
		s, err := t.sharer(v, Share{link.Project, link.Conversations})
		if err != nil {
			return err
		}
		out := sender{s, link, 0}
		b = s.batch
		through, err = out.fill(ctx, after, now.Seq)
		return err
	})
	if err != nil {
		return nil, after, err
	}
	return b, through, nil
}

// countMutes gives a new revision to each mute that has changed here.
func countMutes(tx *store.Tx) error {
	ids, err := tx.EverMuted(mutePrefix)
	for _, id := range ids {
		muted, mutedErr := tx.IsMuted(id)
		was, stateErr := stateOf(tx.View, mutePrefix+id)
		if err = cmp.Or(err, mutedErr, stateErr); err == nil && muted != was.Muted {
			err = state{Lineage: Lineage{Revision: was.Revision + 1}, Muted: muted}.put(tx, mutePrefix+id)
		}
	}
	return err
}

// A sender fills a batch from the log of changes.
type sender struct {
	*sharer
	link  Link
	bytes int
}

func (s *sender) fill(ctx context.Context, after, last int64) (through int64, err error) {
	const mostChanges = 5000
	changes, err := s.ChangesToSend(s.link.Num, mutePrefix, after, mostChanges)
	for _, change := range changes {
		if change.Seq > last {
			return last, nil
		}
		if change.Received {
			continue
		}
		if err := cmp.Or(ctx.Err(), s.addChange(change.Change)); err != nil || s.bytes >= BatchBytes {
			return change.Seq, err
		}
	}
	if len(changes) == mostChanges {
		return changes[len(changes)-1].Seq, nil
	}
	return last, err
}

func (s *sender) addChange(change store.Change) error {
	m, err := s.WithoutEntries(change.Memory)
	if err != nil {
		return err
	}
	if m.Num == 0 {
		return s.addRemoved(change)
	}
	if err := s.addMute(m.ID, change.Seq); err != nil {
		return err
	}
	if s.link.IsTeam() && m.Project != s.link.Project { // it may have been moved out
		return s.addRemoval(m.ID, change.Seq)
	}
	key := m.ID
	if m.Kind == kinds.Document {
		sections, listErr := s.MemoriesFrom(m.Path)
		if key, err = s.MemoryID(sections[0]); cmp.Or(listErr, err) != nil {
			return cmp.Or(listErr, err)
		}
	}
	here, err := s.stateToSend(key, m)
	if here.remote == s.link.Num || err != nil {
		return err
	}
	record, source, err := s.shared(m)
	if record == nil || err != nil {
		return err
	}
	stamp := Stamp{Key: memoryID(record), Seq: change.Seq, Lineage: s.lineage(here, change)}
	if stamp.Key != key { // a title
		stamp.Source, stamp.Lineage = source.ID, s.lineage(state{}, change)
	}
	if note, ok := record.(*Note); ok {
		return s.add(newItem(stamp, note, stamp.Edits))
	}
	return s.add(newItem(stamp, record))
}

// stateToSend is stateOf, except that what is read from a file here is this machine's too.
func (s *sender) stateToSend(key string, m store.Memory) (state, error) {
	here, err := stateOf(s.View, key)
	if !here.isCopy() || m.Kind == kinds.Note || err != nil {
		return here, err
	}
	if own, err := s.ReadsSourceOf(m); own || err != nil {
		return state{}, err
	}
	return here, nil
}

// lineage passes on that of a copy, so that it is the same version by whichever remote it arrives.
func (s *sender) lineage(here state, change store.Change) Lineage {
	l := here.Lineage
	if !here.isCopy() {
		l.Machine, l.MachineName, l.Revision, l.Order = s.link.Machine, s.link.MachineName, change.Seq, change.Memory
	}
	return l
}

func (s *sender) add(item Item) error {
	held, err := s.Holds(s.link.Num, item.Key, item.Sum)
	if !held {
		s.batch.Items, s.bytes = append(s.batch.Items, item), s.bytes+item.bytes
	}
	return err
}

func (s *sender) addMute(id string, seq int64) error {
	if s.link.IsTeam() {
		return nil
	}
	mute, err := stateOf(s.View, mutePrefix+id)
	if mute.Revision == 0 || err != nil {
		return err
	}
	stamp := Stamp{Key: mutePrefix + id, Seq: seq, Action: actionUnmute, Lineage: mute.Lineage}
	if mute.Muted {
		stamp.Action = actionMute
	}
	return s.add(newItem(stamp, nil, mute.Revision))
}

// addRemoved tells of a memory that is gone without having been forgotten. A note that is
// deleted by hand stays on the person's other machines, since a whole vault is easily lost.
func (s *sender) addRemoved(change store.Change) error {
	id, kind, err := s.Removed(change.Memory)
	if id == "" || kind == kinds.Note && !s.link.IsTeam() || err != nil {
		return err
	}
	again, numErr := s.MemoryNum(id)
	reason, err := s.Tombstone(id)
	if err := cmp.Or(numErr, err); again != 0 || reason == store.Forgotten || err != nil {
		return err
	}
	return s.addRemoval(id, change.Seq)
}

func (s *sender) addRemoval(id string, seq int64) error {
	sent, err := s.HoldsOwnText(s.link.Num, id)
	if !sent || err != nil {
		return err
	}
	here, err := stateOf(s.View, id)
	if here.remote == s.link.Num || err != nil {
		return err
	}
	return s.add(newItem(Stamp{Key: id, Seq: seq, Action: actionRemove, Lineage: s.lineage(here, store.Change{Seq: seq})}, nil))
}

// Erasures returns a batch of the tombstones and purges that a remote of the person's
// lacks. It is empty once the remote has them all.
func (t Target) Erasures(ctx context.Context, link Link) (*Batch, error) {
	const mostTombstones = BatchBytes / 200
	return store.Read(ctx, t.DB, func(v store.View) (*Batch, error) {
		b := NewBatch()
		purges, err := v.TravellingPurges()
		for _, p := range purges {
			item := newItem(Stamp{Key: purgePrefix + p.Hash, Seq: p.Time}, &Purge{Hash: p.Hash, Time: p.Time})
			held, heldErr := v.Holds(link.Num, item.Key, item.Sum)
			if err = cmp.Or(err, heldErr); !held {
				b.Items = append(b.Items, item)
			}
		}
		hashes, hashesErr := v.UnsentTombstones(link.Num, tombstonePrefix, mostTombstones)
		for _, hash := range hashes {
			item := newItem(Stamp{Key: tombstonePrefix + hash}, &Tombstone{Hash: hash, Reason: store.Forgotten})
			item.Sum = "" // its key says it all
			b.Items = append(b.Items, item)
		}
		return b, cmp.Or(err, hashesErr)
	})
}

// Resend has this home send an item that a remote has lost, if it has that too.
func Resend(tx *store.Tx, lost store.Holding) error {
	here, err := stateOf(tx.View, lost.Key)
	if here.remote != 0 && err == nil {
		here.remote = 0
		err = here.put(tx, lost.Key)
	}
	return cmp.Or(err, tx.Touch(cmp.Or(lost.Source, strings.TrimPrefix(lost.Key, mutePrefix))))
}
