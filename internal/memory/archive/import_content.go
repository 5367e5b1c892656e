package archive

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/memory/policy"
	"aforesaid/internal/memory/tombstone"
	"aforesaid/internal/store"
	"aforesaid/internal/text/redact"
)

// An archive's content meets the same rules as a transcript's. What they leave
// out gets no tombstone: the user can change them and import again.

func (s *importStep) put(record Record) error {
	switch r := record.(type) {
	case *Memory:
		num, err := s.v.MemoryNum(r.ID)
		if err != nil {
			return err
		}
		return s.mergeMemory(r, num, false)
	case *Save:
		return s.putSave(r)
	case *Handoff:
		return s.putHandoff(r)
	case *Note:
		return s.putNote(r)
	case *Document:
		return s.putDocument(r)
	case *Mute:
		return s.putMute(r)
	case *Use:
		return s.putUse(r)
	}
	return nil
}

// tombstoned is for tombstones that keep content out. What the archive calls
// withheld cannot be among its rows, so those apply only to later writes.
func (s *importStep) tombstoned(hashes ...string) (bool, error) {
	if !s.anyTombstones {
		return false, nil
	}
	for _, hash := range hashes {
		here, err := s.v.Tombstone(hash)
		if own := s.tombstones[hash]; err != nil || here == store.Forgotten || own == store.Forgotten || here != "" && own == "" {
			return true, err
		}
	}
	return false, nil
}

// admits returns dir's site, and whether the rules there and those of one of the
// archive's projects allow something said at that time.
func (s *importStep) admits(dir, project, session string, said time.Time) (at *policy.Site, ok bool, err error) {
	if at, err = s.Site(s.v, dir); err != nil {
		return nil, false, err
	}
	here, findErr := s.findProject(project)
	own := s.projectIDs[project]
	purgedAt, err := s.purgedHere(own)
	err = cmp.Or(findErr, err)
	named := *at
	named.Project, named.PurgedAt = here, max(here.PurgedAt, purgedAt)
	for _, in := range []policy.Site{*at, named} {
		if in.Project.Num == here.Num && in.PurgedAt <= own.PurgedAt {
			in.PurgedAt = 0 // the archive's rows outlived this purge
		}
		if s.Withholds(&in, session, said, time.Now()) {
			return at, false, err
		}
	}
	return at, err == nil, err
}

// mergeMemory adds what the memory with that number lacks, or with replace makes it the same as r. For a new one, num is zero.
func (s *importStep) mergeMemory(r *Memory, num int64, replace bool) error {
	session := s.sessions[[2]string{r.Agent, r.Session}]
	m := store.Memory{
		ID: r.ID, Key: r.Key, Kind: r.Kind, Agent: r.Agent, SessionID: r.Session, Time: time.UnixMilli(r.Time), MessageID: r.MessageID,
		Dir: s.paths.Map(r.Dir), Branch: s.Redactor.Text(r.Branch).String(), Human: r.Human, Origin: r.Origin, MarkedCopy: r.MarkedCopy,
		Sender: r.Sender,
	}
	at, allowed, atErr := s.admits(m.Dir, r.Project, r.Session, m.Time)
	began, allowedAtStart, beganErr := s.admits(s.paths.Map(session.Dir), session.Project, r.Session, m.Time)
	tombstoned, tombstoneErr := s.covered(m, r)
	replaced, replacedErr := s.replacedHere(m)
	intrudes, err := s.intrudes(session)
	if err := cmp.Or(atErr, beganErr, tombstoneErr, replacedErr, err); err != nil {
		return err
	}
	if replaced && num == 0 && !tombstoned {
		s.Present++
		return nil
	}
	keep := allowed && allowedAtStart && !tombstoned && !intrudes && (m.Kind != kinds.Checkpoint || !s.incomplete[session])
	s.count(1, num != 0, keep)
	if !keep {
		// A remote's machines erase what quotes a forgotten memory themselves.
		s.incomplete[session] = s.incomplete[session] || m.Kind != kinds.Checkpoint && (s.received == nil || !tombstoned)
		return nil
	}
	entries, whole, err := s.allowedEntries(r, at, began)
	s.incomplete[session] = s.incomplete[session] || !whole
	if s.Tx == nil || err != nil {
		return err
	}
	stored, err := s.ensureSession(session)
	if err == nil && num == 0 {
		num, err = s.addMemory(m, r, stored)
	} else if err == nil && replace {
		err = s.emptyMemory(num, m, r)
	}
	if err != nil {
		return err
	}
	for _, e := range entries {
		err = cmp.Or(err, s.putEntry(store.Slot{Memory: num, Session: stored.Num, Key: e.Key, Time: e.Time}, e))
	}
	if r.Undone {
		err = cmp.Or(err, s.Tx.MarkUndone(m.ID))
	}
	if m.Kind != kinds.Checkpoint && slices.ContainsFunc(entries, func(e Entry) bool { return e.Time == 0 }) {
		err = cmp.Or(err, s.Tx.MarkCorrected(num, false))
	}
	if !s.incomplete[session] {
		for _, summary := range r.Summaries {
			err = cmp.Or(err, s.putSummary(num, cmp.Or(m.Origin, m.ID), summary))
		}
	}
	return err
}

