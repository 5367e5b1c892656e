package memory

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/memory/archive"
	"aforesaid/internal/store"
	"aforesaid/internal/text/redact"
)

// An archive's content meets the same rules as a transcript's. What they leave
// out gets no tombstone: the user can change them and import again.

func (s *importStep) put(record archive.Record) error {
	switch r := record.(type) {
	case *archive.Memory:
		return s.putMemory(r)
	case *archive.Save:
		return s.putSave(r)
	case *archive.Handoff:
		return s.putHandoff(r)
	case *archive.Note:
		return s.putNote(r)
	case *archive.Document:
		return s.putDocument(r)
	case *archive.Use:
		return s.putUse(r)
	}
	return nil
}

// buried is for tombstones that keep content out. What the archive calls
// withheld cannot be among its rows, so those apply only to later writes.
func (s *importStep) buried(hashes ...string) (bool, error) {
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
func (s *importStep) admits(dir, project, session string, said time.Time) (at *site, ok bool, err error) {
	if at, err = s.rules.site(s.v, dir); err != nil {
		return nil, false, err
	}
	here, err := s.findProject(project)
	for _, p := range []store.Project{at.project, here} {
		if p.Num == here.Num && p.PurgedAt <= s.projectIDs[project].PurgedAt {
			p.PurgedAt = 0 // the archive's rows outlived this purge
		}
		in := *at
		if in.project = p; s.rules.withholds(&in, session, said, time.Now()) {
			return at, false, err
		}
	}
	return at, err == nil, err
}

func (s *importStep) putMemory(r *archive.Memory) error {
	session := s.sessions[[2]string{r.Agent, r.Session}]
	m := store.Memory{
		ID: r.ID, Key: r.Key, Kind: r.Kind, Agent: r.Agent, SessionID: r.Session, Time: time.UnixMilli(r.Time), MessageID: r.MessageID,
		Dir: s.paths.Map(r.Dir), Branch: s.rules.policy.Text(r.Branch).String(), Human: r.Human, Origin: r.Origin, MarkedCopy: r.MarkedCopy,
	}
	if len(r.Entries) > 0 && r.Entries[0].Role == store.RolePrompt {
		m.Entries = []store.Entry{{Role: r.Entries[0].Role, Text: s.rules.policy.Prompt(r.Entries[0].Text).String()}}
	}
	at, allowed, atErr := s.admits(m.Dir, r.Project, r.Session, m.Time)
	home, allowedAtHome, homeErr := s.admits(s.paths.Map(session.Dir), session.Project, r.Session, m.Time)
	buried, buriedErr := s.buried(hashesOf(m)...)
	num, err := s.v.MemoryNum(m.ID)
	replaced, replacedErr := s.replacedHere(m)
	if err := cmp.Or(atErr, homeErr, buriedErr, replacedErr, err); err != nil {
		return err
	}
	if replaced && num == 0 && !buried {
		s.Present++
		return nil
	}
	keep := allowed && allowedAtHome && !buried && (m.Kind != kinds.Checkpoint || !s.thinned[session])
	if s.count(1, num != 0, keep); !keep {
		s.thinned[session] = s.thinned[session] || m.Kind != kinds.Checkpoint
		return nil
	}
	entries, whole, err := s.allowedEntries(r, at, home)
	if s.thinned[session] = s.thinned[session] || !whole; s.tx == nil || err != nil {
		return err
	}
	stored, err := s.ensureSession(session)
	if err == nil && num == 0 {
		num, err = s.addMemory(m, r, stored)
	}
	for i := 0; err == nil && i < len(entries); i++ {
		err = s.putEntry(store.Slot{Memory: num, Session: stored.Num, Key: entries[i].Key}, entries[i])
	}
	for i := 0; err == nil && i < len(r.Summaries) && !s.thinned[session]; i++ {
		err = s.putSummary(num, cmp.Or(m.Origin, m.ID), r.Summaries[i])
	}
	return err
}

// replacedHere reports whether m was built from hooks, and a transcript here tells of that time.
func (s *importStep) replacedHere(m store.Memory) (bool, error) {
	if !strings.HasPrefix(m.Key, store.HookKey) {
		return false, nil
	}
	session, err := s.v.Session(m.Agent, m.SessionID)
	if err != nil || m.Time.Before(session.Started.Add(-time.Minute)) || m.Time.After(session.Updated.Add(time.Minute)) {
		return false, err
	}
	return s.v.HasTranscript(session.Num)
}

// allowedEntries returns what may be kept of a memory, and whether that is all of it.
func (s *importStep) allowedEntries(r *archive.Memory, at, home *site) (entries []archive.Entry, whole bool, err error) {
	exchange, whole := cmp.Or(r.Origin, r.ID), true
	for _, e := range r.Entries {
		e.Files = s.paths.MapAll(e.Files)
		buried, err := s.buried(entryHash(exchange, e.Key))
		if buried || err != nil || e.Role == store.RoleTool && s.ignoresCall(at, home, e) {
			if whole = false; err != nil {
				return nil, false, err
			}
			continue
		}
		if e.Outcome != "" {
			if buried, err = s.buried(entryHash(exchange, "result of "+e.Key)); err != nil {
				return nil, false, err
			} else if buried {
				e.Outcome, e.Text, whole = "", "", false
			}
		}
		entries = append(entries, e)
	}
	return entries, whole, nil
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

func (s *importStep) ignoresCall(at, home *site, call archive.Entry) bool {
	return slices.ContainsFunc(slices.Compact([]string{call.Input, s.paths.MapWithin(call.Input)}), func(input string) bool {
		return s.rules.ignores(at, at.dir, call.Files, input) || at != home && s.rules.ignores(home, at.dir, call.Files, input)
	})
}

func (s *importStep) ensureSession(r *archive.Session) (store.Session, error) {
	ours := store.Session{
		Agent: r.Agent, ID: r.ID, Dir: s.paths.Map(r.Dir), Started: time.UnixMilli(r.Started), Updated: time.UnixMilli(r.Updated),
		Age: store.Age{Born: r.Born, FileTime: r.FileBorn, FileSize: r.FirstSize},
	}
	stored, err := s.v.Session(r.Agent, r.ID)
	if err != nil {
		return stored, err
	}
	if stored.Num == 0 {
		project, err := s.ensureProject(r.Project)
		if ours.Project = project.Num; err == nil {
			ours.Num, err = s.tx.AddSession(ours)
		}
		if r.Ended && err == nil {
			err = s.tx.MarkEnded(ours.Num, ours.Updated)
		}
		return ours, err
	}
	merged := stored
	if ours.Started.Before(stored.Started) {
		merged.Started = ours.Started
	}
	if ours.Updated.After(stored.Updated) {
		merged.Updated = ours.Updated
	}
	if stored.Age.Born == unknownAge.Born {
		merged.Age = ours.Age
	}
	if merged == stored {
		return stored, nil
	}
	if r.Ended && merged.Updated.Equal(ours.Updated) {
		err = s.tx.MarkEnded(merged.Num, merged.Updated)
	}
	return merged, errors.Join(err, s.tx.UpdateSession(merged))
}

func (s *importStep) addMemory(m store.Memory, r *archive.Memory, session store.Session) (int64, error) {
	project, err := s.ensureProject(r.Project)
	if m.Project, m.Session = project.Num, session.Num; err == nil {
		m.Previous, err = s.v.MemoryNum(r.Previous)
	}
	if err != nil {
		return 0, err
	}
	return s.tx.AddMemory(m, session.Age)
}

// putEntry adds an entry or completes it. It never replaces what is here.
func (s *importStep) putEntry(slot store.Slot, e archive.Entry) error {
	policy := s.rules.policy
	here, err := s.v.EntryAt(slot.Session, slot.Key)
	if err != nil {
		return err
	}
	if e.Role != store.RoleTool {
		if here.Role != "" && (here.Role != e.Role || here.Text == e.Text || !strings.HasPrefix(e.Text, here.Text)) {
			return nil
		}
		if e.Role != store.RoleReply {
			return s.tx.PutText(slot, e.Role, policy.Prompt(e.Text))
		}
		return s.tx.PutText(slot, e.Role, policy.Text(e.Text))
	}
	if here.Role == "" {
		err = s.tx.PutCall(slot, store.Call{
			Tool: policy.Text(e.Tool), Action: e.Action, Input: policy.Output(e.Input, false, inputLimit),
			Files: policy.Output(strings.Join(e.Files, "\n"), false, redact.ObservationLimit),
		})
	}
	if e.Outcome == "" || here.Outcome != "" || err != nil {
		return err
	}
	failed := e.Outcome == store.OutcomeFailed
	return s.tx.PutResult(slot.Session, e.Key, failed, func(room int) redact.Text { return policy.Output(e.Text, failed, room) })
}

func (im *importer) documentDir(r *archive.Document) string {
	if path := im.paths.Map(r.Path); path != r.Path {
		return filepath.Dir(path)
	}
	return r.Dir
}

// putDocument stores a document, unless one as recent is here.
func (s *importStep) putDocument(r *archive.Document) error {
	m := store.Memory{Kind: kinds.Document, Path: s.paths.Map(r.Path), Dir: s.documentDir(r), Time: time.UnixMilli(r.Time)}
	at, allowed, atErr := s.admits(m.Dir, r.Project, "", m.Time)
	buried, buriedErr := s.buried(r.Sections[0].ID, documentHash(r.Path), documentHash(m.Path))
	old, oldErr := s.v.MemoriesFrom(m.Path)
	num, err := s.v.MemoryNum(r.Sections[0].ID)
	if len(old) > 0 {
		num = old[0]
	}
	here, hereErr := s.v.Memory(num, store.WithoutOutput)
	if err := cmp.Or(atErr, buriedErr, oldErr, err, hereErr); err != nil {
		return err
	}
	// Its ids may be taken by an unrelated file, at the path that was mapped away.
	renumber := here.Num != 0 && here.Path != m.Path && s.inUseHere(r.Path)
	present := here.Num != 0 && !renumber && (here.Path != m.Path || !here.Time.Before(m.Time))
	keep := allowed && !buried && !s.rules.ignores(at, at.dir, []string{m.Path}, "")
	if s.count(len(r.Sections), present, keep); present || !keep || s.tx == nil {
		return nil
	}
	project, err := s.ensureProject(r.Project)
	m.Project = project.Num
	for _, num := range old {
		err = errors.Join(err, s.tx.DeleteMemory(num))
	}
	for i, body := range s.redactedSections(r) {
		if m.ID = store.ID(kinds.Document, m.Path, strconv.Itoa(i)); i < len(r.Sections) && !renumber {
			m.ID = r.Sections[i].ID
		}
		if err == nil {
			num, err = s.tx.PutMemory(m)
		}
		if err == nil {
			err = s.tx.PutText(store.Slot{Memory: num, Key: m.ID}, store.RoleText, s.rules.policy.Text(body))
		}
	}
	return err
}

// redactedSections redacts a document as a whole, since a secret may span two sections.
func (s *importStep) redactedSections(r *archive.Document) (bodies []string) {
	for _, section := range r.Sections {
		bodies = append(bodies, section.Text)
	}
	whole := strings.Join(bodies, "\n\n")
	if redacted := s.rules.policy.Prompt(whole).String(); redacted != whole {
		return sections(redacted)
	}
	return bodies
}

func (s *importStep) putUse(r *archive.Use) error {
	project, err := s.findProject(r.Project)
	if s.tx == nil || r.Project != "" && (project.Num == 0 || r.Time < project.PurgedAt) || err != nil {
		return err
	}
	var given []store.SizedGiven
	for _, g := range r.Given {
		given = append(given, store.SizedGiven{Given: store.Given{ID: g.ID, Confidence: g.Confidence}, SourceBytes: g.SourceBytes})
	}
	return s.tx.RestoreUse(store.Use{
		Time: time.UnixMilli(r.Time), Agent: r.Agent, Session: r.Session, Generation: r.Generation, Project: project.Num,
		Outcome: r.Outcome, Bytes: r.Bytes, Latency: time.Duration(r.Micros) * time.Microsecond,
	}, given)
}
