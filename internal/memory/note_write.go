package memory

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/memory/policy"
	"aforesaid/internal/store"
	"aforesaid/internal/vault"
)

// Remember writes a note for the project of note.Dir. With no Dir, it is for none if global is set,
// and otherwise for that of the note which it supersedes, if any. A revision follows the current
// version, whichever one it names. Remember returns the note as written, and its path.
func (w *Writer) Remember(ctx context.Context, note vault.Note, global bool) (written vault.Note, path string, err error) {
	given := note
	given.ID = store.ID(kinds.Note, rand.Text())
	var file string
	err = w.changeNotes(ctx, func(c Change) error {
		note = given // the change may run again
		note.Created = time.Now()
		old, err := c.Tx.CurrentVersion(note.Supersedes)
		if err != nil {
			return err
		}
		if old.Note != nil {
			// A rule must be asked for by name, since an agent may be the one who revises it.
			note.Kind = cmp.Or(note.Kind, vault.Proposed(old.Note.Kind))
			note.Supersedes, note.FirstVersion = old.ID, cmp.Or(old.Note.FirstVersion, old.ID)
			// Times order the versions when one between them is gone.
			note.Created = time.UnixMilli(max(note.Created.UnixMilli(), old.Time.UnixMilli()+1))
		} else if note.Supersedes != "" {
			return fmt.Errorf("%w with the id %q", ErrUnknown, note.Supersedes)
		}
		if global {
			old.Project = 0
		}
		project, err := c.admitNote(&note, old)
		if err == nil {
			file, err = c.createNote(note, project)
		}
		return err
	})
	if err != nil && file != "" { // a caller who is told of a failure will write it again
		_ = w.Change(context.WithoutCancel(ctx), func(Change) error { return w.vault.Remove(file) })
	}
	return note, w.vault.Path(file), err
}

// admitNote returns the project of a new note, if capture is on there.
func (c Change) admitNote(note *vault.Note, superseded store.Memory) (project int64, err error) {
	inherits := note.Dir == ""
	if inherits {
		p, err := c.Tx.Project(superseded.Project)
		if err != nil {
			return 0, err
		}
		note.Dir = p.Root
	}
	if note.Dir == "" {
		if c.IsPaused(0, "") {
			return 0, notCaptured(policy.Paused, policy.HowToResume)
		}
		return superseded.Project, nil
	}
	site, err := c.capturedSite(note.Dir)
	if err != nil || inherits {
		return superseded.Project, err
	}
	return site.EnsureProject(c.Tx)
}

// createNote writes a new note's file. It returns the file's name once that may exist.
func (c Change) createNote(note vault.Note, project int64) (file string, err error) {
	p, err := c.Tx.Project(project)
	if err != nil {
		return "", err
	}
	file = vault.NewFile(p.Workspace, p.ID, note.ID)
	return file, c.writeNote(note, p, file)
}

// writeNote puts the file in place, and then reads it as it would any other.
func (c Change) writeNote(note vault.Note, p store.Project, file string) error {
	if err := c.Tx.Looks.Err(); err != nil { // a file cannot be rolled back
		return err
	}
	for _, text := range []*string{&note.Text, &note.Subject, &note.Relation, &note.Object} {
		*text = c.Redactor.Prompt(*text).String()
	}
	for i, label := range note.Labels {
		note.Labels[i] = c.Redactor.Prompt(label).String()
	}
	note.Kind, note.Project, note.ProjectID = cmp.Or(note.Kind, vault.Fact), p.Name, p.ID
	if p.Num != 0 {
		note.Links = append(note.Links, vault.Name(vault.IndexPage)+"#^"+p.ID+"|project")
	}
	if note.Session != "" {
		note.Links = append(note.Links, store.ID("session", note.Agent, note.Session)+"|session")
	}
	old, err := c.Tx.NoteByID(note.Supersedes)
	if err != nil {
		return err
	}
	if old.Memory != 0 {
		note.Links = append(note.Links, vault.Name(old.File)+"|supersedes")
	}
	raw, err := note.Render()
	if err == nil {
		err = c.vault.Write(file, raw)
	}
	if err != nil {
		return fmt.Errorf("the vault cannot be written: %w", err)
	}
	return c.readNote(file, true)
}