// covered reports whether a tombstone keeps out all of the memory.
func (s *importStep) covered(m store.Memory, r *Memory) (bool, error) {
	if !s.anyTombstones {
		return false, nil
	}
	if len(r.Entries) > 0 && r.Entries[0].Role == store.RolePrompt {
		m.Entries = []store.Entry{{Role: store.RolePrompt, Text: s.Redactor.Prompt(r.Entries[0].Text).String()}}
	}
	return s.tombstoned(tombstone.Covering(m)...)
}

// intrudes reports whether a teammate's session has the id of one of the person's.
func (s *importStep) intrudes(r *Session) (bool, error) {
	if r.Teammate == "" {
		return false, nil
	}
	here, err := s.v.Session(r.Agent, r.ID)
	return here.Num != 0 && here.Teammate == "", err
}

// emptyMemory readies a stored memory for a later version.
func (s *importStep) emptyMemory(num int64, m store.Memory, r *Memory) error {
	project, err := s.ensureProject(r.Project)
	if m.Project = project.Num; err == nil {
		_, err = s.Tx.PutMemory(m)
	}
	return cmp.Or(err, s.Tx.UnmarkUndone(m.ID), s.Tx.ClearEntries(num))
}

// replacedHere reports whether m was built from hooks, and a transcript here tells of that time.
func (s *importStep) replacedHere(m store.Memory) (bool, error) {
	if !m.FromHooks() {
		return false, nil
	}
	session, err := s.v.Session(m.Agent, m.SessionID)
	if err != nil || m.Time.Before(session.Started.Add(-time.Minute)) || m.Time.After(session.Updated.Add(time.Minute)) {
		return false, err
	}
	return s.v.HasTranscript(session.Num)
}

// allowedEntries returns what may be kept of a memory, and whether that is all of it.
func (s *importStep) allowedEntries(r *Memory, at, began *policy.Site) (entries []Entry, whole bool, err error) {
	exchange, whole := cmp.Or(r.Origin, r.ID), true
	leftOut := false // whether the latest call or its result is
	for _, e := range r.Entries {
		if leftOut && e.comesOfCall() {
			continue
		}
		leftOut = false
		e.Files = s.paths.MapAll(e.Files)
		tombstoned, err := s.tombstoned(tombstone.Entry(exchange, e.Key))
		ignored, ignoreErr := s.ignoresCall(at, began, e)
		if err := cmp.Or(err, ignoreErr); err != nil {
			return nil, false, err
		}
		if tombstoned || ignored {
			whole, leftOut = false, true
			continue
		}
		if e.Outcome != "" {
			if tombstoned, err = s.tombstoned(tombstone.Result(exchange, e.Key)); err != nil {
				return nil, false, err
			} else if tombstoned {
				e.Outcome, e.Text = "", ""
				whole, leftOut = false, true
			}
		}
		entries = append(entries, e)
	}
	return entries, whole, nil
}

// comesOfCall reports whether e was taken from the tool call before it, or from its result.
func (e Entry) comesOfCall() bool {
	return e.Role != store.RoleTool && e.Action != "" && e.Action != store.ActionTitle && e.Action != store.ActionName
}

func (s *importStep) count(memories int, present, keep bool) {
	switch {
	case present:
		s.Present += memories
	case keep:
		s.Added += memories
	default:
		s.LeftOut += memories
	}
}

