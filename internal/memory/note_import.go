package memory

import (
	"errors"
	"slices"
	"time"

	"aforesaid/internal/store"
	"aforesaid/internal/vault"
)

// ImportNote writes the file of a note from elsewhere. A file that is there
// already stays, and is read unless it waits to be fixed.
func (c Change) ImportNote(note vault.Note, p store.Project) error {
	file := vault.NewFile(p.Workspace, p.ID, note.ID)
	if _, _, err := c.vault.Read(file); errors.Is(err, vault.ErrGone) {
		return c.writeNote(note, p, file)
	}
	return c.RereadNote(file)
}

// RereadNote reads a note's file now, unless it waits to be fixed.
func (c Change) RereadNote(file string) error {
	if err := c.readNote(file, true); !errors.As(err, new(fileError)) {
		return err
	}
	return nil
}

// NoteWritten returns when a note's file was last written, or the present time.
func (c Change) NoteWritten(file string) time.Time {
	if _, written, err := c.vault.Read(file); err == nil {
		return written
	}
	return time.Now()
}

// ReplaceNote writes a later version over a stored note's file. It reports false, and
// writes nothing, where the file has something that only the file has.
func (c Change) ReplaceNote(note vault.Note) (replaced bool, err error) {
	stored, err := c.Tx.MemoryByID(note.ID)
	if stored.Note == nil || err != nil {
		return false, err
	}
	file := stored.Note.File
	raw, _, readErr := c.vault.Read(file)
	old, parseErr := vault.Parse(raw)
	if readErr != nil || parseErr != nil || old.Text != "" && old.Text != stored.Entries[0].Text {
		return false, nil //nolint:nilerr // it waits to be fixed, or has a secret
	}
	isOwnLabel := func(label string) bool { return label == vault.Name(file) }
	note.Labels = slices.DeleteFunc(slices.Clone(note.Labels), isOwnLabel)
	sameFront := old.Kind == note.Kind && old.Statement() == note.Statement() && old.Teammate == note.Teammate &&
		slices.Equal(slices.DeleteFunc(old.Labels, isOwnLabel), note.Labels) && (old.Supersedes == note.Supersedes || stored.Note.Supersedes == note.Supersedes)
	switch {
	case sameFront: // which may have properties of the user's own
		if err := c.Tx.Looks.Err(); err != nil { // a file cannot be rolled back
			return false, err
		}
		if err := c.vault.Write(file, vault.WithText(raw, c.Redactor.Prompt(note.Text).String())); err != nil {
			return false, err
		}
		return true, c.RereadNote(file)
	case !vault.IsID(vault.Name(file)):
		return false, nil
	}
	project, err := c.Tx.Project(stored.Project)
	if err != nil {
		return false, err
	}
	note.Dir = stored.Dir
	return true, c.writeNote(note, project, file)
}
