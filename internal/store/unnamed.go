package store

import (
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"strings"
)

// A transcript's path and its reader's state name its project. So a file of which
// nothing is stored is recorded under a hash, and its state is encrypted with its path.

const unnamedPrefix = "#"

// Unnamed returns what stands for the path of such a file.
func Unnamed(path string) string { return unnamedPrefix + ID("file", path) }

// IsUnnamed reports whether a recorded path is only such a hash.
func IsUnnamed(path string) bool { return strings.HasPrefix(path, unnamedPrefix) }

func stateCipher(path string) (cipher.AEAD, error) {
	key := sha256.Sum256([]byte("state\x00" + path))
	block, err := aes.NewCipher(key[:])
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// needsName reports whether something is stored of a file, or status has to warn of it.
func (v View) needsName(f File) (bool, error) {
	if f.Session != 0 || f.Skipped > 0 || f.Unrecognised {
		return true, nil
	}
	return first(v.conn, column[bool], "SELECT 1 FROM memories WHERE path = ? AND path <> '' LIMIT 1", f.Path)
}

func (f File) withoutName() (File, error) {
	aead, err := stateCipher(f.Path)
	if err == nil {
		f.Path, f.State = Unnamed(f.Path), aead.Seal(nil, nil, f.State, nil)
	}
	return f, err
}

// withName undoes withoutName. A state that is lost has the file read from its start.
func (f File) withName(path string) (File, error) {
	aead, err := stateCipher(path)
	if err != nil {
		return f, err
	}
	f.Path = path
	if f.State, err = aead.Open(nil, nil, f.State, nil); err != nil {
		f.Offset, f.State = 0, nil
	}
	return f, nil
}

// dropFileNames follows an erasure, which may have left nothing of a file.
func (tx *Tx) dropFileNames() error {
	files, err := list(tx.conn, (*File).fields, "SELECT "+fileColumns+` FROM files f WHERE session = 0 AND instr(path, ?) <> 1
		AND NOT EXISTS (SELECT 1 FROM memories m WHERE m.path = f.path AND m.path <> '')`, unnamedPrefix)
	for _, f := range files {
		err = cmp.Or(err, tx.PutFile(f))
	}
	named, listErr := list(tx.conn, column[string], `SELECT DISTINCT path FROM turns t WHERE path <> '' AND instr(path, ?) <> 1
		AND NOT EXISTS (SELECT 1 FROM sessions WHERE id = t.session)`, unnamedPrefix)
	for _, path := range named {
		err = cmp.Or(err, tx.run("UPDATE turns SET path = ? WHERE path = ? AND path <> ''", Unnamed(path), path))
	}
	return cmp.Or(err, listErr)
}
