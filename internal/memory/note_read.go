package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/base/look"
	"aforesaid/internal/memory/policy"
	"aforesaid/internal/project/registry"
	"aforesaid/internal/store"
	"aforesaid/internal/text/plain"
	"aforesaid/internal/text/redact"
	"aforesaid/internal/vault"
)

// changeNotes is Change for work that must not fall back on the default redaction.
func (w *Writer) changeNotes(ctx context.Context, work func(Change) error) error {
	return w.Change(ctx, func(c Change) error {
		if c.Settings.PrivacyUnknown {
			return policy.ErrPrivacyUnknown
		}
		return work(c)
	})
}

// fileError is a problem with one file, whose note stays as it was.
type fileError struct{ error }

func (e fileError) Unwrap() error { return e.error }

var errForgottenID = errors.New("its id is that of a forgotten note; delete the file, or its id line to keep it")

// ReadNotes brings the database in step with files of the vault that have changed
// or seem to be gone. It returns those that it cannot use, with the reason.
func (w *Writer) ReadNotes(ctx context.Context, changed, gone []string) (problems map[string]error, err error) {
	const perStep = 100
	// Of two files with one id, the one that is named after it is the original.
	copied := func(file string) bool { return !vault.IsID(vault.Name(file)) }
	slices.SortFunc(changed, func(a, b string) int {
		if copied(a) == copied(b) {
			return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
		} else if copied(a) {
			return 1
		}
		return -1
	})
	problems = map[string]error{}
	// What is gone comes last, since it may only have been renamed.
	for at, files := range [][]string{changed, gone} {
		for some := range slices.Chunk(files, perStep) {
			err := w.changeNotes(ctx, func(c Change) error {
				for _, file := range some {
					if err := c.readNote(file, at == 0); errors.As(err, new(fileError)) {
						problems[file] = err
					} else if err != nil {
						return err
					}
				}
				return nil
			})
			if err != nil {
				return nil, err
			}
		}
	}
	return problems, nil
}

// readNote makes the database say what file does. Without mayBeNew, it only revises a note that is stored.
func (c Change) readNote(file string, mayBeNew bool) error {
	old, err := c.Tx.NoteAt(file)
	if err != nil || old.Memory == 0 && !mayBeNew {
		return err
	}
	if toDelete, err := c.Tx.AwaitsDeletion(file); toDelete || err != nil {
		return err
	}
	raw, written, err := c.vault.Read(file)
	if err != nil && !errors.Is(err, vault.ErrGone) {
		return fileError{err}
	}
	hash := store.ID(string(raw))
	if hash == old.Hash {
		if here, err := c.Tx.MemoriesFrom(c.vault.Path(file)); len(here) > 0 || err != nil { // else the home has moved
			return err
		}
	}
	note, err := vault.Parse(raw)
	if err != nil {
		return fileError{err}
	}
	var id string
	note.Text = cmp.Or(note.Text, note.Statement())
	if note.Text != "" && !note.Generated {
		if id, err = c.idOf(note, file, hash, old); err != nil {
			return err
		}
	}
	if old.Memory != 0 && old.ID != id {
		if err := cmp.Or(c.Tx.MarkDeletedByHand(old.ID), c.Tx.DeleteMemory(old.Memory)); err != nil {
			return err
		}
	}
	if id == "" {
		return nil
	}
	note.ID, note.Created = id, cmp.Or(note.Created, written)
	return c.storeNote(note, file, hash)
}

// idOf gives a file the id that it states, unless that is another's. Then, or
// if it states none, it keeps the id that it had or gets one from its path.
func (c Change) idOf(note vault.Note, file, hash string, old store.Note) (string, error) {
	if id := statedID(note); id != "" {
		tombstoned, err := c.Tx.HasTombstone(id)
		switch {
		case err != nil || id == old.ID:
			return id, err
		case tombstoned && old.Memory == 0 && id == note.ID:
			return "", fileError{errForgottenID}
		case !tombstoned:
			if free, err := c.isFree(id, file); free || err != nil {
				return id, err
			}
		}
	}
	if old.Memory != 0 {
		return old.ID, nil
	}
	alike, err := c.Tx.NotesHashed(hash)
	if err != nil {
		return "", err
	}
	for _, other := range alike {
		if _, _, err := c.vault.Read(other.File); errors.Is(err, vault.ErrGone) { // this is that file, renamed
			return other.ID, nil
		}
	}
	for id := store.ID(kinds.Note, file); ; id = store.ID(id) {
		tombstoned, tombstoneErr := c.Tx.HasTombstone(id)
		num, err := c.Tx.MemoryNum(id)
		if err = cmp.Or(tombstoneErr, err); !tombstoned && num == 0 || err != nil {
			return id, err
		}
	}
}

