package archive

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/project"
	"aforesaid/internal/store"
)

// Exported describes an archive that was written.
type Exported struct {
	Records Counts
	// Memories are counted as an import counts them.
	Memories int
	Bytes    int64
}

// Export writes db to an archive at path.
func Export(ctx context.Context, db *store.DB, path string) (x Exported, err error) {
	position, err := store.Read(ctx, db, store.View.Position)
	if err != nil {
		return x, err
	}
	return writeCounted(path, position.Database, func(put func(Record) error) error { return export(ctx, db, put) })
}

func writeCounted(path, home string, records Source) (x Exported, err error) {
	x.Records, x.Bytes, err = WriteFile(path, home, func(put func(Record) error) error {
		return records(func(r Record) error {
			switch r := r.(type) {
			case *Memory, *Handoff, *Note:
				x.Memories++
			case *Document:
				x.Memories += len(r.Sections)
			}
			return put(r)
		})
	})
	return x, err
}

// export gives put all that is not derived, from one state of the database.
// Capture goes on meanwhile.
func export(ctx context.Context, db *store.DB, put func(Record) error) error {
	return db.View(ctx, func(v store.View) error {
		x := exporter{View: v, projectIDs: map[int64]string{}, put: func(r Record) error { return cmp.Or(ctx.Err(), put(r)) }}
		for _, part := range []func() error{x.tombstones, x.purges, x.projects, x.locations, x.pauses, x.sessions, x.memories, x.saves, x.notes, x.mutes, x.uses} {
			if err := part(); err != nil {
				return err
			}
		}
		return nil
	})
}

type exporter struct {
	store.View
	put        func(Record) error
	projectIDs map[int64]string
}

func (x exporter) tombstones() error {
	return x.EachTombstone(func(hash, reason string) error { return x.put(&Tombstone{Hash: hash, Reason: reason}) })
}

func (x exporter) purges() error {
	purges, err := x.Purges()
	for _, p := range purges {
		err = cmp.Or(err, x.put(&Purge{Hash: p.Hash, Time: p.Time}))
	}
	return err
}

func (x exporter) projects() error {
	return x.EachProject(func(p store.Project, keys []string) error {
		x.projectIDs[p.Num] = p.ID
		return x.put(&Project{ID: p.ID, Workspace: p.Workspace, Name: p.Name, Root: p.Root, Keys: keys, PurgedAt: p.PurgedAt})
	})
}

func (x exporter) locations() error {
	return x.EachLocation(func(dir, text string) error {
		var p project.Location
		if err := json.Unmarshal([]byte(text), &p); err != nil {
			return fmt.Errorf("what is remembered of %s: %w", dir, err)
		}
		return x.put(&Location{
			Dir: dir, Root: p.Root, Top: p.Top, Remote: p.Remote, Inferred: p.Inferred, Workspace: p.Workspace, Name: p.Name, Strategy: p.Strategy,
			ScopeMarker: p.ScopeMarker, CaptureMarker: p.CaptureMarker, Disabled: p.Disabled, Ignore: p.Ignore,
		})
	})
}

func (x exporter) pauses() error {
	pauses, err := x.Pauses(true)
	for _, p := range pauses {
		err = cmp.Or(err, x.put(&Pause{Project: x.projectIDs[p.Project], Session: p.Session, Since: p.Since.UnixMilli(), Until: p.Until}))
	}
	return err
}

func (x exporter) sessions() error {
	return x.EachSession(func(s store.Session) error { return x.put(x.session(s)) })
}

func (x exporter) session(s store.Session) *Session {
	return &Session{
		Agent: s.Agent, ID: s.ID, Project: x.projectIDs[s.Project], Dir: s.Dir, Started: s.Started.UnixMilli(), Updated: s.Updated.UnixMilli(),
		Born: s.Age.Born, FileBorn: s.Age.FileTime, FirstSize: s.Age.FileSize, SavedAt: s.SavedAt, Ended: s.Ended, Machine: s.Machine, Teammate: s.Teammate,
	}
}

func (x exporter) memories() error {
	documents := map[string]bool{}
	return x.EachMemory(0, func(m store.Memory) error {
		if m.Kind == kinds.Note || m.Kind == kinds.Document && documents[m.Path] {
			return nil
		}
		documents[m.Path] = true
		record, err := x.record(m)
		if err != nil {
			return err
		}
		return x.put(record)
	})
}

