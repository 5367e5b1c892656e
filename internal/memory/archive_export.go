package memory

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/memory/archive"
	"aforesaid/internal/project"
	"aforesaid/internal/store"
)

// Export gives put all that is not derived, from one state of the record.
// Capture goes on meanwhile.
func (m *Writer) Export(ctx context.Context, put func(archive.Record) error) error {
	return m.db.View(ctx, func(v store.View) error {
		x := exporter{View: v, projectIDs: map[int64]string{}, put: func(r archive.Record) error { return cmp.Or(ctx.Err(), put(r)) }}
		for _, part := range []func() error{x.tombstones, x.projects, x.places, x.pauses, x.sessions, x.memories, x.saves, x.notes, x.uses} {
			if err := part(); err != nil {
				return err
			}
		}
		return nil
	})
}

type exporter struct {
	store.View
	put        func(archive.Record) error
	projectIDs map[int64]string
}

func (x exporter) tombstones() error {
	return x.EachTombstone(func(hash, reason string) error { return x.put(&archive.Tombstone{Hash: hash, Reason: reason}) })
}

func (x exporter) projects() error {
	return x.EachProject(func(p store.Project, keys []string) error {
		x.projectIDs[p.Num] = p.ID
		return x.put(&archive.Project{ID: p.ID, Workspace: p.Workspace, Name: p.Name, Root: p.Root, Keys: keys, PurgedAt: p.PurgedAt})
	})
}

func (x exporter) places() error {
	return x.EachLocation(func(dir, text string) error {
		var p project.Location
		if err := json.Unmarshal([]byte(text), &p); err != nil {
			return fmt.Errorf("what is remembered of %s: %w", dir, err)
		}
		return x.put(&archive.Location{
			Dir: dir, Root: p.Root, Top: p.Top, Workspace: p.Workspace, Name: p.Name, Strategy: p.Strategy,
			ScopeMarker: p.ScopeMarker, CaptureMarker: p.CaptureMarker, Disabled: p.Disabled, Ignore: p.Ignore,
		})
	})
}

func (x exporter) pauses() error {
	pauses, err := x.Pauses(true)
	for i := 0; err == nil && i < len(pauses); i++ {
		p := pauses[i]
		err = x.put(&archive.Pause{Project: x.projectIDs[p.Project], Session: p.Session, Since: p.Since.UnixMilli(), Until: p.Until})
	}
	return err
}

func (x exporter) sessions() error {
	return x.EachSession(func(s store.Session) error {
		return x.put(&archive.Session{
			Agent: s.Agent, ID: s.ID, Project: x.projectIDs[s.Project], Dir: s.Dir, Started: s.Started.UnixMilli(), Updated: s.Updated.UnixMilli(),
			Born: s.Age.Born, FileBorn: s.Age.FileTime, FirstSize: s.Age.FileSize, SavedAt: s.SavedAt, Ended: s.Ended,
		})
	})
}

func (x exporter) memories() error {
	documents := map[string]bool{}
	return x.EachMemory(0, func(m store.Memory, previous string) error {
		if m.Kind == kinds.Note {
			return nil
		}
		if m.Kind == kinds.Document {
			if documents[m.Path] {
				return nil
			}
			documents[m.Path] = true
			return x.document(m)
		}
		entries, err := x.KeyedEntries(m.Num)
		if err != nil {
			return err
		}
		if m.Kind == kinds.Checkpoint && m.Session == 0 && len(entries) > 0 {
			return x.put(&archive.Handoff{ID: m.ID, Project: x.projectIDs[m.Project], Dir: m.Dir, Time: m.Time.UnixMilli(), Text: entries[0].Text})
		}
		out := &archive.Memory{
			ID: m.ID, Kind: m.Kind, Agent: m.Agent, Session: m.SessionID, Key: m.Key, Project: x.projectIDs[m.Project], Time: m.Time.UnixMilli(),
			Dir: m.Dir, Branch: m.Branch, MessageID: m.MessageID, Previous: previous, Origin: m.Origin, Human: m.Human, MarkedCopy: m.MarkedCopy,
		}
		for _, e := range entries {
			out.Entries = append(out.Entries, archive.Entry{
				Key: e.Key, Role: e.Role, Tool: e.Tool, Action: e.Action, Outcome: e.Outcome, Files: e.Files(), Input: e.Input, Text: e.Text,
			})
		}
		summaries, err := x.ArchivedSummaries(m.Num)
		if err != nil {
			return err
		}
		for _, s := range summaries {
			out.Summaries = append(out.Summaries, archive.Summary{Key: s.Key, Time: s.Time.UnixMilli(), Text: s.Text, Filed: s.Filed})
		}
		return x.put(out)
	})
}

func (x exporter) saves() error {
	return x.EachSession(func(session store.Session) error {
		saves, err := x.Saves(session.Num)
		for i := 0; err == nil && i < len(saves); i++ {
			s := saves[i]
			out := &archive.Save{Checkpoint: s.Checkpoint, Through: s.Through, Time: s.Time.UnixMilli(), Reason: s.Reason, Asked: s.Asked}
			if out.Exchange, err = x.MemoryID(s.Exchange); out.Exchange != "" { // it may have been forgotten
				err = x.put(out)
			}
		}
		return err
	})
}

func (x exporter) document(first store.Memory) error {
	out := &archive.Document{Path: first.Path, Dir: first.Dir, Project: x.projectIDs[first.Project], Time: first.Time.UnixMilli()}
	nums, err := x.MemoriesFrom(first.Path)
	if err != nil {
		return err
	}
	for _, num := range nums {
		section, err := x.Memory(num, store.Whole)
		if err != nil {
			return err
		}
		for _, e := range section.Entries {
			out.Sections = append(out.Sections, archive.Section{ID: section.ID, Text: e.Text})
		}
	}
	return x.put(out)
}

func (x exporter) uses() error {
	return x.EachUse(func(u store.Use, given []store.SizedGiven) error {
		out := &archive.Use{
			Time: u.Time.UnixMilli(), Agent: u.Agent, Session: u.Session, Generation: u.Generation, Project: x.projectIDs[u.Project],
			Outcome: u.Outcome, Bytes: u.Bytes, Micros: u.Latency.Microseconds(),
		}
		for _, g := range given {
			out.Given = append(out.Given, archive.Given{ID: g.ID, Confidence: g.Confidence, SourceBytes: g.SourceBytes})
		}
		return x.put(out)
	})
}
