package store

import (
	"cmp"
	"strings"

	"aforesaid/internal/text/redact"
)

// Note is what a note has besides its text.
type Note struct {
	Memory int64
	ID     string
	// File is its path within the vault, with slashes, and Hash is of that file's content.
	File, Hash string
	// Name is what a link calls it, and Folder the project id in its path.
	Name, Folder     string
	Agent, SessionID string
	Kind             string
	// Labels are its title, aliases and tags, one a line.
	Labels                    string
	Subject, Relation, Object string
	Supersedes                string
	// FirstVersion is the id of the note with which its chain of versions began.
	FirstVersion string
	Teammate     string

	// SupersededBy is filled by View.Memory only, which also puts the id of the version before in Supersedes.
	SupersededBy string
}

const noteColumns = "memory, id, file, hash, name, folder, agent, session_id, kind, labels, subject, relation, object, supersedes, first_version, teammate"

func (n *Note) fields() []any {
	return []any{&n.Memory, &n.ID, &n.File, &n.Hash, &n.Name, &n.Folder, &n.Agent, &n.SessionID, &n.Kind, &n.Labels,
		&n.Subject, &n.Relation, &n.Object, &n.Supersedes, &n.FirstVersion, &n.Teammate}
}

func (v View) noteOf(memory int64) (*Note, error) {
	var retires string
	n, err := first(v.conn, func(n *Note) []any { return append(n.fields(), &retires, &n.SupersededBy) }, "SELECT "+noteColumns+`,
		coalesce((SELECT old_id FROM retirements WHERE new = ?1), ''), coalesce((SELECT new_id FROM retirements WHERE old = ?1), '')
		FROM notes WHERE memory = ?1`, memory)
	n.Supersedes = retires
	return &n, err
}

// NoteAt returns the note that was read from a file, or the zero Note.
func (v View) NoteAt(file string) (Note, error) {
	return first(v.conn, (*Note).fields, "SELECT "+noteColumns+" FROM notes WHERE file = ?", file)
}

// NoteByID returns the note with that id, or the zero Note.
func (v View) NoteByID(id string) (Note, error) {
	return first(v.conn, (*Note).fields, "SELECT "+noteColumns+" FROM notes WHERE id = ?", id)
}

// NotesHashed lists the notes whose files had that content.
func (v View) NotesHashed(hash string) ([]Note, error) {
	return list(v.conn, (*Note).fields, "SELECT "+noteColumns+" FROM notes WHERE hash = ?", hash)
}

// Notes lists every note, oldest first.
func (v View) Notes() ([]int64, error) {
	return list(v.conn, column[int64], "SELECT memory FROM notes ORDER BY memory")
}

// NoteFiles lists the file of every note.
func (v View) NoteFiles() ([]string, error) {
	return list(v.conn, column[string], "SELECT file FROM notes")
}

// ProjectOfFolder returns the project of the notes in a folder, or zero.
func (v View) ProjectOfFolder(folder string) (int64, error) {
	return first(v.conn, column[int64], "SELECT m.project FROM notes n CROSS JOIN memories m ON m.num = n.memory WHERE n.folder = ? AND m.project <> 0 LIMIT 1", folder)
}

// CountCommonNotes counts the notes that belong to no project.
func (v View) CountCommonNotes() (int, error) {
	return first(v.conn, column[int], "SELECT count(*) FROM memories WHERE project = 0 AND kind = 'note'")
}

// Superseded returns the notes that another has retired.
func (v View) Superseded() (map[int64]bool, error) { return v.noteSet("SELECT old FROM retirements") }

// NeverRecalled returns the notes that no prompt is given: retired ones, rules and suggestions.
func (v View) NeverRecalled() (map[int64]bool, error) {
	return v.noteSet("SELECT old FROM retirements UNION ALL " + ruleNotes)
}

func (v View) noteSet(query string) (map[int64]bool, error) {
	nums, err := list(v.conn, column[int64], query)
	set := make(map[int64]bool, len(nums))
	for _, num := range nums {
		set[num] = true
	}
	return set, err
}

