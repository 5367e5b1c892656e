package memory

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/memory/tombstone"
	"aforesaid/internal/project/registry"
	"aforesaid/internal/store"
	"aforesaid/internal/text/clienttext"
	"aforesaid/transcript"
)

// Correct applies what today's readers know to memories that earlier ones stored,
// as far as the stored text allows. The transcripts may be long gone. It works in
// small steps, and returns when none is left.
func (w *Writer) Correct(ctx context.Context) error {
	const perStep = 100
	due := func(v store.View) ([]int64, error) { return v.Uncorrected(perStep) }
	for {
		if nums, err := store.Read(ctx, w.db, due); len(nums) == 0 || err != nil {
			return err
		}
		err := w.Change(ctx, func(c Change) error {
			nums, err := due(c.Tx.View)
			for _, num := range nums {
				if err := cmp.Or(c.correct(num), c.Tx.MarkCorrected(num, true)); err != nil {
					return err
				}
			}
			return err
		})
		if err != nil {
			return err
		}
	}
}

func (c Change) correct(num int64) error {
	m, err := c.Tx.Memory(num, store.WithoutOutput)
	if m.Num == 0 || err != nil {
		return err
	}
	prompt := m.Prompt()
	if clienttext.IsObserverDir(m.Dir) || strings.HasPrefix(prompt, "<") && strings.HasSuffix(prompt, ">") && clienttext.IsObservation(prompt) {
		all, err := c.Tx.MemoriesOfSession(m.Session)
		return cmp.Or(err, c.Delete(all))
	}
	if err := c.correctProject(m); err != nil {
		return err
	}
	entries, err := c.Tx.KeyedEntries(num)
	for i, entry := range entries {
		switch {
		case entry.Role == store.RoleReply && entry.Text == clienttext.ImportMarker:
			return cmp.Or(c.Tx.DeleteEntry(entry), c.correctImport(m))
		case entry.Time != 0: // its transcript has been read again, which tells more
		case entry.Role == store.RoleTool:
			err = c.correctCall(entry, entries[i+1:])
		case entry.Role == store.RoleReply:
			err = c.correctReply(m, entry)
		case entry.Role == store.RolePrompt && !entry.IsRemark():
			err = c.correctPrompt(entry)
		}
		if err != nil {
			return err
		}
	}
	return err
}

// correctProject gives a session back what its agent did in a nested repository.
func (c Change) correctProject(m store.Memory) error {
	session, err := c.Tx.Session(m.Agent, m.SessionID)
	if err != nil || session.Num == 0 || session.Project == m.Project {
		return err
	}
	project, err := registry.Of(c.Tx.View, m.Dir, session)
	if err != nil || project != session.Project {
		return err
	}
	return c.Tx.SetProject(m.Num, project)
}

func (c Change) correctPrompt(prompt store.KeyedEntry) error {
	if clienttext.IsNotice(prompt.Text) {
		return cmp.Or(c.Tx.MarkNotTyped(prompt.Memory), c.Tx.DeleteEntry(prompt))
	}
	text, isPlan := clienttext.Unwrap(prompt.Text)
	if text == prompt.Text {
		return nil
	}
	return c.putPrompt(prompt.Slot, text, isPlan)
}

func (c Change) correctReply(m store.Memory, reply store.KeyedEntry) error {
	if m.Kind == kinds.Observation && clienttext.IsVerdict(reply.Text) {
		return c.Delete([]int64{m.Num})
	}
	if prose := clienttext.ReviewInProse(reply.Text); prose != reply.Text {
		return c.Tx.PutText(reply.Slot, store.RoleReply, c.Redactor.Text(prose))
	}
	return nil
}

func (c Change) correctCall(call store.KeyedEntry, later []store.KeyedEntry) error {
	result := transcript.Entry{Text: call.Text, Failed: call.Outcome == store.OutcomeFailed}
	if call.Action == store.ActionRun {
		if err := c.putCall(call.Slot, call.Tool, call.Action, call.Input, withShellFiles(call.Files(), call.Input)); err != nil {
			return err
		}
		// Codex's polls were stored as calls of their own, with no sign of whether the command had ended.
		for _, poll := range later {
			if poll.Tool != "write_stdin" || result.Failed {
				break
			}
			result.Failed = poll.Outcome == store.OutcomeFailed
			result.Unfinished = !result.Failed
			result.Text += poll.Text
		}
	}
	if call.Outcome != store.OutcomeOK && call.Outcome != store.OutcomeFailed {
		return nil
	}
	return c.putResult(call, result)
}

// correctImport marks the exchanges of a session as imported, up to its last one,
// or deletes them if the original is stored or was forgotten.
func (c Change) correctImport(last store.Memory) error {
	nums, err := c.Tx.MemoriesOfSession(last.Session)
	if err != nil {
		return err
	}
	imported, err := c.Tx.Memories(slices.DeleteFunc(nums, func(num int64) bool { return num > last.Num }), store.WithoutOutput)
	if len(imported) == 0 || err != nil {
		return err
	}
	forgotten := false
	for _, m := range imported {
		found, foundErr := c.Tx.HasTombstone(tombstone.Prompt(m.Prompt())...)
		forgotten = forgotten || found
		err = cmp.Or(err, foundErr, c.Tx.SetSender(m.Num, store.SenderImport))
	}
	opening, _ := clienttext.Unwrap(imported[0].Prompt())
	known, knownErr := c.Tx.HasPrompt(last.Project, last.Session, opening)
	if err := cmp.Or(err, knownErr, c.Tx.SetOrigin(imported[0].Num, importOrigin(opening))); err != nil || !known && !forgotten {
		return err
	}
	return c.dropImportsOf(last.Project, opening)
}