// statedID turns an id of the user's own into one of ours.
func statedID(note vault.Note) string {
	if note.ID == "" || vault.IsID(note.ID) {
		return note.ID
	}
	return store.ID(kinds.Note, "id", note.ID)
}

// isFree reports whether id is unused, or has left its file for this one.
func (c Change) isFree(id, file string) (bool, error) {
	holder, err := c.Tx.NoteByID(id)
	if holder.Memory == 0 || err != nil {
		num, numErr := c.Tx.MemoryNum(id)
		return num == 0, cmp.Or(err, numErr)
	}
	raw, _, err := c.vault.Read(holder.File)
	if err != nil {
		return errors.Is(err, vault.ErrGone), nil
	}
	if strings.EqualFold(holder.File, file) { // where case does not count, the old name still opens it
		was, _ := os.Stat(c.vault.Path(holder.File))
		is, _ := os.Stat(c.vault.Path(file))
		return os.SameFile(was, is), nil
	}
	there, err := vault.Parse(raw)
	return err == nil && there.ID != "" && statedID(there) != id, nil
}

func (c Change) storeNote(note vault.Note, file, hash string) error {
	safe := func(text string) string { return c.Redactor.Prompt(text).String() }
	name := vault.Name(file)
	if !vault.IsID(name) {
		note.Labels = append(note.Labels, name)
	}
	m := store.Memory{ID: note.ID, Kind: kinds.Note, Time: note.Created, Dir: note.Dir, Path: c.vault.Path(file), Note: &store.Note{
		File: file, Hash: hash, Name: strings.ToLower(name), Folder: vault.ProjectOf(file), Agent: note.Agent, SessionID: note.Session,
		Kind: note.Kind, Labels: safe(strings.Join(note.Labels, "\n")), Supersedes: safe(note.Supersedes),
		Subject: safe(note.Subject), Relation: safe(note.Relation), Object: safe(note.Object), Teammate: plain.CutLine(note.Teammate, 60),
	}}
	if note.Supersedes != "" && vault.IsID(note.FirstVersion) {
		m.Note.FirstVersion = note.FirstVersion
	}
	if m.Time.After(time.Now().Add(24 * time.Hour)) { // it would lead every digest
		m.Time = time.Now()
	}
	session, err := c.Tx.Session(note.Agent, note.Session)
	if note.Teammate == "" || session.Teammate != "" { // a teammate's note never sums up the person's session
		m.Session = session.Num
	}
	if err == nil {
		m.Project, err = c.projectOf(note, m.Note.Folder)
	}
	if err != nil {
		return err
	}
	texts := []redact.Text{c.Redactor.Prompt(note.Text)}
	if texts[0].Len() > vault.MaxText {
		return fileError{fmt.Errorf("its text is over the %d MB limit for a note", vault.MaxText>>20)}
	}
	unsaid := func(part string) bool { return !strings.Contains(strings.ToLower(note.Text), strings.ToLower(part)) }
	if slices.ContainsFunc([]string{note.Subject, note.Relation, note.Object}, unsaid) {
		texts = append(texts, c.Redactor.Prompt(note.Statement()))
	}
	return c.Tx.PutNote(m, texts...)
}

// projectOf goes by the folder. One that names no project is that of a project
// since merged, or of one that a new database has not met yet.
func (c Change) projectOf(note vault.Note, folder string) (int64, error) {
	if found, err := c.Tx.ProjectByID(cmp.Or(folder, note.ProjectID)); found.Num != 0 || err != nil {
		return found.Num, err
	}
	if folder != "" {
		if num, err := c.Tx.ProjectOfFolder(folder); num != 0 || err != nil {
			return num, err
		}
	}
	if filepath.IsAbs(note.Dir) && (folder == "" || folder == note.ProjectID) {
		at, err := c.Site(c.Tx.View, note.Dir)
		if errors.As(err, new(*look.Stall)) {
			return 0, fileError{err}
		} else if err != nil && !policy.IsHeld(err) {
			return 0, err
		}
		return at.EnsureProject(c.Tx)
	}
	named, err := registry.Named(c.Tx.View, note.Project)
	if errors.Is(err, registry.ErrNoProject) {
		err = nil
	}
	return named.Num, err
}
