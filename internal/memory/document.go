package memory

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/kinds"
	"aforesaid/internal/memory/tombstone"
	"aforesaid/internal/project"
	"aforesaid/internal/store"
	"aforesaid/watcher"
)

const (
	maxDocument = 16 << 20
	// A document is stored in sections about the size of an exchange, so that
	// a hit is a passage and not a book.
	sectionBytes = 4000
)

// HasDocumentName reports whether path is named like Markdown or text.
func HasDocumentName(path string) bool {
	return slices.Contains([]string{".md", ".markdown", ".mdx", ".txt", ".text", ".rst"}, strings.ToLower(filepath.Ext(path))) &&
		!strings.HasPrefix(filepath.Base(path), ".")
}

var startsLikeJSON = regexp.MustCompile(`^\s*\{\s*"`)

// readDocument returns the file's text, or false if it should be read as a transcript.
func readDocument(path string, info fs.FileInfo) (text string, is bool, err error) {
	if ext := strings.ToLower(filepath.Ext(path)); ext == ".jsonl" || ext == ".zst" || !info.Mode().IsRegular() {
		return "", false, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return "", false, err
	}
	defer file.Close()
	raw, err := io.ReadAll(io.LimitReader(file, 512))
	if err != nil || startsLikeJSON.MatchString(disk.Text(raw)) {
		return "", false, err
	}
	if info.Size() > maxDocument {
		return "", true, fmt.Errorf("it is over the %d MB limit for a document; split it", maxDocument>>20)
	}
	rest, err := io.ReadAll(io.LimitReader(file, maxDocument))
	text = disk.Text(append(raw, rest...))
	if err == nil && strings.Contains(strings.TrimRight(text, "\x00"), "\x00") {
		err = fmt.Errorf("it is neither text nor a transcript: %w", disk.ErrZeroBytes)
	}
	return text, true, err
}

// storeDocument replaces the sections of the document at path.
func (c Change) storeDocument(path, text string, info fs.FileInfo) error {
	tx := c.Tx
	if project.Within(watcher.Resolve(string(c.vault)), watcher.Resolve(path)) { // it is a note, or one of our pages
		return nil
	}
	at, err := c.Site(tx.View, filepath.Dir(path))
	if err != nil || c.Withholds(at, "", info.ModTime(), info.ModTime()) || c.Ignores(at, at, []string{path}, "") {
		return err
	}
	var old []int64
	for _, spelling := range c.Spellings(path) {
		if tombstoned, err := tx.HasTombstone(documentHashes(spelling)...); tombstoned || err != nil {
			return err
		}
		nums, err := tx.MemoriesFrom(spelling)
		if err != nil {
			return err
		}
		old = append(old, nums...)
	}
	earlier, err := tx.Memories(old, store.WithoutOutput)
	if err != nil {
		return err
	}
	section := store.Memory{Kind: kinds.Document, Path: path, Dir: filepath.Dir(path), Time: info.ModTime()}
	if section.Project, err = at.EnsureProject(tx); err != nil {
		return err
	}
	// Redaction comes first, since a cut could leave half a key unrecognised.
	for i, body := range Sections(c.Redactor.Prompt(text).String()) {
		section.ID = store.ID(kinds.Document, path, strconv.Itoa(i))
		if i < len(earlier) { // after a move, its mute and its citations go by the id that it had
			section.ID = earlier[i].ID
		}
		num, err := tx.PutWriting(section, c.Redactor.Text(body))
		if err != nil {
			return err
		}
		old = slices.DeleteFunc(old, func(n int64) bool { return n == num })
	}
	for _, num := range old {
		if err := tx.DeleteMemory(num); err != nil {
			return err
		}
	}
	return nil
}

// documentHashes cover a path as it is spelled, and as the disk may also spell it.
func documentHashes(path string) []string {
	return []string{tombstone.Document(path), tombstone.Document(project.Fold(path))}
}

// Sections cuts text at the strongest break in the later part of each stretch.
func Sections(text string) (parts []string) {
	for text = strings.TrimSpace(text); text != ""; {
		end := len(text)
		if end > sectionBytes {
			end = lastBreak(text)
		}
		parts = append(parts, strings.TrimSpace(text[:end]))
		text = strings.TrimSpace(text[end:])
	}
	return parts
}

func lastBreak(text string) int {
	const earliest = sectionBytes / 4
	for _, mark := range []string{"\n# ", "\n## ", "\n### ", "\n\n", "\n", ". ", " "} {
		if at := strings.LastIndex(text[earliest:sectionBytes], mark); at >= 0 {
			return earliest + at + 1
		}
	}
	end := sectionBytes
	for !utf8.RuneStart(text[end]) {
		end--
	}
	return end
}
