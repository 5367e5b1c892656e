package store

import (
	"cmp"
	"strings"
)

// File is how far a transcript has been read.
type File struct {
	Path    string
	Session int64
	Offset  int64
	State   []byte
	// Size, ModTime and Identity are the file's when it was last read to its end. A
	// session in a file that holds many has its revision as its Identity.
	Size         int64
	ModTime      int64
	Identity     int64
	Skipped      int
	Unrecognised bool
	Missing      bool
	Document     bool
	// Readers is the version of the readers that read it.
	Readers int
}

const fileColumns = "path, session, offset, state, size, mtime, identity, skipped, unrecognised, missing, document, readers"

func (f *File) fields() []any {
	return []any{&f.Path, &f.Session, &f.Offset, &f.State, &f.Size, &f.ModTime, &f.Identity, &f.Skipped, &f.Unrecognised, &f.Missing, &f.Document, &f.Readers}
}

// File returns what is known of path, which is zero for a new file.
func (v View) File(path string) (File, error) {
	f, err := first(v.conn, (*File).fields, "SELECT "+fileColumns+" FROM files WHERE path IN (?, ?)", path, Unnamed(path))
	if err != nil || !IsUnnamed(f.Path) {
		return f, err
	}
	return f.withName(path)
}

// Stamp is a file's size, time and identity when it was last read to its end.
type Stamp struct {
	// Path may be Unnamed.
	Path              string
	Size, ModTime     int64
	Identity          int64
	Document, Missing bool
	Readers           int
}

const stamps = "SELECT path, size, mtime, identity, document, missing, readers FROM files"

func (s *Stamp) fields() []any {
	return []any{&s.Path, &s.Size, &s.ModTime, &s.Identity, &s.Document, &s.Missing, &s.Readers}
}

// Stamps lists every file that has been read.
func (v View) Stamps() ([]Stamp, error) { return list(v.conn, (*Stamp).fields, stamps) }

// Stamp returns a file's stamp, which is zero for a new file.
func (v View) Stamp(path string) (Stamp, error) {
	return first(v.conn, (*Stamp).fields, stamps+" WHERE path IN (?, ?)", path, Unnamed(path))
}

// FilesStarting lists the files whose paths start with prefix, without their states. It leaves out the Unnamed.
func (v View) FilesStarting(prefix string) ([]File, error) {
	return list(v.conn, (*File).fields,
		"SELECT "+strings.Replace(fileColumns, "state", "NULL", 1)+" FROM files WHERE path > ? AND path < ?", prefix, prefix+"\x7f")
}

// FilesWithProblems lists the files with skipped lines or an unknown shape.
func (v View) FilesWithProblems() ([]File, error) {
	return list(v.conn, (*File).fields,
		"SELECT "+fileColumns+" FROM files WHERE (skipped > 0 OR unrecognised) AND NOT missing ORDER BY mtime DESC")
}

// PutFile records f.
func (tx *Tx) PutFile(f File) error {
	named, err := tx.needsName(f)
	other := Unnamed(f.Path)
	if !named && err == nil {
		other = f.Path
		f, err = f.withoutName()
	}
	if err := cmp.Or(err, tx.run("DELETE FROM files WHERE path = ?", other)); err != nil {
		return err
	}
	return tx.run("INSERT OR REPLACE INTO files ("+fileColumns+") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		f.Path, f.Session, f.Offset, f.State, f.Size, f.ModTime, f.Identity, f.Skipped, f.Unrecognised, f.Missing, f.Document, f.Readers)
}

// A Section is a part of a document.
type Section struct {
	Num  int64
	Path string
	// Gone is set if the file is known to have been deleted.
	Gone bool
}

// SectionsInMemoryFolders lists the sections of the documents that lie below any folder called memory.
func (v View) SectionsInMemoryFolders() ([]Section, error) {
	return list(v.conn, func(s *Section) []any { return []any{&s.Num, &s.Path, &s.Gone} },
		`SELECT num, path, EXISTS (SELECT 1 FROM files f WHERE f.path = m.path AND missing) FROM memories m INDEXED BY memories_in_memory_folders
		WHERE kind = 'document' AND path GLOB '*[/\]memory[/\]*'`)
}
