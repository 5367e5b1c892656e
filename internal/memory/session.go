package memory

import (
	"cmp"
	"math"
	"strings"
	"time"

	"aforesaid/internal/capture"
	"aforesaid/internal/disk"
	"aforesaid/internal/project"
	"aforesaid/internal/store"
	"aforesaid/transcript"
)

// A call's input may take this much of its observation; its output has the rest.
const inputLimit = capture.ObservationLimit / 2

var actions = map[transcript.Action]string{
	transcript.ActionRun:  store.ActionRun,
	transcript.ActionRead: store.ActionRead,
	transcript.ActionEdit: store.ActionEdit,
}

// sessionWriter stores one batch of one session's entries.
type sessionWriter struct {
	tx      *store.Tx
	policy  *capture.Policy
	session store.Session

	// The memory that the last entry went to, which the next usually shares.
	openKey string
	open    int64
}

func (w *sessionWriter) write(c chunk) error {
	batch := c.batch
	// Entries without a time of their own take the one before.
	now := cmp.Or(batch.Born, c.info.ModTime())
	if err := w.openSession(c, cmp.Or(batch.Entries[0].Time, now)); err != nil {
		return err
	}
	for _, entry := range batch.Entries {
		entry.Time = cmp.Or(entry.Time, now)
		now = entry.Time
		if now.Before(w.session.Started) {
			w.session.Started = now
		}
		if now.After(w.session.Updated) {
			w.session.Updated = now
		}
		if err := w.put(entry); err != nil {
			return err
		}
	}
	return w.tx.UpdateSession(w.session)
}

func (w *sessionWriter) openSession(c chunk, start time.Time) (err error) {
	batch := c.batch
	if w.session, err = w.tx.Session(batch.Agent, batch.Session); err != nil {
		return err
	}
	// A sub-agent's file may come first, and says nothing of its parent's age.
	const unknown = math.MaxInt64
	age := store.Age{Born: unknown}
	if !batch.SubAgent {
		age = store.Age{Born: cmp.Or(batch.Born, start).UnixMilli(), FileTime: disk.Born(c.after.Path, c.info).UnixNano(), FileSize: c.info.Size()}
	}
	if w.session.Num != 0 {
		if w.session.Age.Born == unknown {
			w.session.Age = age
		} else if !batch.SubAgent { // a fork's birth shows only after its copies
			w.session.Age.Born = max(w.session.Age.Born, age.Born)
		}
		return nil
	}
	w.session = store.Session{
		Agent: batch.Agent, ID: batch.Session, Dir: cmp.Or(batch.Dir, batch.Entries[0].Dir), Age: age, Started: start, Updated: start,
	}
	if w.session.Project, err = w.projectOf(w.session.Dir); err != nil {
		return err
	}
	w.session.Num, err = w.tx.AddSession(w.session)
	return err
}

func (w *sessionWriter) projectOf(dir string) (int64, error) {
	if w.session.Project != 0 && (dir == "" || dir == w.session.Dir) {
		return w.session.Project, nil
	}
	// An agent that changes to a subfolder is still in its project.
	if _, repository := project.Root(dir); w.session.Project != 0 && !repository && project.Within(w.session.Dir, dir) {
		return w.session.Project, nil
	}
	return ensureProject(w.tx, dir)
}

func ensureProject(tx *store.Tx, dir string) (int64, error) {
	root, _ := project.Root(dir)
	found, err := tx.ProjectAt(root)
	if found.Num == 0 && err == nil {
		found, err = tx.AddProject(root, project.Names(root))
	}
	return found.Num, err
}

func (w *sessionWriter) put(entry transcript.Entry) error {
	switch entry.Kind {
	case transcript.Prompt, transcript.Command:
		entry.Exchange = entry.Key
		return w.putText(entry, store.KindExchange, store.RolePrompt)
	case transcript.Reply, transcript.Summary:
		return w.putText(entry, store.KindExchange, store.RoleReply)
	case transcript.Report:
		entry.Exchange = entry.Key
		return w.putText(entry, store.KindObservation, store.RoleReply)
	case transcript.Compaction:
		return w.tx.PutCompaction(w.session, entry.Key)
	case transcript.ToolCall:
		slot, err := w.slot(entry, store.KindExchange)
		if err != nil {
			return err
		}
		return w.tx.PutCall(slot, store.Call{
			Tool:   w.policy.Text(entry.Tool),
			Action: actions[entry.Action],
			Input:  w.policy.Output(entry.Text, false, inputLimit),
			Files:  w.policy.Output(strings.Join(entry.Files, "\n"), false, capture.ObservationLimit),
		})
	case transcript.ToolResult:
		return w.tx.PutResult(w.session.Num, entry.Key, entry.Failed, func(room int) capture.Text {
			return w.policy.Output(entry.Text, entry.Failed, room)
		})
	}
	return nil
}

func (w *sessionWriter) putText(entry transcript.Entry, kind, role string) error {
	slot, err := w.slot(entry, kind)
	if err != nil {
		return err
	}
	return w.tx.PutText(slot, role, w.policy.Text(entry.Text))
}

// slot finds the entry's memory, which its first entry creates.
func (w *sessionWriter) slot(entry transcript.Entry, kind string) (slot store.Slot, err error) {
	if w.open == 0 || w.openKey != entry.Exchange {
		id := store.ID(w.session.Agent, w.session.ID, entry.Exchange)
		if w.open, err = w.tx.MemoryNum(id); w.open == 0 && err == nil {
			w.open, err = w.addMemory(id, kind, entry)
		}
		w.openKey = entry.Exchange
	}
	return store.Slot{Memory: w.open, Session: w.session.Num, Key: entry.Key}, err
}

func (w *sessionWriter) addMemory(id, kind string, opener transcript.Entry) (num int64, err error) {
	m := store.Memory{
		ID: id, Kind: kind, Session: w.session.Num, Time: opener.Time, MessageID: opener.MessageID,
		Dir: cmp.Or(opener.Dir, w.session.Dir), Branch: w.policy.Text(opener.Branch).String(),
		Human: opener.Kind == transcript.Prompt, Origin: opener.Origin, MarkedCopy: opener.Copy,
	}
	if m.Project, err = w.projectOf(opener.Dir); err != nil {
		return 0, err
	}
	if kind == store.KindExchange {
		if m.Previous, err = w.tx.LastExchange(w.session.Num); err != nil {
			return 0, err
		}
	}
	return w.tx.AddMemory(m, w.session.Age)
}
