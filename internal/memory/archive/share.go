package archive

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/base/look"
	"aforesaid/internal/memory/policy"
	"aforesaid/internal/recall/handoff"
	"aforesaid/internal/store"
	"aforesaid/internal/vault"
)

// This file decides what may leave the machine for a remote, or in a project's export.

// A Share says what may leave. The zero Share is all of the person's own memories.
type Share struct {
	// Project limits it to that project's notes and the titles of its sessions.
	Project int64
	// Conversations sends the project's sessions whole, in place of their titles.
	Conversations bool
}

// A sharer fills a batch from one state of the database.
type sharer struct {
	exporter
	share Share
	rules *policy.Rules
	batch *Batch
	// These have the sessions and the paths that have been dealt with.
	titled    map[int64]bool
	documents map[string]bool
}

func (t Target) sharer(v store.View, share Share) (*sharer, error) {
	rules, err := t.Policy.Rules(v)
	s := &sharer{
		exporter: exporter{View: v, projectIDs: map[int64]string{}}, share: share, rules: rules, batch: NewBatch(),
		titled: map[int64]bool{}, documents: map[string]bool{},
	}
	if err == nil && rules.Settings.PrivacyUnknown {
		err = policy.ErrPrivacyUnknown
	}
	return s, err
}

// covers reports whether m is the person's own, in the share's project, and from where capture is not off.
func (s *sharer) covers(m store.Memory) (bool, error) {
	isUnplaced := m.Project == 0 && m.Note != nil && m.Note.Folder != "" // elsewhere it would be a note of every project
	forOthers := s.share.Project != 0
	if m.Num == 0 || isTeammates(m) || isUnplaced || forOthers && (m.Project != s.share.Project || m.Teammate != "") {
		return false, nil
	}
	if forOthers && m.Session != 0 && (m.Kind == kinds.Checkpoint || m.Note != nil && m.Note.Kind == vault.Diary) {
		if stays, err := s.StaysIn(m.Session, m.Project); !stays || err != nil { // or it may tell of another project
			return false, err
		}
	}
	if m.Dir == "" {
		return true, nil
	}
	at, err := s.rules.Site(s.View, m.Dir)
	return err == nil && !at.Off(), cmp.Or(err, s.Looks.Err())
}

// leavesWhole reports whether a memory that the share covers is sent as it is.
func (s *sharer) leavesWhole(m store.Memory) bool {
	return s.share.Project == 0 || m.Kind == kinds.Note || s.share.Conversations && m.Session != 0
}

// take returns m's record, or nil for a further section of a document.
func (s *sharer) take(m store.Memory) (Record, error) {
	if m.Kind == kinds.Document {
		if s.documents[m.Path] {
			return nil, nil //nolint:nilnil // there is nothing to add
		}
		s.documents[m.Path] = true
	}
	if err := s.describe(m); err != nil {
		return nil, err
	}
	if m.Kind == kinds.Note {
		note, _, err := storedNote(s.View, m.Num)
		return note, err
	}
	record, err := s.record(m)
	if r, ok := record.(*Memory); ok {
		r.Summaries = nil // they travel as a note, and could not be forgotten with it
	}
	return record, err
}

// describe adds m's project and session to the batch.
func (s *sharer) describe(m store.Memory) error {
	if err := s.describeProject(m.Project); err != nil || m.Session == 0 || m.Kind == kinds.Note {
		return err
	}
	if s.batch.sessions[[2]string{m.Agent, m.SessionID}] != nil {
		return nil
	}
	session, err := s.Session(m.Agent, m.SessionID)
	if s.share.Project != 0 && session.Project != m.Project { // it began in a project that is not shared
		session.Project, session.Dir = m.Project, m.Dir
	}
	err = cmp.Or(err, s.describeProject(session.Project))
	s.batch.describe(s.session(session))
	return err
}

func (s *sharer) describeProject(num int64) error {
	if num == 0 || s.projectIDs[num] != "" {
		return nil
	}
	p, projectErr := s.Project(num)
	keys, err := s.ProjectKeys(num)
	s.projectIDs[num] = p.ID
	s.batch.describe(&Project{ID: p.ID, Workspace: p.Workspace, Name: p.Name, Root: p.Root, Keys: keys})
	return cmp.Or(projectErr, err)
}

