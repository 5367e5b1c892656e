package memory

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/rules"
	"aforesaid/internal/store"
	"aforesaid/internal/vault"
)

// AcceptRule makes a rule of a suggestion, with text as its wording. It returns the rule's id and path.
func (w *Writer) AcceptRule(ctx context.Context, s rules.Suggestion, text string) (id, path string, err error) {
	note := vault.Note{ID: store.ID(kinds.Note, rand.Text()), Created: time.Now(), Dir: s.Project.Root}
	file := vault.NewFile(s.Project.Workspace, s.Project.ID, note.ID)
	err = w.changeNotes(ctx, func(c Change) error {
		if _, err := c.admitNote(&vault.Note{}, store.Memory{Project: s.Project.Num}); err != nil {
			return err
		}
		if s.Reason == rules.Waiting {
			// It keeps its id, so that importing the same archive again adds nothing.
			if note, file, err = c.waitingNote(s.ID); err != nil {
				return err
			}
		} else if err := c.Tx.AddTombstones(store.Withheld, s.Tombstones...); err != nil {
			return err
		}
		note.Kind, note.Text = vault.Rule, text
		return c.writeNote(note, s.Project, file)
	})
	return note.ID, w.vault.Path(file), err
}

// waitingNote reads the file of a stored suggestion.
func (c Change) waitingNote(id string) (note vault.Note, file string, err error) {
	stored, err := c.Tx.NoteByID(id)
	if stored.Kind != vault.Suggestion || err != nil {
		return note, "", cmp.Or(err, fmt.Errorf("%w with the id %q", ErrUnknown, id))
	}
	raw, written, err := c.vault.Read(stored.File)
	if err == nil {
		note, err = vault.Parse(raw)
	}
	if err != nil {
		return note, "", fmt.Errorf("%s: %w", c.vault.Path(stored.File), err)
	}
	note.ID, note.Created = id, cmp.Or(note.Created, written)
	if note.Supersedes != "" { // the rule may have been revised while this waited
		note.Created = time.Now()
	}
	return note, stored.File, nil
}

// DismissRule keeps a suggestion from being made again, and deletes its note if it has one.
func (w *Writer) DismissRule(ctx context.Context, s rules.Suggestion) error {
	return w.changeNotes(ctx, func(c Change) error {
		if err := c.Tx.AddTombstones(store.Withheld, s.Tombstones...); err != nil {
			return err
		}
		stored, err := c.Tx.NoteByID(s.ID)
		if stored.Kind != vault.Suggestion || err != nil {
			return err
		}
		if err := c.vault.Remove(stored.File); err != nil {
			return err
		}
		return c.readNote(stored.File, false)
	})
}
