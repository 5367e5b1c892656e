package memory

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/store"
	"aforesaid/internal/vault"
)

// Remember writes a note for the project of note.Dir, or with no Dir for that
// of the note which it supersedes, or else for none. It returns the id and the path.
func (m *Writer) Remember(ctx context.Context, note vault.Note) (id, path string, err error) {
	note.ID, note.Created = store.ID(kinds.Note, rand.Text()), time.Now()
	var file string
	err = m.changeNotes(ctx, func(b notebook) error {
		num, err := b.tx.MemoryNum(note.Supersedes)
		if err != nil {
			return err
		}
		old, err := b.tx.Memory(num, store.WithoutOutput)
		if err != nil {
			return err
		}
		if old.Note != nil {
			note.Kind = cmp.Or(note.Kind, old.Note.Kind)
		}
		project, err := b.admit(&note, old)
		if err == nil {
			file, err = b.create(note, project)
		}
		return err
	})
	if err != nil && file != "" { // a caller who is told of a failure will write it again
		_ = m.change(context.WithoutCancel(ctx), func(*store.Tx) error { return m.vault.Remove(file) })
	}
	return note.ID, m.vault.Path(file), err
}

// admit returns the project of a new note, if capture is on there.
func (b notebook) admit(note *vault.Note, superseded store.Memory) (project int64, err error) {
	inherits := note.Dir == ""
	if inherits {
		p, err := b.tx.Project(superseded.Project)
		if note.Dir = p.Root; err != nil {
			return 0, err
		}
	}
	standing := Standing{Capture: CaptureOn}
	if note.Dir != "" {
		standing, err = b.standing(b.tx.View, note.Dir, "")
	} else if slices.ContainsFunc(b.pauses, func(p store.Pause) bool { return p.Until == 0 && p.Covers(0, "") }) {
		standing = Standing{Capture: CapturePaused, Reason: "`aforesaid resume` ends the pause"}
	}
	switch {
	case err != nil:
		return 0, err
	case standing.Capture != CaptureOn:
		return 0, fmt.Errorf("%w here (%s), so the note was not written: %s", ErrNotCaptured, standing.Capture, standing.Reason)
	case inherits:
		return superseded.Project, nil
	}
	return b.sites[note.Dir].ensureProject(b.tx)
}

// create writes a new note's file. It returns the file's name once that may exist.
func (b notebook) create(note vault.Note, project int64) (file string, err error) {
	p, err := b.tx.Project(project)
	if err != nil {
		return "", err
	}
	file = vault.NewFile(p.Workspace, p.ID, note.ID)
	return file, b.write(note, p, file)
}

// write puts the file in place, and then reads it as it would any other.
func (b notebook) write(note vault.Note, p store.Project, file string) error {
	for _, text := range []*string{&note.Text, &note.Subject, &note.Relation, &note.Object} {
		*text = b.policy.Prompt(*text).String()
	}
	for i, label := range note.Labels {
		note.Labels[i] = b.policy.Prompt(label).String()
	}
	note.Kind, note.Project, note.ProjectID = cmp.Or(note.Kind, vault.Fact), p.Name, p.ID
	if p.Num != 0 {
		note.Links = append(note.Links, vault.Name(vault.IndexPage)+"#^"+p.ID+"|project")
	}
	if note.Session != "" {
		note.Links = append(note.Links, store.ID("session", note.Agent, note.Session)+"|session")
	}
	old, err := b.tx.NoteByID(note.Supersedes)
	if err != nil {
		return err
	}
	if old.Memory != 0 {
		note.Links = append(note.Links, vault.Name(old.File)+"|supersedes")
	}
	raw, err := note.Render()
	if err == nil {
		err = b.vault.Write(file, raw)
	}
	if err != nil {
		return fmt.Errorf("the vault cannot be written: %w", err)
	}
	return b.read(file, true)
}

// FileSummaries turns the agents' answers to save requests into diary notes.
// The vault must have been read first, so that no note is written over.
func (m *Writer) FileSummaries(ctx context.Context) error {
	const perStep = 10
	due := func(v store.View) ([]int64, error) { return v.ExchangesToFile(perStep) }
	for {
		if nums, err := store.Read(ctx, m.db, due); len(nums) == 0 || err != nil {
			return err
		}
		err := m.changeNotes(ctx, func(b notebook) error {
			nums, err := due(b.tx.View)
			for i := 0; err == nil && i < len(nums); i++ {
				var kept bool
				if kept, err = b.file(nums[i]); err == nil {
					err = b.tx.MarkFiled(nums[i], kept)
				}
			}
			return err
		})
		if err != nil {
			return err
		}
	}
}

// file makes one note of an exchange's summaries, and reports whether it stands for them.
func (b notebook) file(num int64) (kept bool, err error) {
	exchange, exchangeErr := b.tx.Memory(num, store.WithoutOutput)
	replies, err := b.tx.RepliesAt(num)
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
		note.Text = b.policy.Text(note.Text).Head(vault.MaxNote / 2).String()
	}
	filing := store.Filing{Note: note.ID, Exchange: num, TextHash: store.ID(note.Text)}
	before, beforeErr := b.tx.Filing(note.ID)
	buried, buriedErr := b.tx.HasTombstone(note.ID)
	elsewhere, elsewhereErr := b.tx.FiledForAnother(exchange, filing.TextHash)
	project, projectErr := b.tx.Project(exchange.Project)
	stored, err := b.tx.NoteByID(note.ID)
	if err = cmp.Or(beforeErr, buriedErr, elsewhereErr, projectErr, err); buried || note.Text == "" || err != nil {
		return false, err
	}
	file := cmp.Or(stored.File, vault.NewFile(project.Workspace, project.ID, note.ID))
	raw, _, readErr := b.vault.Read(file)
	absent := errors.Is(readErr, vault.ErrGone)
	switch {
	case absent && (before.Note != "" || elsewhere): // deleted by hand, or a copy
		return false, nil
	case absent, store.ID(string(raw)) == before.FileHash && filing.TextHash != before.TextHash:
		if err := b.write(note, project, file); err != nil {
			return false, err
		}
		stored, err = b.tx.NoteByID(note.ID)
		filing.FileHash = stored.Hash
	case before.Note != "":
		filing.FileHash = before.FileHash
	case readErr != nil && stored.Memory == 0:
		return false, fmt.Errorf("the vault cannot be written: %w", readErr)
	}
	return true, cmp.Or(err, b.tx.PutFiling(filing))
}

// ScrubNotes deletes the files of forgotten notes.
func (m *Writer) ScrubNotes(ctx context.Context) error {
	return m.change(ctx, func(tx *store.Tx) error {
		files, err := tx.FilesToDelete()
		for _, file := range files {
			err = errors.Join(err, m.vault.Remove(file))
		}
		return cmp.Or(err, tx.ClearFilesToDelete())
	})
}

// doomFolder marks the files in a purged project's folder that never became notes.
func (m *Writer) doomFolder(tx *store.Tx, project store.Project) error {
	files, err := m.vault.FilesOf(project.ID)
	for i := 0; err == nil && i < len(files); i++ {
		err = tx.MarkFileForDeletion(files[i])
	}
	return err
}