// record takes any memory but a note, without its entries.
func (x exporter) record(m store.Memory) (Record, error) {
	if m.Kind == kinds.Document {
		return x.document(m)
	}
	entries, err := x.KeyedEntries(m.Num)
	if err != nil {
		return nil, err
	}
	if m.Kind == kinds.Checkpoint && m.Session == 0 && len(entries) > 0 {
		return &Handoff{ID: m.ID, Project: m.ProjectID, Dir: m.Dir, Time: m.Time.UnixMilli(), Text: entries[0].Text}, nil
	}
	previous, previousErr := x.MemoryID(m.Previous)
	out := &Memory{
		ID: m.ID, Kind: m.Kind, Agent: m.Agent, Session: m.SessionID, Key: m.Key, Project: m.ProjectID, Time: m.Time.UnixMilli(),
		Dir: m.Dir, Branch: m.Branch, MessageID: m.MessageID, Previous: previous, Origin: m.Origin, Human: m.Human, MarkedCopy: m.MarkedCopy,
		Sender: m.Sender, Undone: m.Undone,
	}
	for _, e := range entries {
		out.Entries = append(out.Entries, Entry{
			Key: e.Key, Time: e.Time, Role: e.Role, Tool: e.Tool, Action: e.Action, Outcome: e.Outcome, Files: e.Files(), Input: e.Input, Text: e.Text,
		})
	}
	summaries, err := x.AllReplies(m.Num)
	for _, s := range summaries {
		out.Summaries = append(out.Summaries, Summary{Key: s.Key, Time: s.Time.UnixMilli(), Text: s.Text, Filed: s.Filed})
	}
	return out, cmp.Or(previousErr, err)
}

func (x exporter) saves() error {
	return x.EachSession(func(session store.Session) error {
		saves, err := x.Saves(session.Num)
		for _, s := range saves {
			exchange, err := x.MemoryID(s.Exchange)
			if exchange != "" { // it may have been forgotten
				err = x.put(&Save{Exchange: exchange, Checkpoint: s.Checkpoint, Through: s.Through, Time: s.Time.UnixMilli(), Reason: s.Reason, Asked: s.Asked})
			}
			if err != nil {
				return err
			}
		}
		return err
	})
}

func (x exporter) document(first store.Memory) (*Document, error) {
	out := &Document{Path: first.Path, Dir: first.Dir, Project: first.ProjectID, Time: first.Time.UnixMilli()}
	nums, listErr := x.MemoriesFrom(first.Path)
	sections, err := x.Memories(nums, store.Whole)
	for _, section := range sections {
		for _, e := range section.Entries {
			out.Sections = append(out.Sections, Section{ID: section.ID, Text: e.Text})
		}
	}
	return out, cmp.Or(listErr, err)
}

func (x exporter) mutes() error {
	ids, err := x.MutedIDs()
	for _, id := range ids {
		err = cmp.Or(err, x.put(&Mute{Memory: id}))
	}
	return err
}

func (x exporter) uses() error {
	return x.EachUse(func(u store.Use) error {
		out := &Use{
			Time: u.Time.UnixMilli(), Agent: u.Agent, Session: u.Session, Generation: u.Generation, Project: x.projectIDs[u.Project],
			Outcome: u.Outcome, Bytes: u.Bytes, Micros: u.Latency.Microseconds(),
		}
		for _, g := range u.Given {
			out.Given = append(out.Given, Given(g))
		}
		return x.put(out)
	})
}

func (x exporter) notes() error {
	nums, err := x.Notes()
	for _, num := range nums {
		m, err := x.Memory(num, store.Whole)
		if err != nil {
			return err
		}
		if err := x.put(noteRecord(m)); err != nil {
			return err
		}
	}
	return err
}

func noteRecord(m store.Memory) *Note {
	n := m.Note
	return &Note{
		ID: m.ID, Project: m.ProjectID, Kind: n.Kind, Time: m.Time.UnixMilli(), Dir: m.Dir, Agent: n.Agent, Session: n.SessionID,
		Subject: n.Subject, Relation: n.Relation, Object: n.Object, Supersedes: n.Supersedes, FirstVersion: n.FirstVersion,
		Labels: strings.FieldsFunc(n.Labels, func(r rune) bool { return r == '\n' }), Teammate: n.Teammate, Text: m.Entries[0].Text,
	}
}