// title returns the record that stands for m's session, and the memory that it goes with
// when that is forgotten. A session has one once it has been named, or has a checkpoint, unless it also worked elsewhere.
func (s *sharer) title(m store.Memory) (_ *Memory, source store.Memory, err error) {
	if m.Session == 0 || s.titled[m.Session] {
		return nil, source, nil
	}
	s.titled[m.Session] = true
	sources, err := s.CheckpointsOf(m.Session) // which go with any of its exchanges
	for _, action := range []string{store.ActionTitle, store.ActionName} {
		names, namesErr := s.AnnotationsOf(m.Session, action)
		if err = cmp.Or(err, namesErr); len(names) > 0 {
			sources = []int64{names[len(names)-1].Memory}
		}
	}
	session, sessionErr := s.Session(m.Agent, m.SessionID)
	stays, staysErr := s.StaysIn(m.Session, m.Project)
	if err := cmp.Or(err, sessionErr, staysErr); err != nil || len(sources) == 0 || !stays {
		return nil, source, err
	}
	source, sourceErr := s.WithoutEntries(sources[0])
	text, err := handoff.Title(s.View, m.Session)
	return &Memory{
		ID: titleID(m.Agent, m.SessionID), Kind: kinds.Checkpoint, Agent: m.Agent, Session: m.SessionID, Key: store.TitleKey, Project: m.ProjectID,
		Time: session.Started.UnixMilli(), Dir: session.Dir, Branch: source.Branch,
		Entries: []Entry{{Key: store.TitleKey, Time: session.Started.UnixMilli(), Role: store.RoleText, Text: text}},
	}, source, cmp.Or(sourceErr, err, s.describe(m))
}

func titleID(agent, session string) string { return store.ID(agent, session, store.TitleKey) }

// eachShared gives put all that a project's share has now, as the memories of someone with that name.
func (t Target) eachShared(ctx context.Context, share Share, person string, put func(Record) error) error {
	const perStep = 200
	ctx = look.Once(ctx)
	nums, err := store.Read(ctx, t.DB, func(v store.View) ([]int64, error) { return v.MemoriesOfProject(share.Project) })
	titled, described := map[int64]bool{}, NewBatch()
	for some := range slices.Chunk(nums, perStep) {
		var s *sharer
		err := t.DB.View(ctx, func(v store.View) (err error) {
			if s, err = t.sharer(v, share); err == nil {
				s.titled = maps.Clone(titled) // this may run again
				err = s.addAll(some)
			}
			return err
		})
		if err != nil {
			return err
		}
		titled = s.titled
		err = s.batch.each(false, func(record Record) error {
			switch r := record.(type) {
			case *Project:
				if described.projects[r.ID] != nil {
					return nil
				}
			case *Session:
				if described.sessions[[2]string{r.Agent, r.ID}] != nil {
					return nil
				}
				r.Teammate = person
			case *Note:
				r.Teammate = person
			}
			described.describe(record)
			return put(record)
		})
		if err != nil {
			return err
		}
	}
	return err
}

func (s *sharer) addAll(nums []int64) error {
	for _, num := range nums {
		m, err := s.WithoutEntries(num)
		if err != nil {
			return err
		}
		record, _, err := s.shared(m)
		if err != nil {
			return err
		}
		if record != nil {
			s.batch.Items = append(s.batch.Items, Item{Record: record})
		}
	}
	return nil
}

// shared returns what leaves for m, if anything does, and the memory that its text is from.
func (s *sharer) shared(m store.Memory) (_ Record, source store.Memory, err error) {
	if covered, err := s.covers(m); !covered {
		return nil, m, err
	}
	if s.leavesWhole(m) {
		record, err := s.take(m)
		return record, m, err
	}
	title, source, err := s.title(m)
	if title == nil {
		return nil, m, err
	}
	return title, source, err
}

// Preview is what a project's share has.
type Preview struct {
	Notes, Summaries, Titles, Exchanges int
	// Sample has the start of the first few notes, summaries and titles.
	Sample []string
}

// Preview says what would leave now.
func (t Target) Preview(ctx context.Context, share Share) (p Preview, err error) {
	const sampled = 5
	count := func(counter *int, text string) {
		if *counter++; *counter <= sampled {
			p.Sample = append(p.Sample, handoff.MemoryTitle(store.Memory{Entries: []store.Entry{{Text: text}}}))
		}
	}
	err = t.eachShared(ctx, share, "", func(record Record) error {
		if note, ok := record.(*Note); ok && note.Kind == vault.Diary {
			count(&p.Summaries, note.Text)
		} else if ok {
			count(&p.Notes, note.Text)
		}
		if m, ok := record.(*Memory); ok && m.Key == store.TitleKey {
			count(&p.Titles, m.Entries[0].Text)
		} else if ok && m.Kind == kinds.Exchange && len(m.Entries) > 0 {
			count(&p.Exchanges, m.Entries[0].Text)
		}
		return nil
	})
	return p, err
}

// ExportShare writes a project's share to an archive at path, as the memories of someone with that name.
func (t Target) ExportShare(ctx context.Context, share Share, person, path string) (Exported, error) {
	return writeCounted(path, "", func(put func(Record) error) error { return t.eachShared(ctx, share, person, put) })
}