// NotesAbout returns the notes whose subject or object is entity, whatever its
// case and spacing, and with or without the brackets of a link.
func (v View) NotesAbout(entity string) (map[int64]bool, error) {
	bare := func(name string) string { return strings.Join(strings.Fields(strings.Trim(name, "[] ")), " ") }
	facts, err := list(v.conn, func(n *Note) []any { return []any{&n.Memory, &n.Subject, &n.Object} },
		"SELECT memory, subject, object FROM notes WHERE subject <> '' OR object <> ''")
	about, entity := map[int64]bool{}, bare(entity)
	for _, fact := range facts {
		if entity != "" && (strings.EqualFold(bare(fact.Subject), entity) || strings.EqualFold(bare(fact.Object), entity)) {
			about[fact.Memory] = true
		}
	}
	return about, err
}

// PutNote stores m, whose Note has passed the policy too, with texts as all of its entries.
func (tx *Tx) PutNote(m Memory, texts ...redact.Text) error {
	num, err := tx.PutMemory(m)
	if err != nil {
		return err
	}
	n := m.Note
	if err := tx.run("UPDATE memories SET session = ?, dir = ? WHERE num = ?", m.Session, m.Dir, num); err != nil {
		return err
	}
	// A file that names no first version keeps the one that was worked out for it.
	known, err := first(tx.conn, column[string], "SELECT first_version FROM notes WHERE memory = ? AND supersedes = ?", num, n.Supersedes)
	if err != nil {
		return err
	}
	if err := tx.run("INSERT OR REPLACE INTO notes ("+noteColumns+") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		num, m.ID, n.File, n.Hash, n.Name, n.Folder, n.Agent, n.SessionID, n.Kind, n.Labels, n.Subject, n.Relation, n.Object, n.Supersedes,
		cmp.Or(n.FirstVersion, known), n.Teammate); err != nil {
		return err
	}
	err = tx.run("DELETE FROM entries WHERE memory = ?", num)
	for i, text := range texts {
		err = cmp.Or(err, tx.PutText(Slot{Memory: num, Key: m.ID + strings.Repeat("+", i)}, RoleText, text))
	}
	return err
}

// MarkNoteForDeletion marks a memory's file for deletion, if it is a note.
func (tx *Tx) MarkNoteForDeletion(memory int64) error {
	return tx.run("INSERT OR IGNORE INTO doomed_files SELECT file FROM notes WHERE memory = ?", memory)
}

// MarkFileForDeletion marks a file of the vault for deletion.
func (tx *Tx) MarkFileForDeletion(file string) error {
	return tx.run("INSERT OR IGNORE INTO doomed_files VALUES (?)", file)
}

// FilesToDelete lists the files that are still to be deleted.
func (v View) FilesToDelete() ([]string, error) {
	return list(v.conn, column[string], "SELECT file FROM doomed_files")
}

// AwaitsDeletion reports whether file is one of them.
func (v View) AwaitsDeletion(file string) (bool, error) {
	return first(v.conn, column[bool], "SELECT 1 FROM doomed_files WHERE file = ?", file)
}

// ClearFilesToDelete records that all of them are gone.
func (tx *Tx) ClearFilesToDelete() error {
	return tx.run("DELETE FROM doomed_files")
}

// NoteFile returns the file of a memory that is a note, or "".
func (v View) NoteFile(memory int64) (string, error) {
	return first(v.conn, column[string], "SELECT file FROM notes WHERE memory = ?", memory)
}

// MarkDeletedByHand records that the user took away a note's file or its text.
func (tx *Tx) MarkDeletedByHand(id string) error {
	return tx.run("INSERT OR IGNORE INTO deleted_notes VALUES (?)", id)
}

// WasDeletedByHand reports whether that has ever happened to the note.
func (v View) WasDeletedByHand(id string) (bool, error) {
	return first(v.conn, column[bool], "SELECT 1 FROM deleted_notes WHERE id = ?", id)
}
