package memory

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/project/registry"
	"aforesaid/internal/store"
	"aforesaid/internal/text/redact"
	"aforesaid/internal/vault"
)

// UseVault says where the notes are. It must be called before any other method.
func (m *Writer) UseVault(dir vault.Dir) { m.vault = dir }

// notebook is one step's work on notes, under the gate.
type notebook struct {
	*rules
	tx *store.Tx
}

func (m *Writer) changeNotes(ctx context.Context, work func(notebook) error) error {
	return m.change(ctx, func(tx *store.Tx) error {
		r, err := m.rules(tx.View)
		if err != nil {
			return err
		}
		if r.settings.PrivacyUnknown {
			return ErrPrivacyUnknown
		}
		return work(notebook{r, tx})
	})
}

// fileError is trouble with one file, whose note stays as it was.
type fileError struct{ error }

var errForgottenID = errors.New("its id is that of a forgotten note; delete the file, or its id line to keep it")

// ReadNotes brings the record in step with files of the vault that have changed
// or seem to be gone. It returns those that it cannot use, with the reason.
func (m *Writer) ReadNotes(ctx context.Context, changed, gone []string) (troubles map[string]error, err error) {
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
	troubles = map[string]error{}
	// What is gone comes last, since it may only have been renamed.
	for at, files := range [][]string{changed, gone} {
		for some := range slices.Chunk(files, perStep) {
			err := m.changeNotes(ctx, func(b notebook) error {
				for _, file := range some {
					if err := b.read(file, at == 0); errors.As(err, new(fileError)) {
						troubles[file] = err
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
	return troubles, nil
}

// read makes the record say what file does. Without mayBeNew, it only revises a note that is stored.
func (b notebook) read(file string, mayBeNew bool) error {
	old, err := b.tx.NoteAt(file)
	if err != nil || old.Memory == 0 && !mayBeNew {
		return err
	}
	if doomed, err := b.tx.AwaitsDeletion(file); doomed || err != nil {
		return err
	}
	raw, written, err := b.vault.Read(file)
	if err != nil && !errors.Is(err, vault.ErrGone) {
		return fileError{err}
	}
	hash := store.ID(string(raw))
	if hash == old.Hash {
		if here, err := b.tx.MemoriesFrom(b.vault.Path(file)); len(here) > 0 || err != nil { // else the home has moved
			return err
		}
	}
	note, err := vault.Parse(raw)
	if err != nil {
		return fileError{err}
	}
	var id string
	if note.Text = cmp.Or(note.Text, note.Statement()); note.Text != "" && !note.Generated {
		if id, err = b.idOf(note, file, hash, old); err != nil {
			return err
		}
	}
	if old.Memory != 0 && old.ID != id {
		if err := b.tx.DeleteMemory(old.Memory); err != nil {
			return err
		}
	}
	if id == "" {
		return nil
	}
	note.ID, note.Created = id, cmp.Or(note.Created, written)
	return b.store(note, file, hash)
}

// idOf gives a file the id that it states, unless that is another's. Then, or
// if it states none, it keeps the id that it had or gets one from its path.
func (b notebook) idOf(note vault.Note, file, hash string, old store.Note) (string, error) {
	if id := statedID(note); id != "" {
		buried, err := b.tx.HasTombstone(id)
		switch {
		case err != nil || id == old.ID:
			return id, err
		case buried && old.Memory == 0 && id == note.ID:
			return "", fileError{errForgottenID}
		case !buried:
			if free, err := b.isFree(id, file); free || err != nil {
				return id, err
			}
		}
	}
	if old.Memory != 0 {
		return old.ID, nil
	}
	alike, err := b.tx.NotesHashed(hash)
	if err != nil {
		return "", err
	}
	for _, other := range alike {
		if _, _, err := b.vault.Read(other.File); errors.Is(err, vault.ErrGone) { // this is that file, renamed
			return other.ID, nil
		}
	}
	for id := store.ID(kinds.Note, file); ; id = store.ID(id) {
		buried, buriedErr := b.tx.HasTombstone(id)
		num, err := b.tx.MemoryNum(id)
		if err = cmp.Or(buriedErr, err); !buried && num == 0 || err != nil {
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
func (b notebook) isFree(id, file string) (bool, error) {
	holder, err := b.tx.NoteByID(id)
	if holder.Memory == 0 || err != nil {
		num, numErr := b.tx.MemoryNum(id)
		return num == 0, cmp.Or(err, numErr)
	}
	raw, _, err := b.vault.Read(holder.File)
	if err != nil {
		return errors.Is(err, vault.ErrGone), nil
	}
	if strings.EqualFold(holder.File, file) { // where case does not count, the old name still opens it
		was, _ := os.Stat(b.vault.Path(holder.File))
		is, _ := os.Stat(b.vault.Path(file))
		return os.SameFile(was, is), nil
	}
	there, err := vault.Parse(raw)
	return err == nil && there.ID != "" && statedID(there) != id, nil
}

func (b notebook) store(note vault.Note, file, hash string) error {
	safe := func(text string) string { return b.policy.Prompt(text).String() }
	name := vault.Name(file)
	if !vault.IsID(name) {
		note.Labels = append(note.Labels, name)
	}
	m := store.Memory{ID: note.ID, Kind: kinds.Note, Time: note.Created, Dir: note.Dir, Path: b.vault.Path(file), Note: &store.Note{
		File: file, Hash: hash, Name: strings.ToLower(name), Folder: vault.ProjectOf(file), Agent: note.Agent, SessionID: note.Session,
		Kind: note.Kind, Labels: safe(strings.Join(note.Labels, "\n")), Supersedes: safe(note.Supersedes),
		Subject: safe(note.Subject), Relation: safe(note.Relation), Object: safe(note.Object),
	}}
	if m.Time.After(time.Now().Add(24 * time.Hour)) { // it would lead every digest
		m.Time = time.Now()
	}
	session, err := b.tx.Session(note.Agent, note.Session)
	if m.Session = session.Num; err == nil {
		m.Project, err = b.projectOf(note, m.Note.Folder)
	}
	if err != nil {
		return err
	}
	texts := []redact.Text{b.policy.Prompt(note.Text)}
	unsaid := func(part string) bool { return !strings.Contains(strings.ToLower(note.Text), strings.ToLower(part)) }
	if slices.ContainsFunc([]string{note.Subject, note.Relation, note.Object}, unsaid) {
		texts = append(texts, b.policy.Prompt(note.Statement()))
	}
	return b.tx.PutNote(m, texts...)
}

// projectOf goes by the folder. One that names no project is that of a project
// since merged, or of one that a new database has not met yet.
func (b notebook) projectOf(note vault.Note, folder string) (int64, error) {
	if found, err := b.tx.ProjectByID(cmp.Or(folder, note.ProjectID)); found.Num != 0 || err != nil {
		return found.Num, err
	}
	if folder != "" {
		if num, err := b.tx.ProjectOfFolder(folder); num != 0 || err != nil {
			return num, err
		}
	}
	if filepath.IsAbs(note.Dir) && (folder == "" || folder == note.ProjectID) {
		at, err := b.site(b.tx.View, note.Dir)
		if err != nil && !Held(err) {
			return 0, err
		}
		return at.ensureProject(b.tx)
	}
	named, err := registry.Named(b.tx.View, note.Project)
	if errors.Is(err, registry.ErrNoProject) {
		err = nil
	}
	return named.Num, err
}