// FileSummaries turns the agents' answers to save requests into diary notes.
// The vault must have been read first, so that no note is written over.
func (w *Writer) FileSummaries(ctx context.Context) error {
	const perStep = 10
	due := func(v store.View) ([]int64, error) { return v.ExchangesToFile(perStep) }
	for {
		if nums, err := store.Read(ctx, w.db, due); len(nums) == 0 || err != nil {
			return err
		}
		err := w.changeNotes(ctx, func(c Change) error {
			nums, err := due(c.Tx.View)
			for _, num := range nums {
				kept, err := c.fileSummary(num)
				if err := cmp.Or(err, c.Tx.MarkFiled(num, kept)); err != nil {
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

// fileSummary makes one note of an exchange's summaries, and reports whether it stands for them.
func (c Change) fileSummary(num int64) (kept bool, err error) {
	exchange, exchangeErr := c.Tx.Memory(num, store.WithoutOutput)
	replies, err := c.Tx.RepliesAt(num)
	if err = cmp.Or(exchangeErr, err); exchange.Num == 0 || exchange.Duplicate || len(replies) == 0 || err != nil {
		return false, err
	}
	var texts []string
	for _, reply := range replies {
		texts = append(texts, strings.TrimSpace(reply.Text))
	}
	note := vault.Note{
		ID: store.SummaryNoteID(exchange), Kind: vault.Diary, Created: replies[0].Time, Dir: exchange.Dir,
		Agent: exchange.Agent, Session: exchange.SessionID, Text: strings.Join(texts, "\n\n"),
	}
	if note.Created.Before(exchange.Time) { // some formats give a reply no time
		note.Created = exchange.Time
	}
	if len(note.Text) > vault.MaxNote/2 {
		note.Text = c.Redactor.Text(note.Text).Head(vault.MaxNote / 2).String()
	}
	filing := store.Filing{Note: note.ID, Exchange: num, TextHash: store.ID(note.Text)}
	before, beforeErr := c.Tx.Filing(note.ID)
	tombstoned, tombstoneErr := c.Tx.HasTombstone(note.ID)
	elsewhere, elsewhereErr := c.Tx.FiledForAnother(exchange, filing.TextHash)
	project, projectErr := c.Tx.Project(exchange.Project)
	stored, err := c.Tx.NoteByID(note.ID)
	if err = cmp.Or(beforeErr, tombstoneErr, elsewhereErr, projectErr, err); tombstoned || note.Text == "" || err != nil {
		return false, err
	}
	file := cmp.Or(stored.File, vault.NewFile(project.Workspace, project.ID, note.ID))
	raw, _, readErr := c.vault.Read(file)
	absent := errors.Is(readErr, vault.ErrGone)
	switch {
	case absent && (before.Note != "" || elsewhere): // deleted by hand, or a copy
		return false, nil
	case absent, store.ID(string(raw)) == before.FileHash && filing.TextHash != before.TextHash:
		if err := c.writeNote(note, project, file); err != nil {
			return false, err
		}
		stored, err = c.Tx.NoteByID(note.ID)
		filing.FileHash = stored.Hash
	case before.Note != "":
		filing.FileHash = before.FileHash
	case readErr != nil && stored.Memory == 0:
		return false, fmt.Errorf("the vault cannot be written: %w", readErr)
	}
	return true, cmp.Or(err, c.Tx.PutFiling(filing))
}

// ScrubNotes deletes the files of forgotten notes.
func (w *Writer) ScrubNotes(ctx context.Context) error {
	return w.Change(ctx, func(c Change) error {
		files, err := c.Tx.FilesToDelete()
		for _, file := range files {
			err = errors.Join(err, w.vault.Remove(file))
		}
		return cmp.Or(err, c.Tx.ClearFilesToDelete())
	})
}

// markFolderForDeletion marks the files in a purged project's folder that never became notes.
func (c Change) markFolderForDeletion(project store.Project) error {
	files, err := c.vault.FilesOf(project.ID)
	for _, file := range files {
		err = cmp.Or(err, c.Tx.MarkFileForDeletion(file))
	}
	return err
}
