package memory

import (
	"cmp"
	"errors"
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
	"aforesaid/internal/base/look"
	"aforesaid/internal/memory/tombstone"
	"aforesaid/internal/project"
	"aforesaid/internal/store"
	"aforesaid/internal/text/words"
	"aforesaid/transcript"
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

var (
	startsLikeJSON   = regexp.MustCompile(`^\s*\{\s*"`)
	startsLikeExport = regexp.MustCompile(`(?s)^\s*\[\s*\{\s*".*"(?:conversation_id|mapping|chat_messages)"\s*:`)
)

// An offer is what a file of the user's choosing turned out to be.
type offer struct {
	info fs.FileInfo
	// isDocument is false if it should be read as a transcript.
	isDocument bool
	text       string
	err        error
}

// readOffer opens a transcript too, to learn within a time limit that its folder answers.
func readOffer(path string) offer {
	found, err := look.At(nil, filepath.Dir(path), "offer "+path, func() (o offer) {
		if o.info, o.err = os.Stat(path); o.err == nil && o.info.Mode().IsRegular() {
			o.text, o.isDocument, o.err = readDocument(path, o.info)
		}
		return o
	})
	found.err = cmp.Or(err, found.err)
	return found
}

func readDocument(path string, info fs.FileInfo) (text string, is bool, err error) {
	file, err := disk.Open(path)
	if err != nil {
		return "", false, err
	}
	defer file.Close()
	if ext := strings.ToLower(filepath.Ext(path)); ext == ".jsonl" || ext == ".zst" || transcript.Candidate(path) {
		return "", false, nil
	}
	raw, err := io.ReadAll(io.LimitReader(file, 8<<10))
	if err != nil || startsLikeJSON.MatchString(disk.Text(raw)) {
		return "", false, err
	}
	if startsLikeExport.MatchString(disk.Text(raw)) {
		return "", true, errors.New("it looks like an export of chats; name it conversations.json to have it read as one")
	}
	if strings.HasPrefix(string(raw), "SQLite format 3\x00") {
		return "", true, errors.New("it is a database, and those are known by their names; call it opencode.db, kilo.db or state.vscdb if it is a copy of one of these")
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

// storeDocument replaces the sections of the document at path, whose links are resolved. It is about dir.
func (c Change) storeDocument(path, dir, text string, info fs.FileInfo) error {
	tx := c.Tx
	if project.Within(watcher.Resolve(string(c.vault)), path) { // it is a note, or one of our pages
		return nil
	}
	at, err := c.Site(tx.View, dir)
	if err != nil || c.Withholds(at, "", info.ModTime(), info.ModTime()) {
		return err
	}
	if ignored, err := c.Ignores(tx.View, at, at, []string{path}, ""); ignored || err != nil {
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
	section := store.Memory{Kind: kinds.Document, Path: path, Dir: dir, Time: info.ModTime()}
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

// Sections cuts text into sections. Long encoded data, such as a picture, is one section
// however large, which has no terms and so is never loaded by a search.
func Sections(text string) (parts []string) {
	from := 0
	for start, end := range words.Encoded(text) {
		if end-start >= words.LongEncoded {
			parts = append(append(parts, cutAtBreaks(text[from:start])...), text[start:end])
			from = end
		}
	}
	return append(parts, cutAtBreaks(text[from:])...)
}

// cutAtBreaks cuts text at the strongest break in the later part of each stretch.
func cutAtBreaks(text string) (parts []string) {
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