func (s *importStep) ignoresCall(at, began *policy.Site, e Entry) (bool, error) {
	if e.Role != store.RoleTool {
		return false, nil
	}
	for _, input := range slices.Compact([]string{e.Input, s.paths.MapWithin(e.Input)}) {
		if ignored, err := s.Ignores(s.v, at, began, e.Files, input); ignored || err != nil {
			return ignored, err
		}
	}
	return false, nil
}

func (s *importStep) addMemory(m store.Memory, r *Memory, session store.Session) (int64, error) {
	project, err := s.ensureProject(r.Project)
	m.Project, m.Session = project.Num, session.Num
	if err == nil {
		m.Previous, err = s.v.MemoryNum(r.Previous)
	}
	if err != nil {
		return 0, err
	}
	return s.Tx.AddMemory(m, session.Age)
}

// putEntry adds an entry or completes it. It never replaces what is here.
func (s *importStep) putEntry(slot store.Slot, e Entry) error {
	redactor := s.Redactor
	here, err := s.entryAt(slot)
	if err != nil {
		return err
	}
	if here.Role != "" && here.Memory != slot.Memory && s.received != nil {
		if here, err = s.releaseEntry(here); err != nil {
			return err
		}
	}
	if e.Role != store.RoleTool {
		if here.Role != "" && (here.Role != e.Role || here.Text == e.Text || !strings.HasPrefix(e.Text, here.Text)) {
			return nil
		}
		said := store.Said{Role: e.Role, Action: e.Action, Input: redactor.Prompt(e.Input), Text: redactor.Prompt(e.Text)}
		if e.Role == store.RoleReply {
			said.Text = redactor.Text(e.Text)
		}
		return s.Tx.PutSaid(slot, said)
	}
	output := func(inputBytes int) redact.Text {
		return redactor.Output(e.Text, e.Outcome == store.OutcomeFailed, redact.ObservationLimit-inputBytes)
	}
	switch {
	case here.Role == "":
		input := redactor.Output(e.Input, false, store.InputLimit)
		return s.Tx.PutCall(slot, store.Call{
			Tool: redactor.Text(e.Tool), Action: e.Action, Input: input, Files: redactor.Output(strings.Join(e.Files, "\n"), false, redact.ObservationLimit),
			Outcome: e.Outcome, Output: output(input.Len()),
		})
	case e.Outcome == "" || here.Outcome != "":
		return nil
	}
	return s.Tx.PutResult(here, e.Outcome, output(len(here.Input)))
}

// entryAt returns what is in a slot that is about to be filled. It spares the query in a new session.
func (s *importStep) entryAt(slot store.Slot) (store.KeyedEntry, error) {
	if keys := s.filled[slot.Session]; keys != nil && !keys[slot.Key] {
		keys[slot.Key] = true
		return store.KeyedEntry{}, nil
	}
	return s.v.EntryAt(slot.Session, slot.Key)
}

// releaseEntry deletes an entry that its machine has moved to another memory, and returns what is left in its slot.
func (s *importStep) releaseEntry(e store.KeyedEntry) (store.KeyedEntry, error) {
	if own, err := s.v.HasTranscript(e.Session); own || err != nil {
		return e, err
	}
	return store.KeyedEntry{}, s.Tx.DeleteEntry(e)
}

func (s *importStep) putMute(r *Mute) error {
	num, err := s.v.MemoryNum(r.Memory)
	if s.Tx != nil && err == nil {
		_, err = s.Tx.SetMuted(num, true)
	}
	return err
}

func (s *importStep) putUse(r *Use) error {
	project, err := s.findProject(r.Project)
	if s.Tx == nil || r.Project != "" && (project.Num == 0 || r.Time < project.PurgedAt) || err != nil {
		return err
	}
	var given []store.Given
	for _, g := range r.Given {
		given = append(given, store.Given(g))
	}
	return s.Tx.RestoreUse(store.Use{
		Time: time.UnixMilli(r.Time), Agent: r.Agent, Session: r.Session, Generation: r.Generation, Project: project.Num,
		Outcome: r.Outcome, Bytes: r.Bytes, Latency: time.Duration(r.Micros) * time.Microsecond, Given: given,
	})
}
