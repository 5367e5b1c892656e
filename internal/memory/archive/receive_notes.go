package archive

import (
	"cmp"
	"maps"
	"strconv"
	"strings"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/memory"
	"aforesaid/internal/store"
	"aforesaid/internal/vault"
)

// A note's file can be edited on any machine. Each version counts the edits that it has seen from
// each. One that has seen all of another's replaces it, and two that have not are rivals.

// words is the sum of what a note says.
func (n *Note) words() string {
	return store.ID(n.Text, n.Subject, n.Relation, n.Object)
}

// sum is of all that an edit can change.
func (n *Note) sum() string {
	return store.ID(n.words(), n.Kind, n.Supersedes, strings.Join(n.Labels, "\n"))
}

// storedNote returns the record of a stored note, with the link that its file has.
func storedNote(v store.View, num int64) (*Note, store.Memory, error) {
	m, err := v.Memory(num, store.Whole)
	if m.Note == nil || err != nil {
		return nil, m, err
	}
	record := noteRecord(m)
	raw, err := v.NoteByID(m.ID)
	// A file's name means nothing elsewhere, and the version before may be another there.
	if vault.IsID(raw.Supersedes) {
		record.Supersedes = raw.Supersedes
	}
	return record, m, err
}

// countEdit returns a note and its state, after counting an edit if it has been changed here.
func countEdit(c memory.Change, machine string, num int64) (*Note, state, error) {
	note, m, err := storedNote(c.Tx.View, num)
	if note == nil || err != nil {
		return nil, state{}, err
	}
	here, err := stateOf(c.Tx.View, m.ID)
	if here.Stored == note.sum() || isTeammates(m) || err != nil {
		return note, here, err
	}
	edits := map[string]int64{}
	maps.Copy(edits, here.Edits)
	edits[machine]++
	here = state{Lineage: Lineage{Edits: edits, Edited: c.NoteWritten(m.Note.File).UnixMilli()}, Stored: note.sum(), Sent: note.sum()}
	return note, here, here.put(c.Tx, m.ID)
}

// hasSeen reports whether a has seen every edit that b has.
func hasSeen(a, b map[string]int64) bool {
	for machine, edits := range b {
		if a[machine] < edits {
			return false
		}
	}
	return true
}

func (s *importStep) receiveNote(item Item, theirs *Note, m store.Memory) error {
	next := state{Lineage: item.Lineage, Sent: theirs.sum(), remote: s.received.Num}
	if m.Num == 0 {
		return cmp.Or(s.putNote(theirs), s.stampNote(item.Key, next))
	}
	if m.Note == nil {
		return nil
	}
	if err := s.RereadNote(m.Note.File); err != nil { // an edit may be waiting to be read
		return err
	}
	ours, here, editErr := countEdit(s.Change, s.received.Machine, m.Num)
	m, err := s.v.WithoutEntries(m.Num)
	if err := cmp.Or(editErr, err); ours == nil || s.received.IsTeam() && !isTeammates(m) || err != nil {
		return err
	}
	if isTeammates(m) && !s.received.IsTeam() {
		return s.replaceNote(theirs, next)
	}
	weHaveSeen, theyHaveSeen := hasSeen(here.Edits, item.Edits), hasSeen(item.Edits, here.Edits)
	switch {
	case weHaveSeen && theyHaveSeen && here.Sent == next.Sent:
		here.remote = next.remote // so it need not be sent there
		return here.put(s.Tx, item.Key)
	case weHaveSeen && !theyHaveSeen:
		return nil
	case isTeammates(m) && here.Stored != "" && here.Stored != ours.sum():
		return nil // what the person has made of it stays
	case theyHaveSeen && !weHaveSeen, isTeammates(m):
		return s.replaceNote(theirs, next)
	}
	return s.keepRivals(ours, here, theirs, next)
}

// keepRivals leaves the earlier edit under the note's id, and makes the later a revision of
// it. Every machine that meets the two does the same.
func (s *importStep) keepRivals(ours *Note, here state, theirs *Note, next state) error {
	merged := state{Lineage: Lineage{Edits: maps.Clone(here.Edits)}}
	for machine, edits := range next.Edits {
		merged.Edits[machine] = max(merged.Edits[machine], edits)
	}
	order := cmp.Or(cmp.Compare(here.Edited, next.Edited), cmp.Compare(here.Sent, next.Sent))
	areAlike := ours.words() == theirs.words() || here.Sent == next.Sent
	if areAlike && (ours.Kind == vault.Rule) != (theirs.Kind == vault.Rule) { // it was accepted on one side
		order = map[bool]int{true: -1, false: 1}[ours.Kind == vault.Rule]
	}
	first, firstState, second, secondState := ours, here, theirs, next
	if order > 0 {
		first, firstState, second, secondState = theirs, next, ours, here
	}
	if !areAlike {
		if err := s.putRevision(*second, secondState, first.Time); err != nil {
			return err
		}
	}
	merged.Edited, merged.Sent = firstState.Edited, firstState.Sent
	if first == theirs && here.Sent != next.Sent {
		return s.replaceNote(theirs, merged)
	}
	return cmp.Or(s.stampNote(ours.ID, merged), s.Tx.Touch(ours.ID))
}

// putRevision writes a version of a note as a new note, which supersedes that one.
func (s *importStep) putRevision(note Note, version state, after int64) error {
	note.Supersedes, note.FirstVersion = note.ID, cmp.Or(note.FirstVersion, note.ID)
	note.ID, note.Time = store.ID(kinds.Note, note.ID, version.Sent, strconv.FormatInt(version.Edited, 10)), max(version.Edited, after+1)
	num, err := s.v.MemoryNum(note.Supersedes)
	m, readErr := s.v.WithoutEntries(num)
	forgotten, tombstoneErr := s.v.HasTombstone(note.ID)
	project, projectErr := s.v.Project(m.Project)
	if err := cmp.Or(err, readErr, tombstoneErr, projectErr); forgotten || err != nil {
		return err
	}
	file := s.vaultNote(&note)
	file.Dir = m.Dir
	return s.ImportNote(file, project)
}

func (s *importStep) replaceNote(note *Note, next state) error {
	replaced, err := s.ReplaceNote(s.vaultNote(note))
	if !replaced && err == nil {
		err = s.putRevision(*note, next, note.Time)
	}
	return cmp.Or(err, s.stampNote(note.ID, next))
}

// stampNote records that a note, if it is stored, is now that version.
func (s *importStep) stampNote(id string, next state) error {
	num, err := s.v.MemoryNum(id)
	if err != nil {
		return err
	}
	note, _, err := storedNote(s.v, num)
	if note == nil || err != nil {
		return err
	}
	next.Stored = note.sum()
	return next.put(s.Tx, id)
}
